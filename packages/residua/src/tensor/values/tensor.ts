import type { DType } from "@residua/runtime";
import type { Float, Integer, Literal, NDArray } from "./arrays.js";
import type { Axis, Larger, Minus, PerAxis, Plus, ProductRank } from "./ranks.js";
import type { Extent, Size } from "./size.js";

/** A literal or an extent takes the dtype of the tensor beside it. Nothing else is converted unasked. */
export type Operand<D extends DType, R extends number> = Tensor<D, R> | NDArray<D, R> | Literal<D> | Size;
export type Scalar<D extends DType = "float32"> = Tensor<D, 0>;
export type Vector<D extends DType = "float32"> = Tensor<D, 1>;
export type Matrix<D extends DType = "float32"> = Tensor<D, 2>;

/** A tensor of truth values. Branch on one with `cond`, or choose by element with `where`. */
export interface Condition<R extends number = 0> extends Tensor<"bool", R> {
  /** Only in the type: TypeScript refuses a bare `if` on what has a `then`. */
  then(never: (value: never) => void): never;
}

export type TensorOf<D extends DType, R extends number> = [D] extends ["bool"] ? Condition<R> : Tensor<D, R>;

type Floats = { readonly dtype: Float };
type Numbers = { readonly dtype: Float | Integer };
type Bits = { readonly dtype: Integer | "bool" };
type HasAxes<R extends number> = { readonly rank: R extends 0 ? never : R };

interface Binary<D extends DType, R extends number, Out extends DType, This = unknown> {
  (this: This, other: Operand<D, 0>): TensorOf<Out, R>;
  (this: This, other: Operand<D, R>): TensorOf<Out, R>;
  <S extends number>(this: This, other: Operand<D, S>): TensorOf<Out, Larger<R, S>>;
}

interface Reduction<R extends number, Out extends DType, This = unknown> {
  /** Over all axes. */
  (this: This): TensorOf<Out, 0>;
  (this: This, axis: Axis<R> | readonly Axis<R>[], options: { readonly keepDims: true }): TensorOf<Out, R>;
  (this: This, axis: Axis<R>): TensorOf<Out, Minus<R, 1>>;
  <const A extends readonly Axis<R>[]>(this: This, axes: A): TensorOf<Out, Minus<R, A["length"]>>;
}

type FloatFunction =
  | "exp"
  | "expm1"
  | "log"
  | "log1p"
  | "log2"
  | "sqrt"
  | "rsqrt"
  | "sin"
  | "cos"
  | "tan"
  | "asin"
  | "acos"
  | "atan"
  | "sinh"
  | "cosh"
  | "tanh"
  | "erf"
  | "sigmoid"
  | "softplus"
  | "silu"
  | "gelu"
  | "floor"
  | "ceil"
  | "round";
type NumberFunction = "neg" | "abs" | "sign" | "square" | "relu";
type Arithmetic = "add" | "sub" | "mul" | "div" | "floorDiv" | "mod" | "maximum" | "minimum";

/** Any tensor, where dtype and rank do not matter. */
export interface AnyTensor<D extends DType = DType, R extends number = number> {
  readonly dtype: D;
  readonly rank: R;
  /** Checks the dtype and the rank while tracing, and tells them to the type checker. */
  as<E extends DType, S extends number>(dtype: E, rank: S): TensorOf<E, S>;
}

/** A tensor inside a traced function: a dtype and a shape, whose elements come at run time. */
export interface Tensor<
  /** @ts-expect-error The methods are not covariant, but a known dtype may stand where any of several is expected. */
  out D extends DType = "float32",
  /** @ts-expect-error Likewise a known rank. */
  out R extends number = number,
> extends AnyTensor<D, R>,
    Record<FloatFunction, (this: Floats) => Tensor<D, R>>,
    Record<NumberFunction, (this: Numbers) => Tensor<D, R>>,
    Record<Arithmetic, Binary<D, R, D, Numbers>>,
    Record<"and" | "or" | "xor", Binary<D, R, D, Bits>>,
    Record<"shiftLeft" | "shiftRight", Binary<D, R, D, { readonly dtype: Integer }>>,
    Record<"eq" | "ne" | "lt" | "le" | "gt" | "ge", Binary<D, R, "bool">>,
    Record<"sum" | "prod" | "mean" | "variance" | "max" | "min", Reduction<R, D, Numbers>>,
    Record<"argmax" | "argmin", Reduction<R, "int32", Numbers>>,
    Record<"any" | "all", Reduction<R, "bool", { readonly dtype: "bool" }>> {
  readonly shape: PerAxis<number | Size, R>;
  /** The extent of an axis that is fixed. */
  extent(axis: Axis<R>): number;

  readonly pow: Binary<D, R, D, Floats>;
  not(this: Bits): TensorOf<D, R>;
  isNaN(this: Floats): Condition<R>;
  isFinite(this: Floats): Condition<R>;
  clip(this: Numbers, least: number, most: number): Tensor<D, R>;
  leakyRelu(this: Floats, slope: number): Tensor<D, R>;
  cast<E extends DType>(dtype: E): TensorOf<E, R>;
  /** The same value, through which no gradient flows. */
  stopGradient(): Tensor<D, R>;

  /** As in NumPy: leading axes broadcast, and a vector gives the product no axis. */
  matmul<S extends number>(
    this: HasAxes<R>,
    other: (Tensor<D, S> & HasAxes<S>) | NDArray<D, S>,
  ): Tensor<D, ProductRank<R, S>>;
  /** Along the last axis unless told, as are the next four. */
  softmax(this: Floats, axis?: Axis<R>): Tensor<D, R>;
  logSoftmax(this: Floats, axis?: Axis<R>): Tensor<D, R>;
  cumsum(this: Numbers, axis?: Axis<R>): Tensor<D, R>;
  argsort(axis?: Axis<R>): Tensor<"int32", R>;
  reverse(axis?: Axis<R>): TensorOf<D, R>;

  /** One extent may be -1, for whatever is left. */
  reshape<const S extends readonly Extent[]>(shape: S): TensorOf<D, S["length"]>;
  broadcastTo<const S extends readonly Extent[]>(shape: S): TensorOf<D, S["length"]>;
  /** Reverses the axes unless told their order. */
  transpose(axes?: PerAxis<Axis<R>, R>): TensorOf<D, R>;
  expandDims(axis: Axis<Plus<R, 1>>): TensorOf<D, Plus<R, 1>>;
  squeeze(axis: Axis<R>): TensorOf<D, Minus<R, 1>>;
  /** As `x[start:end:step]` in Python, along one axis. */
  slice(axis: Axis<R>, start: Extent, end?: Extent, step?: number): TensorOf<D, R>;
  /** Into `count` equal parts, along the last axis unless told. */
  split<N extends number>(count: N, axis?: Axis<R>): PerAxis<TensorOf<D, R>, N>;
  /** A `[before, after]` for each axis. */
  pad(widths: PerAxis<readonly [Extent, Extent], R>, value?: Literal<D>): TensorOf<D, R>;
  /** Picks along the first axis unless told. A negative number counts from the end; a traced index is clamped. */
  at(this: HasAxes<R>, index: number | AnyTensor<Integer, 0>, axis?: Axis<R>): TensorOf<D, Minus<R, 1>>;
  /** Picks along the first axis unless told, as an embedding does. Indices are clamped to the axis. */
  take<S extends number>(
    this: HasAxes<R>,
    indices: AnyTensor<Integer, S> | NDArray<Integer, S>,
    axis?: Axis<R>,
  ): TensorOf<D, Plus<Minus<R, 1>, S>>;
  /** A copy with `row` at `index` of the first axis. The index is clamped. */
  with(this: HasAxes<R>, index: number | AnyTensor<Integer, 0>, row: Operand<D, Minus<R, 1>>): TensorOf<D, R>;
  /** Adds a last axis of `depth`, as float32 unless told. */
  oneHot<E extends DType = "float32">(
    this: { readonly dtype: Integer },
    depth: Extent,
    dtype?: E,
  ): Tensor<NoInfer<E>, Plus<R, 1>>;
}

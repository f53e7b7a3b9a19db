// Operations that are no methods: those that make a tensor, or treat several operands alike.
import type { Attributes } from "@residua/ir-core";
import { type DType, showValue } from "@residua/runtime";
import { fail, located } from "./errors.js";
import { assembled, conformed, forEachLeaf, formOf } from "./trace/forms.js";
import { recording } from "./trace/recording.js";
import { fieldsOf, tupleOf } from "./trace/tuples.js";
import { checkedDType, type Literal, type NDArray } from "./values/arrays.js";
import type { Axis, Larger, Plus } from "./values/ranks.js";
import { type Extent, operateWithSizes, Size, type SizedAttributes, sizeOf } from "./values/size.js";
import type { AnyTensor, Operand, Tensor, TensorOf } from "./values/tensor.js";
import { operandAtom, operandAtoms, operate, shapeAttribute, tensorAt, traced } from "./values/traced-tensor.js";

import type { Traced } from "./values/trees.js";

export type TensorLike<D extends DType, R extends number> = Tensor<D, R> | NDArray<D, R>;

/** A tensor from a number or an extent, as float32 unless told; or tensors from arrays, in any structure. */
export function constant<D extends DType = "float32">(
  value: number | Size | Literal<NoInfer<D>>,
  dtype?: D,
): TensorOf<NoInfer<D>, 0>;
export function constant<const T>(values: T): Traced<T>;
export function constant(value: unknown, dtype?: DType): unknown {
  if (typeof value === "number" || value instanceof Size || dtype)
    return traced(value, checkedDType(dtype ?? "float32"));
  return conformed(formOf(value), value, "the constant");
}

type Maker = <const S extends readonly Extent[], D extends DType = "float32">(
  shape: S,
  dtype?: D,
) => TensorOf<NoInfer<D>, S["length"]>;

const maker = (op: string) =>
  ((shape: readonly Extent[], dtype: DType = "float32") =>
    operate(op, [], { shape: shapeAttribute(shape), dtype: checkedDType(dtype) })) as unknown as Maker;

/** Inside a traced function. Outside one, `filled` makes an array. */
export const zeros: Maker = maker("zeros");
export const ones: Maker = maker("ones");
export const zerosLike = <T extends AnyTensor>(x: T): T => operate("zeros_like", [x]) as never;

/** 0, 1 and so on, to below `count`, as int32 unless told. */
export function arange<D extends DType = "int32">(count: Extent, dtype?: D): Tensor<NoInfer<D>, 1> {
  return operate("arange", [], { stop: sizeOf(count), dtype: checkedDType(dtype ?? "int32") }) as never;
}

type Arithmetic = <D extends DType = "float32", R extends number = 0, S extends number = 0>(
  a: Operand<D, R>,
  b: Tensor<NoInfer<D>, S> | NDArray<NoInfer<D>, S> | Literal<NoInfer<D>> | Size,
) => Tensor<D, Larger<R, S>>;

type FromLiteral = <D extends DType, R extends number>(a: number | Size, b: Tensor<D, R>) => Tensor<D, R>;

const arithmetic = (op: string) =>
  ((a: unknown, b: unknown) => operate(op, [a, b])) as unknown as FromLiteral & Arithmetic;

/** As the methods, but a literal may come first: `sub(1, x)`. */
export const add: FromLiteral & Arithmetic = arithmetic("add");
export const sub: FromLiteral & Arithmetic = arithmetic("subtract");
export const mul: FromLiteral & Arithmetic = arithmetic("multiply");
export const div: FromLiteral & Arithmetic = arithmetic("divide");
export const pow: FromLiteral & Arithmetic = arithmetic("power");

type Mask<Q extends number> = AnyTensor<"bool", Q> | NDArray<"bool", Q>;

/** Chooses by element. Both choices are computed; `cond` computes only one. */
export function where<Q extends number, D extends DType, R extends number, S extends number = 0>(
  condition: Mask<Q>,
  ifTrue: TensorLike<D, R>,
  ifFalse: Operand<NoInfer<D>, S>,
): TensorOf<D, Larger<Q, Larger<R, S>>>;
export function where<Q extends number, D extends DType = "float32", S extends number = 0>(
  condition: Mask<Q>,
  ifTrue: Literal<NoInfer<D>> | Size,
  ifFalse: Operand<D, S>,
): TensorOf<D, Larger<Q, S>>;
export function where(condition: unknown, ifTrue: unknown, ifFalse: unknown): unknown {
  return tensorAt(recording().operate("where", [operandAtom(condition), ...operandAtoms([ifTrue, ifFalse])], {}));
}

function joined(op: string, parts: readonly unknown[], attrs: Attributes): never {
  if (!Array.isArray(parts)) fail(`${op}: expected an array of tensors, got ${showValue(parts)}`);
  return tensorAt(recording().operate(op, [tupleOf(operandAtoms(parts))], attrs)) as never;
}

/** Refuses a union, which is what parts of several dtypes or ranks give. */
type Single<T, All = T> = T extends unknown ? ([All] extends [T] ? unknown : never) : never;

type Parts<D extends DType, R extends number> = readonly [TensorLike<D, R>, ...TensorLike<NoInfer<D>, NoInfer<R>>[]];
type AnyNumberOfParts<D extends DType, R extends number> = readonly TensorLike<D, R>[] & Single<D> & Single<R>;

/** Along the first axis unless told. */
export function concat<D extends DType, R extends number>(parts: Parts<D, R>, axis?: Axis<R>): TensorOf<D, R>;
export function concat<D extends DType, R extends number>(
  parts: AnyNumberOfParts<D, R>,
  axis?: Axis<R>,
): TensorOf<D, R>;
export function concat(parts: readonly unknown[], axis = 0): unknown {
  return joined("concatenate", parts, { axis });
}

/** Along a new axis, the first unless told. */
export function stack<D extends DType, R extends number>(
  parts: Parts<D, R>,
  axis?: Axis<Plus<R, 1>>,
): TensorOf<D, Plus<R, 1>>;
export function stack<D extends DType, R extends number>(
  parts: AnyNumberOfParts<D, R>,
  axis?: Axis<Plus<R, 1>>,
): TensorOf<D, Plus<R, 1>>;
export function stack(parts: readonly unknown[], axis = 0): unknown {
  return joined("stack", parts, { axis });
}

type Letters<Text extends string, Done extends 0[] = []> = Text extends `${infer First}${infer Rest}`
  ? First extends "."
    ? number
    : Letters<Rest, First extends " " ? Done : [...Done, 0]>
  : Done["length"];

/** As in NumPy: `einsum("bij,bjk->bik", a, b)`. */
export function einsum<Equation extends string, D extends DType>(
  equation: Equation,
  first: AnyTensor<D> | NDArray<D>,
  ...others: (AnyTensor<NoInfer<D>> | NDArray<NoInfer<D>>)[]
): Tensor<D, Equation extends `${string}->${infer Result}` ? Letters<Result> : number> {
  return joined("einsum", [first, ...others], { equation });
}

/** Any Relay operator by its name, for those that have no method. An array among the operands is a tuple. */
export function relay(
  op: string,
  operands: readonly unknown[],
  attrs: SizedAttributes = {},
): [AnyTensor, ...AnyTensor[]] {
  const atoms = operands.map((operand) =>
    Array.isArray(operand) ? tupleOf(operandAtoms(operand)) : operandAtom(operand),
  );
  return fieldsOf(operateWithSizes(op, atoms, attrs)).map(tensorAt) as never;
}

type DTypesOf<T> =
  T extends AnyTensor<infer D>
    ? D
    : T extends undefined
      ? never
      : T extends readonly (infer Item)[]
        ? DTypesOf<Item>
        : { [K in keyof T]: DTypesOf<T[K]> }[keyof T];

/** Combines the tensors at each place of arrays and objects of one structure: `mapTree([w, g], (w, g) => w.sub(g))`. */
export function mapTree<T>(
  trees: readonly [T, ...NoInfer<T>[]],
  combine: (...leaves: Tensor<DTypesOf<T> & DType>[]) => AnyTensor,
): T {
  const form = formOf(trees[0]);
  const leaves = trees.map((tree, i) => {
    const found: Tensor<DTypesOf<T> & DType>[] = [];
    located(() => forEachLeaf(form, tree, `tree ${i}`, (_, leaf) => found.push(leaf as never)));
    return found;
  });
  return assembled(
    form,
    leaves[0]!.map((_, at) => combine(...leaves.map((found) => found[at]!))),
  ) as T;
}

// What a `Tensor` is at run time. Each method is one or a few Relay operators, which do the checking.
import { type Atom, constant, printType, type TensorType, toBytes } from "@residua/ir-core";
import { VAST } from "@residua/ops";
import { copyTensor, type DType, showValue } from "@residua/runtime";
import { fillTensor } from "../../formats/convert.js";
import { checkOptions, fail, located } from "../errors.js";
import { type Recorded, recording } from "../trace/recording.js";
import { fieldsOf } from "../trace/tuples.js";
import { checkedArray, checkedDType, defaultDType, isArrayValue, isLiteral } from "./arrays.js";
import {
  type Extent,
  extentOf,
  operateWithSizes,
  refuseAsNumber,
  Size,
  type SizedAttributes,
  sizeAtom,
  sizeOf,
} from "./size.js";

/** The dtype that `value` has whatever stands beside it. */
const ownDType = (value: unknown): DType | undefined =>
  value instanceof TracedTensor || isArrayValue(value) ? value.dtype : undefined;

export const likelyDType = (value: unknown): DType =>
  ownDType(value) ?? (value instanceof Size ? "int32" : defaultDType(value));

/** A literal or an extent gets the dtype `wanted`. */
export function operandAtom(value: unknown, wanted: DType = likelyDType(value)): Atom {
  if (value instanceof TracedTensor) return recording().use(value.recorded);
  if (value instanceof Size) return sizeAtom(value, wanted);
  if (isArrayValue(value))
    return recording().constantFor(value, () => constant(toBytes(copyTensor(checkedArray(value)))));
  if (!isLiteral(value)) fail(`expected a tensor or a number, got ${showValue(value)}`);
  return constant(toBytes(located(() => fillTensor(wanted, [], () => value, "a literal"))));
}

export const tensorAt = (atom: Atom): TracedTensor => new TracedTensor(recording().hold(atom));
export const traced = (value: unknown, wanted?: DType): TracedTensor => tensorAt(operandAtom(value, wanted));

/** Literals among `operands` take the dtype of the first that has one. */
export function operandAtoms(operands: readonly unknown[]): Atom[] {
  const dtype = operands.map(ownDType).find((own) => own) ?? likelyDType(operands[0]);
  return operands.map((operand) => operandAtom(operand, dtype));
}

export const operate = (op: string, operands: readonly unknown[], attrs: SizedAttributes = {}): TracedTensor =>
  tensorAt(operateWithSizes(op, operandAtoms(operands), attrs));

export function shapeAttribute(shape: readonly Extent[]): Size[] {
  return Array.isArray(shape) ? shape.map(sizeOf) : fail(`expected a shape as an array, got ${showValue(shape)}`);
}

type Axes = number | readonly number[] | undefined;
type Kept = { readonly keepDims?: boolean } | undefined;

export class TracedTensor {
  readonly dtype: DType;
  readonly rank: number;

  constructor(readonly recorded: Recorded) {
    this.dtype = this.type.dtype;
    this.rank = this.type.shape.length;
  }

  get type(): TensorType {
    return this.recorded.atom.type as TensorType;
  }

  get shape(): (number | Size)[] {
    const read = (axis: number) => () => operandAtom(operate("shape_of", [this]).at(axis));
    return this.type.shape.map((dim, axis) => (dim === "?" ? new Size(read(axis)) : extentOf(dim)));
  }

  toString(): string {
    return printType(this.type);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  [Symbol.toPrimitive](hint: string): string {
    const advice = "use its methods, such as add and lt, and branch with cond";
    return hint === "string" ? this.toString() : refuseAsNumber(`this ${this}`, advice);
  }

  as(dtype: DType, rank: number): this {
    return dtype === this.dtype && rank === this.rank ? this : fail(`expected ${dtype} of rank ${rank}, got ${this}`);
  }

  extent(axis: number): number {
    const extent = this.shape.at(axis) ?? fail(`axis ${axis} is out of range for rank ${this.rank}`);
    return typeof extent === "number" ? extent : refuseAsNumber(`the extent ${extent}`, "take it from shape");
  }

  add(other: unknown): TracedTensor {
    return operate("add", [this, other]);
  }

  sub(other: unknown): TracedTensor {
    return operate("subtract", [this, other]);
  }

  mul(other: unknown): TracedTensor {
    return operate("multiply", [this, other]);
  }

  div(other: unknown): TracedTensor {
    return operate("divide", [this, other]);
  }

  square(): TracedTensor {
    return this.mul(this);
  }

  silu(): TracedTensor {
    return this.mul(operate("sigmoid", [this]));
  }

  gelu(): TracedTensor {
    return this.mul(0.5).mul(operate("erf", [this.mul(Math.SQRT1_2)]).add(1));
  }

  /** Shifted, so that nothing overflows. The shift cancels, which keeps the slope right at 0 too. */
  softplus(): TracedTensor {
    const shift = operate("nn.relu", [this]).stopGradient();
    const [own, other] = [operate("exp", [this.sub(shift)]), operate("expm1", [operate("negative", [shift])])];
    return shift.add(operate("log1p", [own.add(other)]));
  }

  stopGradient(): TracedTensor {
    return operate("stop_gradient", [this]);
  }

  clip(least: number, most: number): TracedTensor {
    return operate("clip", [this], { a_min: least, a_max: most });
  }

  leakyRelu(slope: number): TracedTensor {
    return operate("nn.leaky_relu", [this], { alpha: slope });
  }

  cast(dtype: DType): TracedTensor {
    return dtype === this.dtype ? this : operate("cast", [this], { dtype: checkedDType(dtype) });
  }

  reduced(op: string, axes?: Axes, options: Kept = {}, ...others: TracedTensor[]): TracedTensor {
    checkOptions(op, options, ["keepDims"]);
    // To Relay no axes means all of them, and to NumPy none.
    if (Array.isArray(axes) && axes.length === 0) fail(`${op} needs at least one axis; give none for all of them`);
    return operate(op, [this, ...others], { axis: axes ?? [], keepdims: options.keepDims ?? false });
  }

  variance(axes: Axes, options: Kept): TracedTensor {
    return this.reduced("variance", axes, options, this.reduced("mean", axes, { keepDims: true }));
  }

  reshape(shape: readonly Extent[]): TracedTensor {
    const newshape = shapeAttribute(shape);
    if (shape.some((extent) => typeof extent === "number" && extent < -1))
      fail(`cannot reshape to [${shape.join(", ")}]`);
    return operate("reshape", [this], { newshape, allowzero: true });
  }

  /** This tensor, which must have `shape`. What depends on sizes is checked when the program runs. */
  withShape(shape: readonly (number | Size)[], what: string): TracedTensor {
    const own = this.shape;
    if (`${own}` === `${shape}` && !`${own}`.includes("?")) return this;
    const differs = (extent: number | Size, axis: number) =>
      typeof extent === "number" && typeof own[axis] === "number" && extent !== own[axis];
    if (own.length !== shape.length || shape.some(differs))
      fail(`expected the shape (${shape.join(", ")}) for ${what}, got (${own.join(", ")})`);
    return operate("with_shape", [this], { shape: shapeAttribute(shape) });
  }

  broadcastTo(shape: readonly Extent[]): TracedTensor {
    return operate("broadcast_to", [this], { shape: shapeAttribute(shape) });
  }

  transpose(axes?: readonly number[]): TracedTensor {
    return operate("transpose", [this], { axes: axes ?? null });
  }

  expandDims(axis: number): TracedTensor {
    return operate("expand_dims", [this], { axis });
  }

  squeeze(axis: number): TracedTensor {
    return operate("squeeze", [this], { axis: [axis] });
  }

  slice(axis: number, start: Extent, end?: Extent, step = 1): TracedTensor {
    const range = { begin: [sizeOf(start)], end: [sizeOf(end ?? Math.sign(step) * VAST)] };
    return operate("slice", [this], { ...range, strides: [step], axes: [axis] });
  }

  split(count: number, axis = -1): TracedTensor[] {
    return fieldsOf(recording().operate("split", [operandAtom(this)], { indices_or_sections: count, axis })).map(
      tensorAt,
    );
  }

  pad(widths: readonly (readonly Extent[])[], value: unknown = this.dtype === "bool" ? false : 0): TracedTensor {
    return operate("nn.pad", [this, value], { pad_width: widths.map(shapeAttribute) });
  }

  /** A fixed place on `axis`, counted from the start. */
  private place(index: number, axis: number): Extent {
    const extent = this.shape.at(axis) ?? fail(`axis ${axis} is out of range for rank ${this.rank}`);
    if (extent instanceof Size) return index < 0 ? extent.add(index) : sizeOf(index);
    if (index < -extent || index >= extent) fail(`index ${index} is out of range for an extent of ${extent}`);
    return sizeOf(index < 0 ? index + extent : index);
  }

  at(index: unknown, axis = 0): TracedTensor {
    if (typeof index !== "number") return this.take(index, axis);
    return operate("narrow", [this], { axis, start: sizeOf(this.place(index, axis)), length: 1 }).squeeze(axis);
  }

  take(indices: unknown, axis = 0): TracedTensor {
    return operate("take", [this, traced(indices, "int32")], { axis });
  }

  with(index: unknown, row: unknown): TracedTensor {
    const start = traced(typeof index === "number" ? this.place(index, 0) : index, "int32");
    const given = traced(row, this.dtype);
    const update = given.rank === this.rank - 1 ? given.expandDims(0) : given.broadcastTo(this.shape.with(0, 1));
    return operate("dynamic_update", [this, update, start]);
  }

  oneHot(depth: Extent, dtype: DType = "float32"): TracedTensor {
    const [on, off] = [1, 0].map((value) => traced(value, checkedDType(dtype)));
    return operate("one_hot", [this, on, off], { depth: sizeOf(depth) });
  }
}

/** A method's name, and that of its operator where it differs. */
type Names = readonly (string | readonly [method: string, op: string])[];

const UNARY: Names = [
  ..."exp expm1 log log1p log2 sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh erf sigmoid floor ceil abs sign".split(
    " ",
  ),
  ["round", "round_even"],
  ["neg", "negative"],
  ["relu", "nn.relu"],
  ["not", "bitwise_not"],
  ["isNaN", "isnan"],
  ["isFinite", "isfinite"],
];

const BINARY: Names = [
  "maximum",
  "minimum",
  "matmul",
  ["floorDiv", "floor_divide"],
  ["mod", "floor_mod"],
  ["pow", "power"],
  ["and", "bitwise_and"],
  ["or", "bitwise_or"],
  ["xor", "bitwise_xor"],
  ["shiftLeft", "left_shift"],
  ["shiftRight", "right_shift"],
  ["eq", "equal"],
  ["ne", "not_equal"],
  ["lt", "less"],
  ["le", "less_equal"],
  ["gt", "greater"],
  ["ge", "greater_equal"],
];

const ALONG_AXIS: Names = ["cumsum", "argsort", "reverse", ["softmax", "nn.softmax"], ["logSoftmax", "nn.log_softmax"]];
const REDUCTIONS: Names = ["sum", "prod", "mean", "max", "min", "argmax", "argmin", "any", "all"];

function defineMethods<Args extends unknown[]>(
  names: Names,
  method: (op: string, x: TracedTensor, ...args: Args) => TracedTensor,
): void {
  for (const entry of names) {
    const [name, op] = typeof entry === "string" ? [entry, entry] : entry;
    Object.defineProperty(TracedTensor.prototype, name, {
      value(this: TracedTensor, ...args: Args) {
        return method(op, this, ...args);
      },
    });
  }
}

defineMethods(UNARY, (op, x) => operate(op, [x]));
defineMethods(BINARY, (op, x, other: unknown) => operate(op, [x, other]));
defineMethods(ALONG_AXIS, (op, x, axis: number = -1) => operate(op, [x], { axis }));
defineMethods(REDUCTIONS, (op, x, axes: Axes, options: Kept) => x.reduced(op, axes, options));

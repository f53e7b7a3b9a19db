import {
  type Atom,
  type Attributes,
  type AttributeValue,
  constantOf,
  type DType,
  type Expr,
  type ExprLike,
  int,
  lift,
  productOf,
  refuse,
  type TensorBytes,
} from "@residua/ir-core";
import { axisIn, type Nested, sameExtent } from "@residua/ops";
import type { ElementType } from "../file/element-types.js";
import { aligned } from "./align.js";
import type { Graph } from "./graph.js";
import type { Origin } from "./origin.js";

/** The call that made a value. Its attributes may mention extents that Relay knows only as `?`. */
export interface Recipe {
  readonly op: string;
  readonly args: readonly Nested<Value>[];
  readonly attrs: Attributes;
}

export interface ValueParts {
  readonly dtype: DType;
  readonly shape: readonly Expr[];
  readonly origin: Origin;
  /** Missing where constants alone make it: each block that uses such a value computes it anew, where it folds. */
  readonly atom?: Atom | undefined;
  readonly recipe?: Recipe | undefined;
  /** Its type in ONNX, once a node has returned it. */
  readonly elementType?: ElementType | undefined;
}

/** A number or an extent takes the dtype of the tensor that it meets. */
export type ValueLike = Value | number | Expr;

/** A tensor in the graph being built, with the operators that converters use most as methods. */
export class Value {
  readonly kind = "tensor";
  readonly dtype: DType;
  readonly shape: readonly Expr[];

  constructor(
    readonly graph: Graph,
    readonly parts: ValueParts,
  ) {
    this.dtype = parts.dtype;
    this.shape = parts.shape;
  }

  get rank(): number {
    return this.shape.length;
  }

  /** The elements, where they are known without more work. */
  get constant(): TensorBytes | undefined {
    return this.parts.atom?.kind === "constant" ? this.parts.atom.value : undefined;
  }

  /** The number of elements, where no extent is symbolic. */
  get count(): number | undefined {
    return constantOf(productOf(this.shape));
  }

  /** An axis counted from 0. A negative one counts from the end. */
  axis(axis: number, rank: number = this.rank): number {
    return axisIn(rank, axis);
  }

  extent(axis: number): Expr {
    return this.shape[this.axis(axis)]!;
  }

  hasShape(extents: readonly ExprLike[]): boolean {
    return extents.length === this.rank && extents.every((extent, axis) => sameExtent(lift(extent), this.shape[axis]!));
  }

  /** This value, in a run that fails unless it has the shape. */
  withShape(shape: readonly ExprLike[]): Value {
    return this.hasShape(shape) ? this : this.op("with_shape", { shape });
  }

  withRank(rank: number, what: string): Value {
    return this.rank === rank ? this : refuse(`expected rank ${rank} for ${what}, got rank ${this.rank}`);
  }

  typed(elementType: ElementType | undefined): Value {
    return elementType === this.parts.elementType ? this : new Value(this.graph, { ...this.parts, elementType });
  }

  lift(other: ValueLike): Value {
    if (other instanceof Value) return other;
    return typeof other === "number" ? this.graph.scalar(this.dtype, other) : this.graph.size(other, this.dtype);
  }

  op(name: string, attrs: Attributes = {}, ...others: Nested<Value>[]): Value {
    return this.graph.apply(name, [this, ...others], attrs);
  }

  binary(name: string, other: ValueLike): Value {
    return this.graph.apply(name, aligned([this, this.lift(other)]));
  }

  add(other: ValueLike): Value {
    return this.binary("add", other);
  }

  sub(other: ValueLike): Value {
    return this.binary("subtract", other);
  }

  mul(other: ValueLike): Value {
    return other === 1 ? this : this.binary("multiply", other);
  }

  div(other: ValueLike): Value {
    return other === 1 ? this : this.binary("divide", other);
  }

  max(other: ValueLike): Value {
    return this.binary("maximum", other);
  }

  min(other: ValueLike): Value {
    return this.binary("minimum", other);
  }

  lt(other: ValueLike): Value {
    return this.binary("less", other);
  }

  le(other: ValueLike): Value {
    return this.binary("less_equal", other);
  }

  gt(other: ValueLike): Value {
    return this.binary("greater", other);
  }

  ge(other: ValueLike): Value {
    return this.binary("greater_equal", other);
  }

  eq(other: ValueLike): Value {
    return this.binary("equal", other);
  }

  and(other: Value): Value {
    return this.binary("logical_and", other);
  }

  or(other: Value): Value {
    return this.binary("logical_or", other);
  }

  not(): Value {
    return this.op("logical_not");
  }

  /** `other - this`. */
  from(other: ValueLike): Value {
    return this.lift(other).sub(this);
  }

  reciprocal(): Value {
    return this.lift(1).div(this);
  }

  abs(): Value {
    return this.op("abs");
  }

  clip(least: number, most: number): Value {
    return this.op("clip", { a_min: least, a_max: most });
  }

  /** This where `condition` holds, else `other`. */
  where(condition: Value, other: ValueLike): Value {
    return this.graph.apply("where", aligned([condition, this, this.lift(other)]));
  }

  cast(dtype: DType): Value {
    return dtype === this.dtype ? this : this.op("cast", { dtype });
  }

  /** Over no axes, a reduction changes nothing. */
  reduce(name: string, axes: readonly number[], keepdims = false): Value {
    return axes.length === 0 ? this : this.op(name, { axis: axes, keepdims });
  }

  /** One extent may be -1. A reshape of a reshape starts from the first one's operand. */
  reshape(extents: readonly ExprLike[]): Value {
    if (this.hasShape(extents)) return this;
    const { recipe } = this.parts;
    if (recipe?.op === "reshape") return (recipe.args[0] as Value).reshape(extents);
    return this.op("reshape", { newshape: extents, allowzero: true });
  }

  /** The axes from `first` on as one. */
  mergeAxes(first: number): Value {
    return this.reshape([...this.shape.slice(0, first), productOf(this.shape.slice(first))]);
  }

  scalar(): Value {
    return this.reshape([]);
  }

  /** `axes` count in the result. */
  unsqueeze(...axes: readonly number[]): Value {
    const shape = [...this.shape];
    const places = axes.map((axis) => this.axis(axis, this.rank + axes.length)).sort((a, b) => a - b);
    if (new Set(places).size < places.length) refuse(`the axes [${axes.join(", ")}] repeat an axis`);
    for (const place of places) shape.splice(place, 0, int(1));
    return this.reshape(shape);
  }

  squeeze(...axes: readonly number[]): Value {
    return axes.length === 0 ? this : this.op("squeeze", { axis: axes });
  }

  /** A vector, shaped to broadcast along `axis` of a tensor of `rank`. */
  along(axis: number, rank: number): Value {
    return this.reshape([productOf(this.shape), ...Array.from({ length: rank - this.axis(axis, rank) - 1 }, () => 1)]);
  }

  transpose(axes: readonly number[]): Value {
    return axes.length === this.rank && axes.every((axis, i) => axis === i) ? this : this.op("transpose", { axes });
  }

  moveAxis(from: number, to: number): Value {
    const others = this.axes().toSpliced(this.axis(from), 1);
    return this.transpose(others.toSpliced(this.axis(to), 0, this.axis(from)));
  }

  axes(first = 0): number[] {
    return this.shape.map((_, axis) => axis).slice(first);
  }

  broadcast(shape: readonly ExprLike[]): Value {
    return this.hasShape(shape) ? this : this.op("broadcast_to", { shape });
  }

  /** `length` elements from `start`, in a run that fails unless they are all there. */
  part(axis: number, start: ExprLike, length: ExprLike): Value {
    const isWhole = constantOf(lift(start)) === 0 && sameExtent(lift(length), this.extent(axis));
    return isWhole ? this : this.op("narrow", { axis: this.axis(axis), start, length });
  }

  /** The part at one place along `axis`, without that axis. */
  at(axis: number, place: ExprLike): Value {
    return this.part(axis, place, 1).squeeze(axis);
  }

  /** Indices are clamped. */
  take(axis: number, indices: Value): Value {
    return this.op("take", { axis }, indices);
  }

  pad(axis: number, before: ExprLike, after: ExprLike, fill = 0): Value {
    const pad_width: AttributeValue = this.axes().map((each) => (each === this.axis(axis) ? [before, after] : [0, 0]));
    return this.op("nn.pad", { pad_width }, this.lift(fill));
  }

  /** This value, in a run that fails with `message` unless every element of `condition` holds. */
  asserting(condition: Value, message: string): Value {
    const holds = condition.reduce("all", condition.axes());
    if (holds.constant) return holds.constant.bytes[0] ? this : refuse(message);
    return this.op("assert", { message }, holds);
  }
}

export const concatenate = (parts: readonly Value[], axis: number): Value =>
  parts.length === 1 ? parts[0]! : parts[0]!.graph.apply("concatenate", [parts], { axis });

export const stack = (parts: readonly Value[], axis: number): Value =>
  parts.length === 1 ? parts[0]!.unsqueeze(axis) : parts[0]!.graph.apply("stack", [parts], { axis });

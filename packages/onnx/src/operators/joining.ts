// Putting tensors together, cutting them apart, and padding them.
import { add, ceilDiv, constantOf, div, type Expr, int, max, mul, neg, refuse, sub } from "@residua/ir-core";
import { VAST } from "@residua/ops";
import { concatenate, type Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";

function concat(node: Node): Value {
  const all = node.inputs();
  // PyTorch starts a cache as an empty vector, whatever the rank of what is joined to it.
  const rank = all.reduce((most, part) => Math.max(most, part.rank), 0);
  return concatenate(
    all.filter((part) => part.rank === rank || part.count !== 0),
    node.int("axis"),
  );
}

/** Consecutive parts of `x` that cover `axis`. */
export function splitInto(x: Value, axis: number, lengths: readonly Expr[]): Value[] {
  const ends: Expr[] = [];
  for (const length of lengths) ends.push(add(ends.at(-1) ?? 0, length));
  const whole = x.withShape(x.shape.with(x.axis(axis), ends.at(-1) ?? int(0)));
  return ends.map((end, i) => whole.part(axis, ends[i - 1] ?? 0, sub(end, ends[i - 1] ?? 0)));
}

function split(node: Node): Value[] {
  const [x, axis, lengths] = [node.input(0), node.int("axis", 0), node.integers("split", 1)];
  if (lengths?.length) return splitInto(x, axis, lengths);
  const [count, extent] = [node.outputCount, x.extent(axis)];
  const length = ceilDiv(extent, count);
  const last = node.opset < 18 ? length : sub(extent, mul(length, count - 1));
  return splitInto(
    x,
    axis,
    Array.from({ length: count }, (_, i) => (i < count - 1 ? length : last)),
  );
}

function slice(node: Node): Value {
  const [x, starts, end] = [node.input(0), node.requiredIntegers("starts", 1), node.requiredIntegers("ends", 2)];
  const axes = node.numbers("axes", 3) ?? starts.map((_, axis) => axis);
  const strides = (node.numbers("steps", 4) ?? []).map((step) => Math.min(Math.max(step, -VAST), VAST));
  // Unlike Python's, a backward slice that starts before the first element takes that element.
  const begin = starts.map((start, i) =>
    strides[i]! < 0 && constantOf(start) !== -1 ? max(start, neg(x.extent(axes[i] ?? 0))) : start,
  );
  return x.op("slice", { begin, end, strides, axes });
}

function pad(node: Node): Value {
  const [x, pads] = [node.input(0), node.requiredIntegers("pads", 1)];
  const axes = node.numbers("axes", 3)?.map((axis) => x.axis(axis)) ?? x.axes();
  if (pads.length !== 2 * axes.length) refuse(`expected ${2 * axes.length} pads, got ${pads.length}`);
  const pad_width = x.axes().map((axis) => {
    const at = axes.indexOf(axis);
    return at < 0 ? [0, 0] : [pads[at]!, pads[at + axes.length]!];
  });
  const given = node.optional(2);
  const fill = given && given.count !== 0 ? given.scalar() : x.lift(node.float("value", 0));
  return x.op("nn.pad", { pad_width, pad_mode: node.choice("mode", "constant", "edge", "reflect", "wrap") }, fill);
}

function centerCropPad(node: Node): Value {
  const [x, extents] = [node.input(0), node.requiredIntegers("shape", 1)];
  const axes = node.ints("axes") ?? x.axes();
  if (axes.length !== extents.length) refuse(`expected ${axes.length} extents, got ${extents.length}`);
  return axes.reduce((y, axis, i) => {
    const growth = sub(extents[i]!, y.extent(axis));
    return y.pad(axis, div(growth, 2), sub(growth, div(growth, 2)));
  }, x);
}

export const JOINING: Converters = {
  Concat: converter("axis", concat),
  Split: converter("axis num_outputs split", split),
  Slice: converter("axes ends starts", slice),
  Pad: converter("mode pads value", pad),
  CenterCropPad: converter("axes", centerCropPad),
};

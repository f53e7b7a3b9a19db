// Operators whose subscripts are tensors. A run in which one is out of range fails, as it does in ONNX Runtime.
import { constantOf, type Expr, neg, productOf, refuse, sub } from "@residua/ir-core";
import { constantScalar, integerOf, numbersOf, staticExtent } from "../graph/known.js";
import { CONSTANT } from "../graph/origin.js";
import { isSmall } from "../graph/symbolic.js";
import { stack, type Value } from "../graph/value.js";
import { type Converter, type Converters, converter, type Node } from "../node.js";

/** `indices`, in a run that fails unless each is within `limits`, counting from either end. */
export function inRange(indices: Value, limits: Expr | Value): Value {
  const limit = indices.lift(limits);
  const known = constantScalar(limit);
  const message = `an index is out of range${known === undefined ? "" : ` for an axis of extent ${known}`}`;
  return indices.asserting(indices.lt(limit).and(indices.ge(limit.op("negative"))), message);
}

export function gather(x: Value, axis: number, indices: Value): Value {
  const [extent, only] = [x.extent(axis), constantScalar(indices)];
  if (only !== undefined && !(only >= constantOf(extent)! || only < constantOf(neg(extent))!)) {
    const part = x.part(axis, only < 0 ? sub(extent, -only) : only, 1);
    return part.reshape(x.shape.toSpliced(x.axis(axis), 1, ...indices.shape));
  }
  const checked = inRange(indices, extent);
  const isForward =
    indices.parts.origin === CONSTANT && isSmall(indices) && numbersOf(indices, "indices").every((i) => i >= 0);
  return x.take(axis, isForward ? checked : checked.add(extent).where(checked.lt(0), checked));
}

/** The coordinates of each point lie along the last axis in ONNX, and along the first in Relay. */
function coordinates(x: Value, indices: Value, batch: number): Value {
  const count = staticExtent(indices, -1, "the number of coordinates");
  if (batch + count > x.rank) refuse(`expected at most ${x.rank - batch} coordinates, got ${count}`);
  return inRange(indices, x.graph.sizes(x.shape.slice(batch, batch + count), indices.dtype)).moveAxis(-1, 0);
}

function reductionOf(node: Node): string {
  const reduction = node.choice("reduction", "none", "add", "mul", "min", "max");
  return reduction === "none" ? "update" : reduction;
}

const scatterElements: Converter = converter("axis reduction", (node) => {
  const [x, axis] = [node.input(0), node.int("axis", 0)];
  return x.op(
    "scatter_elements",
    { axis, reduction: reductionOf(node) },
    inRange(node.input(1), x.extent(axis)),
    node.input(2),
  );
});

function tensorScatter(node: Node): Value {
  const [cache, update] = [node.input(0), node.input(1)];
  const axis = cache.axis(node.int("axis", -2));
  const steps = node.graph.arange(update.extent(axis), "int64").along(axis, cache.rank);
  const places = steps.add(node.optional(2)?.along(0, cache.rank) ?? 0);
  const wraps = node.choice("mode", "linear", "circular") === "circular";
  const within = wraps ? places.binary("floor_mod", cache.extent(axis)) : inRange(places, cache.extent(axis));
  return cache.op("scatter_elements", { axis }, within.broadcast(update.shape), update);
}

function reverseSequence(node: Node): Value {
  const [x, time] = [node.input(0), node.int("time_axis", 0)];
  const given = node.input(1);
  const lengths = given
    .asserting(given.le(x.extent(time)), "a length is past the time axis")
    .along(node.int("batch_axis", 1), x.rank);
  const steps = node.graph.arange(x.extent(time), "int64").along(time, x.rank);
  return x.op("gather", { axis: time }, lengths.sub(1).sub(steps).where(steps.lt(lengths), steps).broadcast(x.shape));
}

function topK(node: Node): Value[] {
  const [x, axis, given] = [node.input(0), node.int("axis", -1), node.optional(1)];
  const order = x.op("argsort", { axis, is_ascend: !node.flag("largest", true) });
  const best = order.part(axis, 0, given ? integerOf(given, "K") : node.int("k"));
  return [x.op("gather", { axis }, best), best.cast("int64")];
}

/** The places of the true elements of a vector. */
export const placesOf = (flags: Value): Value => flags.op("flat_nonzero");

function nonZero(node: Node): Value {
  const x = node.input(0);
  const places = placesOf(x);
  if (x.rank === 0) return node.graph.full("int64", [0, places.extent(0)], 0);
  const rows = x.shape.map((extent, axis) => places.div(productOf(x.shape.slice(axis + 1))).binary("mod", extent));
  return stack(rows, 0).cast("int64");
}

function compress(node: Node): Value {
  const x = node.attribute("axis") ? node.input(0) : node.input(0).mergeAxes(0);
  const axis = node.int("axis", 0);
  return x.take(axis, inRange(placesOf(node.input(1)), x.extent(axis)));
}

export const INDEXING: Converters = {
  Gather: converter("axis", (node) => gather(node.input(0), node.int("axis", 0), node.input(1))),
  GatherElements: converter("axis", (node) => {
    const [x, axis] = [node.input(0), node.int("axis", 0)];
    return x.op("gather", { axis }, inRange(node.input(1), x.extent(axis)));
  }),
  GatherND: converter("batch_dims", (node) => {
    const [x, batch_dims] = [node.input(0), node.int("batch_dims", 0)];
    return x.op("gather_nd", { batch_dims }, coordinates(x, node.input(1), batch_dims));
  }),
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND: converter("reduction", (node) => {
    const x = node.input(0);
    return x.op("scatter_nd", { mode: reductionOf(node) }, coordinates(x, node.input(1), 0), node.input(2));
  }),
  TensorScatter: converter("axis mode", tensorScatter),
  ReverseSequence: converter("batch_axis time_axis", reverseSequence),
  TopK: converter("axis k largest sorted", topK),
  NonZero: converter("", nonZero),
  Compress: converter("axis", compress),
};

// Operators on boxes. Each is a compiled loop, since the work for a box or a class depends on data.
import { type Expr, max, mul, productOf, refuse, sub } from "@residua/ir-core";
import { iterate, tabulate } from "../graph/iterate.js";
import { runTimeIntegerOf } from "../graph/known.js";
import { stack, type Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { inRange, placesOf } from "./indexing.js";
import { LINEAR, sumOf, tapProduct, tapsAround, weightedSamples } from "./interpolation.js";

/** The lower and upper ends of boxes, on each of their two axes. */
type Boxes = readonly (readonly [Value, Value])[];

function boxesOf(rows: Value, isCentred: boolean): Boxes {
  return [0, 1].map((axis) => {
    const [a, b] = [rows.at(-1, axis), rows.at(-1, axis + 2)];
    return isCentred ? [a.sub(b.div(2)), a.add(b.div(2))] : [a.min(b), a.max(b)];
  });
}

const areaOf = (boxes: Boxes) => boxes.map(([low, high]) => high.sub(low).max(0)).reduce((a, b) => a.mul(b));

/** Intersection over union, which is NaN for two empty boxes. */
function overlap(a: Boxes, b: Boxes): Value {
  const shared = areaOf(a.map(([low, high], axis) => [low.max(b[axis]![0]), high.min(b[axis]![1])]));
  return shared.div(areaOf(a).add(areaOf(b)).sub(shared));
}

/** The places of the boxes that one class keeps, best first, followed by -1 up to `limit`. */
function survivors(node: Node, rows: Value, scores: Value, limit: Expr): Value {
  const [{ graph }, isCentred, floor] = [node, node.flag("center_point_box"), node.optional(4)?.scalar()];
  const passing = floor ? placesOf(scores.gt(floor)) : graph.arange(scores.extent(0), "int32");
  const candidates = passing.take(0, scores.take(0, passing).op("argsort", { is_ascend: false }));
  const [boxes, count] = [rows.take(0, candidates), candidates.extent(0)];
  const { outputs } = iterate(graph, {
    steps: limit,
    proceed: graph.size(count, "int32").gt(0),
    state: [graph.full("bool", [count], 1)] as const,
    body(_, [alive]) {
      const best = alive.reduce("argmax", [0]);
      const shared = overlap(boxesOf(boxes, isCentred), boxesOf(boxes.take(0, best), isCentred));
      const left = alive
        .and(shared.gt(node.optional(3)?.scalar() ?? 0).not())
        .and(graph.arange(count, "int32").gt(best));
      return { state: [left] as const, outputs: [candidates.take(0, best)], proceed: left.reduce("any", [0]) };
    },
  });
  return outputs[0]!.pad(0, 0, sub(limit, outputs[0]!.extent(0)), -1).withShape([limit]);
}

function nonMaxSuppression(node: Node): Value {
  const scores = node.input(1).withRank(3, "scores");
  const [batch, classes, count] = scores.shape as [Expr, Expr, Expr];
  const boxes = node.input(0).withShape([batch, count, 4]);
  const wanted = (node.optional(2) ?? node.graph.scalar("int64", 0)).min(count);
  const limit = max(runTimeIntegerOf(wanted, "max_output_boxes_per_class"), 0);
  const byClass = scores.reshape([mul(batch, classes), count]);
  const kept = tabulate(node.graph, byClass.extent(0), (row) =>
    survivors(node, boxes.take(0, row.div(classes)), byClass.take(0, row), limit),
  ).mergeAxes(0);
  const places = placesOf(kept.ge(0));
  const rows = places.div(limit);
  return stack([rows.div(classes), rows.binary("mod", classes), kept.take(0, places)], 1).cast("int64");
}

/** The images side by side, as (1, channels, places), so that no step copies one. */
const sideBySide = (x: Value) => x.withRank(4, "the input").moveAxis(0, 1).mergeAxes(1).unsqueeze(0);

function roiAlign(node: Node): Value {
  const [{ graph }, x, rois] = [node, node.input(0), node.input(1)];
  const [source, extents, images] = [
    sideBySide(x),
    x.shape.slice(2),
    inRange(node.input(2), x.extent(0)).cast("int32"),
  ];
  const isShifted =
    node.choice("coordinate_transformation_mode", "half_pixel", "output_half_pixel") === "half_pixel" &&
    node.opset >= 16;
  const [bins, ratio] = [[node.int("output_height", 1), node.int("output_width", 1)], node.int("sampling_ratio", 0)];
  const corners = rois.mul(node.float("spatial_scale", 1)).sub(isShifted ? 0.5 : 0);
  return tabulate(graph, rois.extent(0), (roi) => {
    const axes = bins.map((count, axis) => {
      const [start, end] = [1, 3].map((corner) => corners.take(0, roi).at(0, corner - axis)) as [Value, Value];
      const width = (isShifted ? end.sub(start) : end.sub(start).max(1)).div(count);
      const adapted = width.op("ceil").cast("int32");
      const samples = ratio > 0 ? ratio : max(runTimeIntegerOf(adapted, "the number of samples"), 1);
      const within = graph.arange(samples, x.dtype).add(0.5).mul(width).div(samples);
      const grid = graph.arange(count, x.dtype).mul(width).add(start).unsqueeze(1).add(within);
      const at = axis === 0 ? grid.unsqueeze(0, 3, 4) : grid.unsqueeze(0, 1, 2);
      const isNear = at.ge(-1).and(at.le(extents[axis]!));
      const counts = ratio > 0 ? isNear : isNear.and(adapted.gt(0));
      return tapsAround(at.max(0).min(sub(extents[axis]!, 1)), LINEAR).map((tap) => ({ ...tap, counts }));
    });
    const image = images.take(0, roi).mul(productOf(extents));
    const terms = weightedSamples(
      source,
      tapProduct(axes, extents).map((tap) => ({ ...tap, place: tap.place.add(image) })),
    );
    const isAverage = node.choice("mode", "avg", "max") === "avg";
    return (isAverage ? sumOf(terms) : terms.reduce((a, b) => a.max(b)))
      .reduce(isAverage ? "mean" : "max", [3, 5])
      .squeeze(0);
  });
}

function maxRoiPool(node: Node): Value {
  const [{ graph }, x, rois, bins] = [node, node.input(0), node.input(1), node.ints("pooled_shape")];
  if (bins?.length !== 2) refuse("expected two values for pooled_shape");
  const [source, extents] = [sideBySide(x).squeeze(0), x.shape.slice(2)];
  const images = inRange(rois.at(1, 0).cast("int32"), x.extent(0));
  const corners = rois.mul(node.float("spatial_scale", 1)).op("round");
  return tabulate(graph, rois.extent(0), (roi) => {
    const [rows, columns] = bins.map((count, axis) => {
      const [start, end] = [2, 4].map((corner) => corners.take(0, roi).at(0, corner - axis)) as [Value, Value];
      const [width, steps] = [end.sub(start).add(1).max(1).div(count), graph.arange(count, x.dtype)];
      const edge = (at: Value) => at.add(start).max(0).min(extents[axis]!).cast("int32").unsqueeze(1);
      const [first, past] = [edge(steps.mul(width).op("floor")), edge(steps.add(1).mul(width).op("ceil"))];
      const longest = max(runTimeIntegerOf(past.sub(first).reduce("max", [0, 1]), "the width of a bin"), 1);
      return {
        places: first.add(graph.arange(longest, "int32")).min(past.sub(1)),
        isFilled: first.lt(past).squeeze(1),
      };
    });
    const lines = rows!.places.unsqueeze(2, 3).add(images.take(0, roi).mul(extents[0]!));
    const peaks = source.take(1, lines.mul(extents[1]!).add(columns!.places)).reduce("max", [2, 4]);
    return peaks.where(rows!.isFilled.unsqueeze(1).and(columns!.isFilled), 0);
  });
}

export const DETECTION: Converters = {
  NonMaxSuppression: converter("center_point_box", nonMaxSuppression),
  RoiAlign: converter(
    "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale",
    roiAlign,
  ),
  MaxRoiPool: converter("pooled_shape spatial_scale", maxRoiPool),
};

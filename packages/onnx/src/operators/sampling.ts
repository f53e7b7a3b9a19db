// Operators that read an image at points that come from data.
import { add, type Expr, floorDiv, max, mul, productOf, refuse, sub } from "@residua/ir-core";
import type { Graph } from "../graph/graph.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { withBias } from "./convolution.js";
import {
  cubic,
  LINEAR,
  sumOf,
  type Tap,
  tapProduct,
  tapsAround,
  weightedSamples,
  zeroOutside,
} from "./interpolation.js";
import { matmul } from "./products.js";
import { reachOf, spatialRank, statedWindow, type Window } from "./windows.js";

/** The mirror is at the centres of the outer pixels where corners are aligned, and else at their edges. */
function reflected(place: Value, extent: Expr, alignsCorners: boolean): Value {
  const period = alignsCorners ? max(mul(sub(extent, 1), 2), 1) : mul(extent, 2);
  const phase = place.cast("int32").binary("floor_mod", period);
  return phase.min(phase.from(alignsCorners ? period : sub(period, 1)));
}

function gridSample(node: Node): Value {
  const [x, alignsCorners] = [node.input(0), node.flag("align_corners")];
  const grid = node.input(1).withRank(x.rank, "the grid");
  const mode = node.choice("mode", "linear", "bilinear", "nearest", "cubic", "bicubic");
  const [padding, extents] = [node.choice("padding_mode", "zeros", "border", "reflection"), x.shape.slice(2)];
  const points = grid.withShape([x.extent(0), ...grid.shape.slice(1, -1), spatialRank(x)]);
  const axes = extents.map((extent, axis): Tap[] => {
    const unit = points.at(-1, extents.length - 1 - axis).add(1);
    const at = alignsCorners ? unit.div(2).mul(sub(extent, 1)) : unit.mul(extent).sub(1).div(2);
    const taps =
      mode === "nearest"
        ? [{ place: at.op("round_even"), weight: at.op("ones_like") }]
        : tapsAround(at, mode.endsWith("cubic") ? cubic(-0.75) : LINEAR);
    if (padding === "zeros") return taps.map((tap) => zeroOutside(tap, extent));
    return padding === "border"
      ? taps
      : taps.map((tap) => ({ ...tap, place: reflected(tap.place, extent, alignsCorners) }));
  });
  const source = mode === "nearest" || x.dtype === "float64" ? x : x.cast("float32");
  return sumOf(weightedSamples(source.mergeAxes(2), tapProduct(axes, extents))).cast(x.dtype);
}

function affineGrid(node: Node): Value {
  const [theta, extents] = [node.input(0), node.requiredIntegers("size", 1).slice(2)];
  const rank = extents.length;
  const matrices = theta.withShape([theta.extent(0), rank, rank + 1]);
  const column = (i: number) => matrices.at(2, i).unsqueeze(...extents.map((_, axis) => axis + 1));
  const terms = extents.map((extent, axis) => {
    const doubled = node.graph.arange(extent, theta.dtype).mul(2);
    const unit = node.flag("align_corners") ? doubled.div(max(sub(extent, 1), 1)) : doubled.add(1).div(extent);
    return unit
      .sub(1)
      .along(axis, rank + 1)
      .mul(column(rank - 1 - axis));
  });
  return sumOf([...terms, column(rank)]);
}

/** For each axis, the place in the padded image of each tap of each window, as (taps, windows). */
function windowPlaces(graph: Graph, window: Window, kernel: readonly Expr[], counts: readonly Expr[]): Value[] {
  const rank = kernel.length;
  return kernel.map((taps, axis) => {
    const offsets = graph
      .arange(taps, "int32")
      .mul(window.dilation[axis]!)
      .along(axis, 2 * rank);
    const starts = graph.arange(counts[axis]!, "int32").mul(window.strides[axis]!).along(axis, rank);
    return offsets
      .add(starts)
      .broadcast([...kernel, ...counts])
      .reshape([productOf(kernel), productOf(counts)]);
  });
}

function deformableConvolution(node: Node): Value {
  const [x, offset] = [node.input(0), node.input(2)];
  const [rank, w] = [spatialRank(x), node.input(1).withRank(x.rank, "the weights")];
  const [batch, groups, offsetGroups] = [x.extent(0), node.int("group", 1), node.int("offset_group", 1)];
  const [kernel, counts, extents] = [
    w.shape.slice(2),
    offset.withRank(x.rank, "offset").shape.slice(2),
    x.shape.slice(2),
  ];
  const [window, planes, taps, windows] = [
    statedWindow(node, rank),
    mul(batch, offsetGroups),
    productOf(kernel),
    productOf(counts),
  ];
  const shifts = offset.reshape([planes, taps, rank, windows]);
  const axes = windowPlaces(node.graph, window, kernel, counts).map((places, axis) => {
    const at = shifts.at(2, axis).add(places.sub(window.padding[axis]!).cast(x.dtype));
    return tapsAround(at, LINEAR).map((tap) => zeroOutside(tap, extents[axis]!));
  });
  const source = x.reshape([planes, floorDiv(x.extent(1), offsetGroups), productOf(extents)]);
  const samples = sumOf(weightedSamples(source, tapProduct(axes, extents)));
  const depth = productOf(w.shape.slice(1));
  const columns = samples
    .mul(node.optional(4)?.reshape([planes, 1, taps, windows]) ?? 1)
    .reshape([batch, groups, depth, windows]);
  const y = matmul(w.reshape([groups, floorDiv(w.extent(0), groups), depth]), columns);
  return withBias(y.reshape([batch, w.extent(0), ...counts]), node.optional(3));
}

function columnsToImage(node: Node): Value {
  const [x, extents, kernel] = [
    node.input(0),
    node.requiredIntegers("image_shape", 1),
    node.requiredIntegers("block_shape", 2),
  ];
  if (kernel.length !== extents.length) refuse(`expected a block of ${extents.length} axes, got ${kernel.length}`);
  const [window, rank] = [statedWindow(node, extents.length), extents.length];
  const padded = extents.map((extent, axis) => add(extent, add(window.padding[axis]!, window.padding[axis + rank]!)));
  const counts = padded.map((extent, axis) =>
    add(floorDiv(sub(extent, reachOf(kernel[axis]!, window.dilation[axis]!)), window.strides[axis]!), 1),
  );
  const places = windowPlaces(node.graph, window, kernel, counts).reduce((outer, inner, axis) =>
    outer.mul(padded[axis]!).add(inner),
  );
  const planes = [x.extent(0), floorDiv(x.extent(1), productOf(kernel))];
  const columns = x.reshape([...planes, productOf(places.shape)]);
  const blank = node.graph.full(x.dtype, [...planes, productOf(padded)], 0);
  const image = blank.op(
    "scatter_elements",
    { axis: 2, reduction: "add" },
    places.mergeAxes(0).broadcast(columns.shape),
    columns,
  );
  return extents.reduce(
    (y, extent, axis) => y.part(axis + 2, window.padding[axis]!, extent),
    image.reshape([...planes, ...padded]),
  );
}

export const SAMPLING: Converters = {
  GridSample: converter("align_corners mode padding_mode", gridSample),
  AffineGrid: converter("align_corners", affineGrid),
  DeformConv: converter("dilations group kernel_shape offset_group pads strides", deformableConvolution),
  Col2Im: converter("dilations pads strides", columnsToImage),
};

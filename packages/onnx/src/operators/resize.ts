// Resizing is separable: each axis in turn picks samples by a table of places, and mixes them by a table of weights.
// The tables are tensors over the output's axis alone, so they fold where sizes are static, and cost little where not.
// Coordinates are float32 and follow the specification's formulas, so ties fall as they do in ONNX Runtime.
import { constantOf, type Expr, isFloat, refuse, sub } from "@residua/ir-core";
import { exactQuotient, sameExtent } from "@residua/ops";
import { constantScalar, integerOf, integersOf } from "../graph/known.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { cubic, type Filter, LINEAR, sumOf } from "./interpolation.js";

/** How one axis changes. The values are float32 of rank 0. */
interface Stretch {
  readonly axis: number;
  readonly from: Expr;
  readonly to: Expr;
  readonly scale: Value;
  /** The part of the axis that is sampled, as two fractions of it. */
  readonly region: readonly [Value, Value] | undefined;
}

const TRANSFORMS = [
  "half_pixel",
  "half_pixel_symmetric",
  "pytorch_half_pixel",
  "align_corners",
  "asymmetric",
  "tf_half_pixel_for_nn",
  "tf_crop_and_resize",
] as const;

const transformOf = (node: Node) =>
  node.opset < 11 ? "asymmetric" : node.choice("coordinate_transformation_mode", ...TRANSFORMS);
const roundingOf = (node: Node) =>
  node.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil");

/** Where each place of the output lies in the input. */
function coordinatesOf(node: Node, { from, to, scale, region }: Stretch): Value {
  const places = node.graph.arange(to, "float32");
  const [last, lastWanted] = [scale.lift(sub(from, 1)), scale.lift(sub(to, 1))];
  const centres = () => places.add(0.5).div(scale).sub(0.5);
  switch (transformOf(node)) {
    case "half_pixel":
      return centres();
    case "half_pixel_symmetric":
      return centres().add(scale.lift(to).div(scale.mul(from)).from(1).mul(from).div(2));
    case "pytorch_half_pixel":
      return centres().where(lastWanted.gt(0), 0);
    case "align_corners":
      return places.mul(last).div(lastWanted.max(1));
    case "asymmetric":
      return places.div(scale);
    case "tf_half_pixel_for_nn":
      return places.add(0.5).div(scale);
    case "tf_crop_and_resize": {
      const [start, end] = region!;
      const spread = places.mul(end.sub(start)).mul(last).div(lastWanted.max(1));
      return spread.add(start.mul(last)).where(lastWanted.gt(0), start.add(end).mul(0.5).mul(last));
    }
  }
}

/** How often each element is repeated, where that is all that picking the nearest comes to. */
function repeatsOf(node: Node, { from, to, scale }: Stretch): number | undefined {
  const quotient = exactQuotient(to, from);
  const [repeats, transform] = [quotient && constantOf(quotient), transformOf(node)];
  if (!repeats || (scale.constant && constantScalar(scale) !== repeats)) return undefined;
  if (transform === "asymmetric") return node.opset < 11 || roundingOf(node) === "floor" ? repeats : undefined;
  return transform.endsWith("half_pixel") && roundingOf(node).startsWith("round") ? repeats : undefined;
}

function nearest(node: Node, x: Value, stretch: Stretch): Value {
  const [{ axis, scale }, repeats] = [stretch, repeatsOf(node, stretch)];
  if (repeats) return x.op("repeat", { repeats, axis });
  const at = coordinatesOf(node, stretch);
  const roundings = {
    round_prefer_floor: () => at.sub(0.5).op("ceil"),
    round_prefer_ceil: () => at.add(0.5).op("floor"),
    floor: () => at.op("floor"),
    ceil: () => at.op("ceil"),
  };
  const places =
    node.opset < 11 ? roundings.ceil().where(scale.lt(1), roundings.floor()) : roundings[roundingOf(node)]();
  return x.take(axis, places.cast("int32"));
}

/** Up to this many samples are spelled out, and more are summed by a reduction. */
const MAX_UNROLLED_TAPS = 4;

function filtered(node: Node, x: Value, stretch: Stretch, filter: Filter): Value {
  const [{ axis, from, scale }, { graph }] = [stretch, node];
  // To shrink without aliasing, the filter widens by as much.
  const sharpness = node.flag("antialias") ? scale.min(1) : scale.lift(1);
  const radius = sharpness.lift(filter.radius).div(sharpness).op("ceil");
  const taps = integerOf(radius.mul(2).cast("int64"), "the width of the filter");
  const at = coordinatesOf(node, stretch);
  const places = graph
    .arange(taps, "float32")
    .unsqueeze(1)
    .add(at.op("floor").sub(radius.sub(1)));
  let weights = filter.weight(places.sub(at).mul(sharpness));
  if (node.flag("exclude_outside")) weights = weights.where(places.ge(0).and(places.lt(from)), 0);
  if (node.flag("exclude_outside") || node.flag("antialias")) weights = weights.div(weights.reduce("sum", [0], true));

  const [indices, factors, count] = [places.cast("int32"), weights.cast(x.dtype), constantOf(taps)!];
  if (count <= MAX_UNROLLED_TAPS)
    return sumOf(
      Array.from({ length: count }, (_, tap) =>
        x.take(axis, indices.at(0, tap)).mul(factors.at(0, tap).along(axis, x.rank)),
      ),
    );
  const trailing = x.axes(axis + 1).map(() => 1);
  return x
    .take(axis, indices)
    .mul(factors.reshape([...factors.shape, ...trailing]))
    .reduce("sum", [axis]);
}

function stretchesOf(node: Node, x: Value): Stretch[] {
  const { graph } = node;
  const given = (position: number) => (node.optional(position)?.count === 0 ? undefined : node.optional(position));
  const axes = node.ints("axes")?.map((axis) => x.axis(axis)) ?? x.axes();
  const attribute = node.floats("scales");
  const [sizes, scales] = [given(3), attribute ? graph.vector("float32", attribute) : given(node.opset < 11 ? 1 : 2)];
  const targets = (sizes ?? scales ?? refuse("it has neither scales nor sizes")).withShape([axes.length]);
  const roi =
    transformOf(node) === "tf_crop_and_resize"
      ? (given(1) ?? refuse("the input roi is missing")).cast("float32")
      : undefined;
  const extents = axes.map((axis) => graph.size(x.extent(axis), "float32"));
  const wanted = sizes && integersOf(targets, "sizes");
  const ratios = axes.map((_, i) => (wanted ? extents[i]!.lift(wanted[i]!).div(extents[i]!) : targets.at(0, i)));
  const policy = wanted ? node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller") : "stretch";
  const common =
    policy === "stretch" ? undefined : ratios.reduce((a, b) => (policy === "not_larger" ? a.min(b) : a.max(b)));
  return axes.map((axis, i) => {
    const [scale, region] = [common ?? ratios[i]!, roi && ([roi.at(0, i), roi.at(0, i + axes.length)] as const)];
    const length = extents[i]!.mul(scale);
    const to =
      wanted && !common
        ? wanted[i]!
        : integerOf((common ? length.add(0.5) : length).cast("int64"), "the shape of the result");
    const isKept = wanted && !common && sameExtent(to, x.extent(axis));
    return { axis, from: x.extent(axis), to, scale: isKept ? scale.lift(1) : scale, region };
  });
}

function resize(node: Node): Value {
  const [x, mode] = [node.input(0), node.choice("mode", "nearest", "linear", "bilinear", "cubic")];
  const filter = mode === "cubic" ? cubic(node.float("cubic_coeff_a", -0.75)) : LINEAR;
  const stretches = stretchesOf(node, x).filter(({ scale, region }) => region || constantScalar(scale) !== 1);
  // The last axis goes first: picking along it is the dearest, so it should see the fewest rows when enlarging.
  let y = stretches.reduceRight(
    (part, stretch) => (mode === "nearest" ? nearest(node, part, stretch) : filtered(node, part, stretch, filter)),
    mode === "nearest" || isFloat(x.dtype) ? x : x.cast("float32"),
  );
  for (const stretch of stretches.filter(({ region }) => region)) {
    const at = coordinatesOf(node, stretch).along(stretch.axis, x.rank);
    y = y.where(at.ge(0).and(at.le(sub(stretch.from, 1))), node.float("extrapolation_value", 0));
  }
  return y.dtype === x.dtype ? y : y.op("round_even").cast(x.dtype);
}

export const RESIZING: Converters = {
  Resize: converter(
    "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
    resize,
  ),
  Upsample: converter("mode scales", resize),
};

// Resizing as TVM does it, an axis at a time. The places and weights of an axis are tables over that axis alone, so
// they fold where sizes are static. Coordinates are float32, so that ties fall where they do in TVM.
import {
  add,
  and,
  arithmeticType,
  cast,
  constantOf,
  div,
  type Expr,
  floorDiv,
  floorMod,
  gt,
  int,
  isFloat,
  le,
  lt,
  max,
  min,
  mul,
  refuse,
  select,
  sub,
  type Tensor,
  unary,
} from "@residua/ir-core";
import { dtypeName, flag, ignored, list, oneOf, optional, orElse, real, symbolic, text } from "../attributes.js";
import { operator } from "../define.js";
import { converted, element, tabulate } from "../elements.js";
import { isZero, type Need, type Shape, sameExtent, simplified } from "../extents.js";
import { numbers } from "../operands.js";
import type { Operator } from "../operator.js";
import { inLayout } from "./rearranging.js";
import { perAxis, SPATIAL_AXES } from "./windows.js";

const float = (e: Expr) => cast("float32", e);
const scaled = (place: Expr, from: Expr, to: Expr) => mul(place, div(float(from), float(to)));
const centred = (place: Expr, from: Expr, to: Expr) => sub(scaled(add(place, 0.5), from, to), 0.5);

/** Where a place of the result lies in the operand. */
const TRANSFORMS = {
  half_pixel: centred,
  pytorch_half_pixel: (place: Expr, from: Expr, to: Expr) => select(gt(to, 1), centred(place, from, to), 0),
  tf_half_pixel_for_nn: (place: Expr, from: Expr, to: Expr) => scaled(add(place, 0.5), from, to),
  align_corners: (place: Expr, from: Expr, to: Expr) => scaled(place, sub(from, 1), max(sub(to, 1), 1)),
  asymmetric: scaled,
};

/** Keeps a coordinate that should be whole from rounding to its neighbour. */
const SLACK = 1e-5;
const roundUpAtHalf = (at: Expr) => unary("floor", add(at, 0.5));

const ROUNDINGS = {
  round: roundUpAtHalf,
  round_prefer_ceil: roundUpAtHalf,
  round_prefer_floor: (at: Expr) => unary("ceil", sub(at, 0.5)),
  floor: (at: Expr) => unary("floor", add(at, SLACK)),
  ceil: (at: Expr) => unary("ceil", sub(at, SLACK)),
};

interface Sampling {
  readonly method: "nearest_neighbor" | "linear" | "cubic";
  readonly transform: keyof typeof TRANSFORMS;
  /** By default, `round` where corners are aligned and `floor` elsewhere. */
  readonly rounding?: keyof typeof ROUNDINGS | undefined;
  readonly cubicSlope: number;
  readonly excludesOutside?: boolean;
}

const CUBIC_SLOPE = -0.5;

/** The weight of the sample `offset` places from the one before the point, which lies `fraction` past that one. */
function weightOf({ method, cubicSlope }: Sampling, offset: number, fraction: Expr): Expr {
  const t = offset > 0 ? sub(offset, fraction) : sub(fraction, offset);
  if (method === "linear") return sub(1, t);
  if (offset === 0 || offset === 1) return add(mul(mul(sub(mul(t, cubicSlope + 2), cubicSlope + 3), t), t), 1);
  return mul(sub(mul(add(mul(sub(t, 5), t), 8), t), 4), cubicSlope);
}

function resizeAxis(x: Tensor, axis: number, to: Expr, sampling: Sampling): Tensor {
  const [from, shape, { method, transform }] = [x.shape[axis]!, x.shape.with(axis, to), sampling];
  const coordinate = (i: Expr) => TRANSFORMS[transform](float(i), from, to);
  const samplesAt = (place: (i: Expr) => Expr) => {
    const places = tabulate("places", [to], ([i]) =>
      max(min(cast("int32", place(i!)), cast("int32", sub(from, 1))), 0),
    );
    return (index: readonly Expr[]) => element(x, index.with(axis, cast("index", element(places, [index[axis]!]))));
  };

  if (method === "nearest_neighbor") {
    const rounding = sampling.rounding ?? (transform === "align_corners" ? "round" : "floor");
    const repeats = isZero(simplified(floorMod(to, from))) && constantOf(simplified(floorDiv(to, from)));
    if (repeats && transform === "asymmetric" && rounding === "floor")
      return tabulate("resize", shape, (index) => element(x, index.with(axis, floorDiv(index[axis]!, repeats))));
    return tabulate(
      "resize",
      shape,
      samplesAt((i) => ROUNDINGS[rounding](coordinate(i))),
    );
  }

  const offsets = method === "linear" ? [0, 1] : [-1, 0, 1, 2];
  const placeOf = (i: Expr, offset: number) => add(unary("floor", coordinate(i)), offset);
  const share = (i: Expr, offset: number) => {
    const [weight, place] = [weightOf(sampling, offset, sub(coordinate(i), placeOf(i, 0))), placeOf(i, offset)];
    return sampling.excludesOutside ? select(and(le(0, place), lt(place, float(from))), weight, 0) : weight;
  };
  const total = (term: (offset: number, tap: number) => Expr) => offsets.map(term).reduce((a, b) => add(a, b));
  const taps = offsets.map((offset) => ({
    sample: samplesAt((i) => placeOf(i, offset)),
    weights: tabulate("weights", [to], ([i]) => {
      const whole = sampling.excludesOutside && total((each) => share(i!, each));
      return cast(x.dtype, whole ? div(share(i!, offset), whole) : share(i!, offset));
    }),
  }));
  return tabulate("resize", shape, (index) =>
    total((_, tap) => mul(taps[tap]!.sample(index), element(taps[tap]!.weights, [index[axis]!]))),
  );
}

function resize(
  { x, layout }: { readonly x: Tensor; readonly layout: string },
  space: string,
  sizesFor: (extents: Shape) => Shape,
  sampling: Sampling,
  need: Need,
): Tensor {
  const own = inLayout(x, layout, `NC${space}`, need);
  const mixedIn = isFloat(x.dtype) ? arithmeticType(x.dtype) : "float32";
  // The last axis goes first: picking along it is the dearest, so it should see the fewest rows when enlarging.
  const resized = sizesFor(own.shape.slice(2)).reduceRight(
    (part, size, i) => {
      const [from, to] = [own.shape[i + 2]!, simplified(size)];
      need(and(lt(0, from), lt(0, to)), () => "expected positive extents before and after resizing");
      const isKept = sameExtent(from, to) && sampling.transform !== "tf_half_pixel_for_nn";
      return isKept ? part : resizeAxis(part, i + 2, to, sampling);
    },
    sampling.method === "nearest_neighbor" ? own : converted(own, mixedIn),
  );
  return inLayout(resized, `NC${space}`, layout, need);
}

const namesOf = <Name extends string>(table: Record<Name, unknown>) => oneOf(...(Object.keys(table) as Name[]));
const transform = orElse(namesOf(TRANSFORMS), "half_pixel");
const rounding = orElse(namesOf(ROUNDINGS), "round");

const resizing = (space: string) =>
  operator(
    `image.resize${space.length}d`,
    { x: numbers },
    {
      size: list(symbolic),
      layout: orElse(text, `NC${space}`),
      method: orElse(oneOf("nearest_neighbor", "linear", "cubic"), "linear"),
      coordinate_transformation_mode: transform,
      // TVM tells an empty one from one that is left out.
      rounding_method: (value, name) => (value === "" ? undefined : rounding(value, name)),
      cubic_alpha: orElse(real, CUBIC_SLOPE),
      cubic_exclude: orElse(flag, false),
      out_dtype: optional(dtypeName),
      // These two matter only to `tf_crop_and_resize`, which is refused.
      roi: ignored,
      extrapolation_value: ignored,
    },
    (args, need) => {
      const sampling = {
        method: args.method,
        transform: args.coordinate_transformation_mode,
        rounding: args.rounding_method,
        cubicSlope: Number(args.cubic_alpha),
        excludesOutside: args.cubic_exclude && args.method === "cubic",
      };
      const sizes = perAxis(args.size, space.length, "size");
      return converted(
        resize(args, space, () => sizes, sampling, need),
        args.out_dtype ?? args.x.dtype,
      );
    },
  );

function scaledExtent(extent: Expr, scale: number): Expr {
  if (!(scale > 0 && scale < 2 ** 30)) refuse(`expected a positive scale below 2^30, got ${scale}`);
  if (Number.isInteger(scale)) return mul(extent, scale);
  const known = constantOf(extent) ?? refuse(`the scale ${scale} is not whole, so it needs a fixed extent`);
  return int(Math.round(known * scale));
}

const UPSAMPLING_METHODS = {
  nearest_neighbor: "nearest_neighbor",
  linear: "linear",
  bilinear: "linear",
  trilinear: "linear",
  bicubic: "cubic",
} as const;

function upsample(
  args: { readonly x: Tensor; readonly layout: string; readonly method: keyof typeof UPSAMPLING_METHODS },
  scales: readonly (number | bigint)[],
  transform: Sampling["transform"],
  need: Need,
): Tensor {
  const sizesFor = (extents: Shape) => extents.map((extent, axis) => scaledExtent(extent, Number(scales[axis])));
  const sampling = { method: UPSAMPLING_METHODS[args.method], transform, cubicSlope: CUBIC_SLOPE };
  return converted(resize(args, SPATIAL_AXES[scales.length - 1]!, sizesFor, sampling, need), args.x.dtype);
}

const UPSAMPLING = { scale_h: real, scale_w: real, method: orElse(namesOf(UPSAMPLING_METHODS), "nearest_neighbor") };

export const RESIZING: readonly Operator[] = [
  ...SPATIAL_AXES.map(resizing),
  operator(
    "nn.upsampling",
    { x: numbers },
    { ...UPSAMPLING, layout: orElse(text, "NCHW"), align_corners: orElse(flag, false) },
    (args, need) =>
      upsample(args, [args.scale_h, args.scale_w], args.align_corners ? "align_corners" : "asymmetric", need),
  ),
  operator(
    "nn.upsampling3d",
    { x: numbers },
    { scale_d: real, ...UPSAMPLING, layout: orElse(text, "NCDHW"), coordinate_transformation_mode: transform },
    (args, need) =>
      upsample(args, [args.scale_d, args.scale_h, args.scale_w], args.coordinate_transformation_mode, need),
  ),
];

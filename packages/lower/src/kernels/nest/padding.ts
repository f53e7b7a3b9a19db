// A window that overhangs its image meets only padding there, which adds nothing to the result. On small images that is
// much of the work, so the outermost loop of the window is cut to the rows that hold data.
import { add, constantOf, type Expr, int, max, min, mul, reductionOf, sub, type Tensor } from "@residua/ir-core";
import { Affine } from "../affine.js";
import { estimate } from "../extent.js";
import type { Body, Reduction, Stage } from "../graph/stage.js";

/** A tensor that holds `fill` outside one box. */
export interface Padded {
  readonly fill: number;
  readonly starts: readonly Expr[];
  readonly ends: readonly Expr[];
}

/** Below this share of padding, the bounds cost more than they save. */
const LEAST_SHARE = 1 / 8;

export function paddingOf({ tensor, bodies }: Stage): Padded | undefined {
  const fills = new Set(bodies.flatMap(({ value }) => (value.kind === "literal" ? [Number(value.value)] : [])));
  const [inside, ...others] = bodies.filter(({ value }) => value.kind !== "literal");
  if (tensor.kind !== "compute" || fills.size !== 1 || !inside || others.length > 0) return undefined;
  const places = inside.position.map((index) => new Affine((e) => e.kind === "variable").add(index));
  const extentOf = (place: Affine) => inside.axes.find((axis) => place.strides.has(axis.variable))?.extent ?? int(1);
  return {
    fill: [...fills][0]!,
    starts: places.map((place) => place.offset),
    ends: places.map((place) => add(place.offset, extentOf(place))),
  };
}

/** The steps of the first window axis of `body` that reach data, where those are worth finding. */
export function stepsInData(
  body: Body,
  padded: ReadonlyMap<Tensor, Padded>,
  isConstant: (tensor: Tensor) => boolean,
): Reduction["limits"] {
  const { reducer, term, axes } = body.reduction!;
  const isProduct = reducer === "sum" && term.kind === "binary" && term.op === "mul";
  // Zero times an infinity is not zero, so the other factor must be weights and not data.
  const [image, weights] = isProduct ? [term.a, term.b] : [term];
  if (image?.kind !== "read" || (weights && (weights.kind !== "read" || !isConstant(weights.tensor)))) return undefined;
  const padding = padded.get(image.tensor);
  if (padding?.fill !== Number(reductionOf(reducer, image.type).empty)) return undefined;
  for (const [dim, index] of image.indices.entries()) {
    const { strides, offset, isRegular } = new Affine((e) => e.kind === "variable" || e.kind === "read").add(index);
    const tap = axes.find(({ variable }) => strides.has(variable));
    const line = body.axes.find(({ variable }) => strides.has(variable));
    if (!tap || !isRegular || strides.size !== (line ? 2 : 1) || constantOf(strides.get(tap.variable)!) !== 1) continue;
    const [start, end, whole] = [padding.starts[dim]!, padding.ends[dim]!, image.tensor.shape[dim]!];
    const share = 1 - (estimate(end) - estimate(start)) / estimate(whole);
    if (whole.kind === "literal" && share < LEAST_SHARE) continue;
    const first = line ? add(mul(line.variable, strides.get(line.variable)!), offset) : offset;
    return { axis: tap.variable, from: max(sub(start, first), 0), to: min(sub(end, first), tap.extent) };
  }
  return undefined;
}

// The geometry that convolution and pooling share. Tensors here are batch, channels, then any number of spatial axes.
import { add, type Expr, floorDiv, int, le, mul, printExpr, refuse, sub, type Tensor } from "@residua/ir-core";
import { list, orElse, positive, symbolic } from "../attributes.js";
import type { Index } from "../elements.js";
import { type Need, type Shape, simplified } from "../extents.js";
import { type Margin, padded } from "./joining.js";

/** Their letters in a layout, for one, two and three of them. */
export const SPATIAL_AXES: readonly string[] = ["W", "HW", "DHW"];

export const WINDOW_ATTRIBUTES = {
  strides: orElse(list(positive), [1]),
  dilation: orElse(list(positive), [1]),
  padding: orElse(list(symbolic), [int(0)]),
};

export interface WindowAttributes {
  readonly strides: readonly number[];
  readonly dilation: readonly number[];
  readonly padding: Shape;
}

/** How a window moves along one spatial axis. */
export interface Sweep {
  readonly extent: Expr;
  readonly taps: Expr;
  readonly stride: number;
  readonly dilation: number;
  readonly before: Expr;
  readonly after: Expr;
}

/** One value for each spatial axis. A single one serves them all. */
export function perAxis<A>(values: readonly A[], rank: number, name: string): readonly A[] {
  if (values.length === 1) return Array.from({ length: rank }, () => values[0]!);
  return values.length === rank ? values : refuse(`expected ${rank} values for ${name}, got ${values.length}`);
}

export function sweepsOver(x: Tensor, taps: Shape, attrs: WindowAttributes, need: Need): Sweep[] {
  const rank = x.shape.length - 2;
  const [strides, dilation] = [perAxis(attrs.strides, rank, "strides"), perAxis(attrs.dilation, rank, "dilation")];
  const padding = attrs.padding.length === 2 * rank ? attrs.padding : perAxis(attrs.padding, rank, "padding");
  for (const amount of padding) need(le(0, amount), () => `the padding ${printExpr(amount)} is negative`);
  return x.shape.slice(2).map((extent, axis) => ({
    extent,
    taps: taps[axis]!,
    stride: strides[axis]!,
    dilation: dilation[axis]!,
    before: padding[axis]!,
    after: padding[rank + axis] ?? padding[axis]!,
  }));
}

/** The distance from the first tap of a window to just past its last. */
export const reachOf = ({ taps, dilation }: Sweep): Expr => add(mul(sub(taps, 1), dilation), 1);

/** How many whole windows fit. */
export function windowCount(sweep: Sweep, need: Need): Expr {
  const [room, reach] = [add(sweep.extent, add(sweep.before, sweep.after)), reachOf(sweep)];
  need(
    le(reach, room),
    () => `a window of ${printExpr(reach)} does not fit a padded extent of ${printExpr(simplified(room))}`,
  );
  return simplified(add(floorDiv(sub(room, reach), sweep.stride), 1));
}

const UNPADDED: Margin = [int(0), int(0)];

export const paddedSpatially = (x: Tensor, margins: readonly Margin[], fill: Expr): Tensor =>
  padded(x, [UNPADDED, UNPADDED, ...margins], fill);

export const paddedFor = (x: Tensor, sweeps: readonly Sweep[], fill: Expr): Tensor =>
  paddedSpatially(
    x,
    sweeps.map(({ before, after }) => [before, after]),
    fill,
  );

/** The place in the padded input of one tap of one window. */
export const tapPlaces = (sweeps: readonly Sweep[], window: Index, tap: Index): Index =>
  sweeps.map(({ stride, dilation }, axis) => add(mul(window[axis]!, stride), mul(tap[axis]!, dilation)));

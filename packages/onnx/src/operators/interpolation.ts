// What resizing and sampling share: which samples lie around a point, and what each of them weighs.
import { type Expr, sub } from "@residua/ir-core";
import type { Value } from "../graph/value.js";

export interface Filter {
  /** The weight is 0 from this distance on. */
  readonly radius: number;
  readonly weight: (offset: Value) => Value;
}

export const LINEAR: Filter = { radius: 1, weight: (offset) => offset.abs().from(1).max(0) };

/** Keys' cubic, whose slope at distance 1 is `a`. */
export const cubic = (a: number): Filter => ({
  radius: 2,
  weight(offset) {
    const t = offset.abs().min(2);
    const near = t
      .mul(a + 2)
      .sub(a + 3)
      .mul(t)
      .mul(t)
      .add(1);
    return near.where(t.le(1), t.sub(5).mul(t).add(8).mul(t).sub(4).mul(a));
  },
});

export const sumOf = (terms: readonly Value[]): Value => terms.reduce((a, b) => a.add(b));

/** One sample along an axis or, with a row-major `place`, among several. One that does not `count` is 0. */
export interface Tap {
  readonly place: Value;
  readonly weight: Value;
  readonly counts?: Value | undefined;
}

/** The samples that `filter` mixes for the points `at`, with their places as floats. */
export function tapsAround(at: Value, { radius, weight }: Filter): Tap[] {
  return Array.from({ length: 2 * radius }, (_, i) => {
    const place = at.op("floor").add(i + 1 - radius);
    return { place, weight: weight(place.sub(at)) };
  });
}

export const zeroOutside = (tap: Tap, extent: Expr): Tap => ({
  ...tap,
  counts: tap.place.ge(0).and(tap.place.lt(extent)),
});

/** Each way to choose a tap on every axis. Places are clamped to their axes. */
export function tapProduct(axes: readonly (readonly Tap[])[], extents: readonly Expr[]): Tap[] {
  return axes
    .map((taps, axis) =>
      taps.map((tap) => ({ ...tap, place: tap.place.cast("int32").min(sub(extents[axis]!, 1)).max(0) })),
    )
    .reduce((outer, inner, axis) =>
      outer.flatMap((a) =>
        inner.map((b) => ({
          place: a.place.mul(extents[axis]!).add(b.place),
          weight: a.weight.mul(b.weight),
          counts: a.counts && b.counts && a.counts.and(b.counts),
        })),
      ),
    );
}

/** The weighted samples of (batch, channels, places), for taps whose first axis is the batch. */
export function weightedSamples(x: Value, taps: readonly Tap[]): Value[] {
  return taps.map(({ place, weight, counts }) => {
    const term = x.op("take", { axis: 2, batch_dims: 1 }, place).mul(weight.cast(x.dtype).unsqueeze(1));
    return counts ? term.where(counts.unsqueeze(1), 0) : term;
  });
}

// The weight that a sample gets at a distance from the point that is wanted.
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
    const near = t.mul(a + 2).sub(a + 3).mul(t).mul(t).add(1);
    return near.where(t.le(1), t.sub(5).mul(t).add(8).mul(t).sub(4).mul(a));
  },
});

export const sumOf = (terms: readonly Value[]): Value => terms.reduce((a, b) => a.add(b));

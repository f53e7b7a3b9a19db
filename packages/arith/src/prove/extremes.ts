// The least and greatest value of a sum, by bisection with the prover. A question that it cannot settle counts as
// "may be reached", so the ends are always safe, and exact where the problem is linear and small.
import type { Bounds } from "../facts.js";
import { greater, type Integer, lesser, minus, negated, plus, quotient, times } from "../integer.js";
import { type Sum, scaled, shifted } from "../sum.js";
import { all, atLeastZero, type Formula } from "./encoding.js";
import type { Prover } from "./prover.js";

const WORK_PER_STEP = 100_000;
/** A sum that can get this far from zero is taken to have no end. */
const HORIZON = 1n << 128n;

function greatest(prover: Prover, sum: Sum, where: Formula, known: Integer): Integer {
  const reach = (value: Integer) =>
    prover.satisfy(all(atLeastZero(shifted(sum, negated(value))), where), WORK_PER_STEP);
  let ceiling = lesser(known, HORIZON);
  if (reach(ceiling) !== "impossible") return known;
  const start = prover.satisfy(where, WORK_PER_STEP);
  if (start === "impossible") return known;
  let reached = start === "unknown" ? -HORIZON : start(sum);
  for (let stride: Integer = 1; minus(ceiling, reached) > 1; stride = times(stride, 4)) {
    const probe = plus(reached, lesser(stride, quotient(minus(ceiling, reached), 2)));
    const outcome = reach(probe);
    if (outcome === "impossible") ceiling = probe;
    else reached = outcome === "unknown" ? probe : greater(probe, outcome(sum));
  }
  return minus(ceiling, 1);
}

/** The bounds of `sum` at the points where `where` holds. They are never looser than `known`. */
export const extremes = (prover: Prover, sum: Sum, where: Formula, known: Bounds): Bounds => ({
  min: negated(greatest(prover, scaled(sum, -1), where, negated(known.min))),
  max: greatest(prover, sum, where, known.max),
});

// Files a condition, already in normal form, under the atoms that it tells something about.
import { type Expr, forEachPart } from "@residua/ir-core";
import { atomBounds, sumBounds } from "./bounds.js";
import { both, congruent } from "./congruence.js";
import type { Facts } from "./facts.js";
import { ceilingQuotient, divides, isBounded, magnitude, minus, negated, quotient, times } from "./integer.js";
import { comparedSum, isIndexComparison, opposite, writeEquation } from "./normal/comparison.js";
import { isNonNegative } from "./order.js";
import {
  atomSum,
  content,
  difference,
  factorsOf,
  isOperation,
  type Sum,
  scaled,
  shifted,
  sumOf,
  type Term,
  tightened,
  without,
} from "./sum.js";

/** Bounds are passed between the terms of an inequality only up to this length, since that takes quadratic time. */
const MOST_NARROWED_TERMS = 8;

/** Narrows the bounds of one term of `sum >= 0`, given those of the others. */
function narrow(facts: Facts, sum: Sum, term: Term): void {
  const { atom, coefficient } = term;
  const room = sumBounds(facts, without(sum, term)).max;
  if (!isBounded(room)) return;
  const known = atomBounds(facts, atom);
  if (coefficient < 0) {
    const max = quotient(room, negated(coefficient));
    if (max < known.max) facts.record(atom, { max });
    return;
  }
  const min = ceilingQuotient(negated(room), coefficient);
  if (min <= known.min) return;
  facts.record(atom, { min });
  if (min > 0 && isOperation(atom, "mul")) for (const factor of factorsOf(atom)) assumeNonZero(facts, sumOf(factor));
}

export function assumeNonNegative(facts: Facts, unreduced: Sum): void {
  const sum = tightened(unreduced);
  for (const term of sum.terms) {
    const { atom } = term;
    if (sum.terms.length > 1) facts.record(atom, { inequalities: { head: sum, tail: facts.about(atom).inequalities } });
    if (sum.terms.length <= MOST_NARROWED_TERMS) narrow(facts, sum, term);
  }
  const limit = sum.terms.find((term) => isOperation(term.atom, term.coefficient > 0 ? "min" : "max"));
  if (limit?.atom.kind !== "binary" || sum.terms.filter((term) => term.atom.kind === "binary").length > 1) return;
  for (const operand of [limit.atom.a, limit.atom.b])
    assumeNonNegative(facts, difference(without(sum, limit), scaled(sumOf(operand), negated(limit.coefficient))));
}

function assumeNonZero(facts: Facts, sum: Sum): void {
  if (sum.terms.length === 0 || !divides(content(sum), sum.constant)) return;
  facts.record(writeEquation(sum), { max: 0 });
  if (isNonNegative(facts, sum)) assumeNonNegative(facts, shifted(sum, -1));
  else if (isNonNegative(facts, scaled(sum, -1))) assumeNonNegative(facts, shifted(scaled(sum, -1), -1));
  const { atom } = sum.terms[0]!;
  if (sum.terms.length === 1 && sum.constant === 0 && isOperation(atom, "mul"))
    for (const factor of factorsOf(atom)) assumeNonZero(facts, sumOf(factor));
}

/** From `(x + k) % m == r`, the residue of `x`. */
function assumeResidue(facts: Facts, equation: Sum): void {
  const [term, other] = equation.terms;
  if (!term || other || magnitude(term.coefficient) !== 1) return;
  const { atom } = term;
  if (!(isOperation(atom, "floorMod") || isOperation(atom, "mod")) || atom.b.kind !== "literal") return;
  const dividend = sumOf(atom.a);
  const [inner, second] = dividend.terms;
  if (!inner || second || magnitude(inner.coefficient) !== 1 || atom.b.value === 0) return;
  const remainder = times(negated(equation.constant), term.coefficient);
  const news = congruent(magnitude(atom.b.value), times(minus(remainder, dividend.constant), inner.coefficient));
  facts.record(inner.atom, { congruence: both(facts.about(inner.atom).congruence ?? news, news) });
}

/** Keeps a condition that bounds cannot express, where the prover will find it from any of its leaves. */
function keepForProver(facts: Facts, condition: Expr): void {
  forEachPart(condition, (part) => {
    const isLeaf = part.kind === "variable" || part.kind === "size";
    if (!isLeaf || (part.type !== "index" && part.type !== "bool")) return;
    const tail = facts.about(part).conditions;
    if (tail?.head !== condition) facts.record(part, { conditions: { head: condition, tail } });
  });
}

export function assumeCondition(facts: Facts, condition: Expr): void {
  if (condition.kind === "literal" || condition.lanes > 1) return;
  if (isOperation(condition, "and")) {
    assumeCondition(facts, condition.a);
    assumeCondition(facts, condition.b);
  } else if (isIndexComparison(condition)) {
    const sum = comparedSum(condition);
    if (condition.op === "ne") assumeNonZero(facts, sum);
    else assumeNonNegative(facts, sum);
    if (condition.op === "eq") {
      assumeNonNegative(facts, scaled(sum, -1));
      assumeResidue(facts, sum);
    }
    if (condition.op === "ne" || sum.terms.some((term) => term.atom.kind !== "variable" && term.atom.kind !== "size"))
      keepForProver(facts, condition);
  } else {
    facts.record(condition, { min: 1 });
    facts.record(opposite(condition), { max: 0 });
    keepForProver(facts, condition);
  }
}

/** `start <= counter < end`. */
export function assumeRange(facts: Facts, counter: Expr, start: Sum, end: Sum): void {
  if (start.terms.length === 0 && end.terms.length === 0) {
    facts.record(counter, { min: start.constant, max: minus(end.constant, 1) });
    return;
  }
  assumeNonNegative(facts, difference(atomSum(counter), start));
  assumeNonNegative(facts, shifted(difference(end, atomSum(counter)), -1));
}

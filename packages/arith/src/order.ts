// The cheap way to show `sum >= 0`. Where constant bounds do not settle it, one term is replaced by a bound on it,
// taken from a fact or from the meaning of its atom, and the question is asked again. The search is cut off after a
// few steps, and starts only where there is such a bound: subscripts over constant ranges never get here.
import type { Expr } from "@residua/ir-core";
import { exprBounds, sumBounds } from "./bounds.js";
import { sumCongruence } from "./congruence.js";
import { type Facts, newest } from "./facts.js";
import { magnitude, negated } from "./integer.js";
import {
  atomSum,
  coefficientIn,
  combined,
  complement,
  difference,
  factorsOf,
  isOperation,
  monomial,
  product,
  type Sum,
  scaled,
  shifted,
  sumOf,
  type Term,
  tightened,
  without,
} from "./sum.js";

const DEEPEST = 4;
const MOST_STEPS = 32;
const FACTS_PER_ATOM = 6;

/** Sums that are at least zero, and that have `atom` as a term. */
function inequalitiesOn(facts: Facts, atom: Expr): Sum[] {
  const found = newest(facts.about(atom).inequalities, FACTS_PER_ATOM);
  if (atom.kind !== "binary") return found;
  const self = atomSum(atom);
  if (atom.op === "min") found.push(difference(sumOf(atom.a), self), difference(sumOf(atom.b), self));
  else if (atom.op === "max") found.push(difference(self, sumOf(atom.a)), difference(self, sumOf(atom.b)));
  else if (atom.op === "floorMod" && atom.b.kind !== "literal" && exprBounds(facts, atom.b).min > 0)
    found.push(shifted(difference(sumOf(atom.b), self), -1));
  else if (atom.op === "floorDiv" && atom.b.kind === "literal" && atom.b.value > 0) {
    const remainder = combined(sumOf(atom.a), self, negated(atom.b.value));
    found.push(remainder, shifted(complement(remainder), atom.b.value));
  } else if (atom.op === "mul") {
    const factors = factorsOf(atom);
    factors.forEach((factor, at) => {
      const others = monomial(factors.toSpliced(at, 1));
      if (sumBounds(facts, others).min < 0) return;
      const { min, max } = exprBounds(facts, factor);
      const limits = inequalitiesOn(facts, factor);
      if (min > 0) limits.push(shifted(sumOf(factor), negated(min)));
      if (max < Infinity) limits.push(shifted(scaled(sumOf(factor), -1), max));
      for (const limit of limits) found.push(product(limit, others));
    });
  }
  return found;
}

class Search {
  private steps = 0;

  constructor(private readonly facts: Facts) {}

  shows(sum: Sum, depth: number): boolean {
    const { min, max } = sumBounds(this.facts, sum);
    if (min >= 0) return true;
    if (max < 0 || depth === 0 || this.steps++ > MOST_STEPS) return false;
    const weakened: Sum[] = [];
    for (const term of sum.terms)
      for (const known of inequalitiesOn(this.facts, term.atom)) {
        const coefficient = coefficientIn(known, term.atom);
        if (coefficient === 0 || coefficient > 0 !== term.coefficient > 0) continue;
        // Scaled so that rounding is kept: `k * sum > -k` is enough.
        const scale = magnitude(coefficient);
        const slack = shifted(scaled(shifted(sum, 1), scale), -1);
        const rest = tightened(combined(slack, known, negated(magnitude(term.coefficient))));
        if (sumBounds(this.facts, rest).min >= 0) return true;
        weakened.push(rest);
      }
    if (sum.terms.some((term) => this.showsByCases(sum, term, depth - 1))) return true;
    return weakened.sort((a, b) => a.terms.length - b.terms.length).some((rest) => this.shows(rest, depth - 1));
  }

  private showsByCases(sum: Sum, term: Term, depth: number): boolean {
    const { atom, coefficient } = term;
    const holdsFor = (value: Expr) => this.shows(combined(without(sum, term), sumOf(value), coefficient), depth);
    if (atom.kind === "select") return holdsFor(atom.ifTrue) && holdsFor(atom.ifFalse);
    if (isOperation(atom, coefficient > 0 ? "min" : "max")) return holdsFor(atom.a) && holdsFor(atom.b);
    if (!isOperation(atom, "floorDiv") || atom.b.kind === "literal" || magnitude(coefficient) !== 1) return false;
    const divisor = sumOf(atom.b);
    if (!this.shows(shifted(divisor, -1), depth)) return false;
    const rest = without(sum, term);
    if (coefficient === 1) return this.shows(combined(sumOf(atom.a), product(rest, divisor)), depth);
    return this.shows(shifted(difference(product(shifted(rest, 1), divisor), sumOf(atom.a)), -1), depth);
  }
}

export const isNonNegative = (facts: Facts, sum: Sum): boolean => new Search(facts).shows(sum, DEEPEST);
export const isPositive = (facts: Facts, sum: Sum): boolean => isNonNegative(facts, shifted(sum, -1));
export const isAtMost = (facts: Facts, a: Sum, b: Sum): boolean => isNonNegative(facts, difference(b, a));

export function isNonZero(facts: Facts, sum: Sum): boolean {
  if (isPositive(facts, sum) || isNonNegative(facts, complement(sum))) return true;
  return sumCongruence(facts, sum).residue !== 0;
}

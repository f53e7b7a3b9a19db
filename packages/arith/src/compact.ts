// Writes a sum in few nodes, by taking common factors out of groups of its terms.
import { type Binary, binary, type Expr, int, mapChildren, nodeCount, unary } from "@residua/ir-core";
import { divides, gcd, type Integer, magnitude, negated, times } from "./integer.js";
import { comparedSum, isIndexComparison, opposite, writeEquation, writeInequality } from "./normal/comparison.js";
import { splitMultiples } from "./normal/division.js";
import {
  atomSum,
  combined,
  constantSum,
  content,
  factorsOf,
  isOperation,
  monomial,
  type Sum,
  scaled,
  shifted,
  sumOf,
  type Term,
  termOver,
  tightened,
  toExpr,
  without,
} from "./sum.js";

/** Every factor is tried up to this many terms; longer sums take the first that helps. */
const MOST_SEARCHED_TERMS = 4;
const MOST_FACTORED_TERMS = 16;

/** The first of the smallest. */
export function smallest(candidates: readonly Expr[]): Expr {
  const counts = candidates.map(nodeCount);
  return candidates[counts.indexOf(Math.min(...counts))]!;
}

function commonFactors(terms: readonly Term[]): Sum[] {
  const numbers = new Set<Integer>();
  const atoms: Expr[] = [];
  terms.forEach((term, i) => {
    for (const other of terms.slice(i + 1)) {
      numbers.add(gcd(term.coefficient, other.coefficient));
      for (const factor of factorsOf(term.atom)) {
        const shared = termOver(other, { atom: factor, coefficient: 1 });
        if (shared && !atoms.some((known) => known.hash === factor.hash)) atoms.push(factor);
      }
    }
  });
  numbers.delete(1);
  const ascending = [...numbers].sort((a, b) => (a < b ? -1 : 1));
  return [...atoms.map((atom) => monomial([atom])), ...ascending.map(constantSum)];
}

/** The terms in their usual order, with no factor taken out. */
function flat(sum: Sum): Expr {
  const written = toExpr(sum);
  const negative = sum.constant === 0 && sum.terms.length > 0 && sum.terms.every((term) => term.coefficient < 0);
  const unit = negative && sum.terms.find((term) => term.coefficient === -1);
  if (!unit) return written;
  const scaledTerm = sum.terms.find((term) => term.coefficient < -1);
  return scaledTerm ? written : unary("neg", toExpr(scaled(sum, -1)));
}

/** `sum` with the multiples of `factor` gathered into one product, added or subtracted. */
function gathered(sum: Sum, factor: Sum): Expr[] {
  const { whole, rest } = splitMultiples({ constant: 0, terms: sum.terms }, factor);
  if (rest.terms.length >= sum.terms.length) return [];
  const isNumber = factor.terms.length === 0;
  const sign = whole.terms.every((term) => term.coefficient < 0) ? -1 : 1;
  const group = factored(scaled(whole, sign));
  const term = isNumber
    ? atomSum(group, times(factor.constant, sign))
    : atomSum(binary("mul", group, toExpr(factor)), sign);
  const others = shifted(rest, sum.constant);
  const found = [flat(combined(term, others))];
  if (others.terms.length > 1) found.push(binary("add", toExpr(term), factored(others)));
  return found;
}

function factored(sum: Sum): Expr {
  const candidates = [flat(sum)];
  if (sum.terms.length < 2 || sum.terms.length > MOST_FACTORED_TERMS) return candidates[0]!;
  const factors = commonFactors(sum.terms);
  for (const factor of sum.terms.length > MOST_SEARCHED_TERMS ? factors.slice(0, 1) : factors)
    candidates.push(...gathered(sum, factor));
  return smallest(candidates);
}

/** Moves the constant back into a quotient whose dividend has a constant anyway. */
function withConstantInside(sum: Sum): Sum {
  if (sum.constant === 0) return sum;
  for (const term of sum.terms) {
    const { atom, coefficient } = term;
    if (!isOperation(atom, "floorDiv") || atom.b.kind !== "literal" || magnitude(coefficient) !== 1) continue;
    const dividend = sumOf(atom.a);
    if (dividend.constant === 0) continue;
    const moved = shifted(dividend, times(times(sum.constant, coefficient), atom.b.value));
    const others = { constant: 0, terms: without(sum, term).terms };
    return combined(others, atomSum(binary("floorDiv", toExpr(moved), atom.b), coefficient));
  }
  return sum;
}

const compactOperands = (atom: Expr): Expr => mapChildren(atom, compact);

/** With the terms on the sides that their signs suggest, or all on one side, where more of them share a factor. */
function compactComparison(e: Binary): Expr {
  const sum = comparedSum(e);
  const isOrder = e.op === "lt" || e.op === "le";
  if (sum.terms.length === 0 || !(isOrder || divides(content(sum), sum.constant))) return compactOperands(e);
  const balanced = isOrder ? writeInequality(tightened(sum)) : writeEquation(sum);
  const candidates = [compactOperands(e.op === "ne" ? opposite(balanced) : balanced)];
  if (sum.terms.length > 2) {
    const terms = compact(toExpr({ constant: 0, terms: sum.terms }));
    candidates.push(binary(isOrder ? "le" : e.op, int(negated(sum.constant)), terms));
  }
  return smallest(candidates);
}

/** The same value, with every sum in it written in few nodes. */
export function compact(e: Expr): Expr {
  if (isIndexComparison(e)) return compactComparison(e);
  if (e.type !== "index" || e.lanes > 1) return compactOperands(e);
  const { constant, terms } = withConstantInside(sumOf(e));
  return factored({
    constant,
    terms: terms.map(({ atom, coefficient }) => ({ atom: compactOperands(atom), coefficient })),
  });
}

// Quotients and remainders of sums. Multiples of the divisor leave the dividend; what remains is dropped if it lies
// between two multiples, or shortened if its low part cannot carry into the rest. A divisor of zero gives zero.
import { type BinaryOp, binary, type Expr } from "@residua/ir-core";
import { sumBounds } from "../bounds.js";
import { sumCongruence } from "../congruence.js";
import type { Facts } from "../facts.js";
import { divides, gcd, type Integer, isBounded, magnitude, modulo, negated, quotient } from "../integer.js";
import { isNonNegative, isPositive } from "../order.js";
import {
  atomSum,
  combined,
  constantSum,
  content,
  difference,
  divided,
  factorsOf,
  isOperation,
  isZero,
  monomial,
  product,
  type Sum,
  SumBuilder,
  scaled,
  shifted,
  soleAtom,
  sumOf,
  type Term,
  termOver,
  toExpr,
  without,
} from "../sum.js";
import { differsFromZero } from "./comparison.js";

/** A dividend as `divisor * whole + rest`. */
interface Split {
  readonly whole: Sum;
  readonly rest: Sum;
}

const ZERO = constantSum(0);
const isConstant = (sum: Sum): boolean => sum.terms.length === 0;
const operation = (op: BinaryOp, a: Sum, b: Sum): Sum => atomSum(binary(op, toExpr(a), toExpr(b)));
const degree = (term: Term): number => factorsOf(term.atom).length;

function splitByConstant(sum: Sum, divisor: Integer, reduceCoefficients: boolean): Split {
  const whole: Term[] = [];
  const rest: Term[] = [];
  for (const term of sum.terms) {
    const low = modulo(term.coefficient, divisor);
    const high = low === 0 || reduceCoefficients ? quotient(term.coefficient, divisor) : 0;
    if (high !== 0) whole.push({ atom: term.atom, coefficient: high });
    if (low !== 0) rest.push(high === 0 ? term : { atom: term.atom, coefficient: low });
  }
  return {
    whole: { constant: quotient(sum.constant, divisor), terms: whole },
    rest: { constant: modulo(sum.constant, divisor), terms: rest },
  };
}

/** Long division by the divisor's term of highest degree. */
export function splitMultiples(sum: Sum, divisor: Sum): Split {
  if (isConstant(divisor)) return splitByConstant(sum, divisor.constant, false);
  const leading = divisor.terms.reduce((best, term) => (degree(term) > degree(best) ? term : best));
  const whole = new SumBuilder();
  let rest = sum;
  for (const { atom } of sum.terms.toSorted((a, b) => degree(b) - degree(a))) {
    const term = rest.terms.find((other) => other.atom === atom) ?? rest.terms.find((t) => t.atom.hash === atom.hash);
    const part = term && termOver(term, leading);
    if (!part) continue;
    whole.add(part);
    rest = difference(rest, product(part, divisor));
  }
  return rest.terms.length <= sum.terms.length ? { whole, rest } : { whole: ZERO, rest: sum };
}

/** The same split with `0 <= rest < divisor`, where the facts allow one. */
function settled(facts: Facts, { whole, rest }: Split, divisor: Sum): Split | undefined {
  const moved = (by: Integer) => ({ whole: shifted(whole, by), rest: combined(rest, divisor, negated(by)) });
  if (isConstant(divisor)) {
    const { min, max } = sumBounds(facts, rest);
    const block = quotient(min, divisor.constant);
    if (isBounded(block) && block === quotient(max, divisor.constant)) return moved(block);
    // Only a fact that ties several terms together can do better than their bounds.
    if (!rest.terms.some((term) => facts.about(term.atom).inequalities)) return undefined;
  }
  return [0, -1]
    .map(moved)
    .find((split) => isNonNegative(facts, split.rest) && isPositive(facts, difference(divisor, split.rest)));
}

function exactSplit(facts: Facts, split: Split, divisor: Sum): Split | undefined {
  const found = settled(facts, split, divisor);
  if (found || !isConstant(divisor)) return found;
  if (!split.rest.terms.some((term) => term.coefficient > divisor.constant)) return undefined;
  const { whole, rest } = splitByConstant(split.rest, divisor.constant, true);
  return settled(facts, { whole: combined(whole, split.whole), rest }, divisor);
}

/** Proper factors that the divisor shares with terms of `sum`, the likeliest first. */
function sharedFactors(sum: Sum, divisor: Sum): Sum[] {
  const found: Sum[] = [];
  const scale = gcd(content(divisor), divisor.constant);
  let common = scale;
  for (const term of sum.terms.toSorted((a, b) => (magnitude(a.coefficient) > magnitude(b.coefficient) ? -1 : 1))) {
    const next = gcd(common, term.coefficient);
    if (next === 1) break;
    if (next !== common || (found.length === 0 && !isConstant(divisor))) found.push(constantSum(next));
    common = next;
  }
  const [term, other] = divisor.terms;
  if (term && !other && divisor.constant === 0 && (degree(term) > 1 || term.coefficient > 1))
    for (const factor of factorsOf(term.atom)) found.push(monomial([factor]));
  return found;
}

/** `sum` as `factor * whole + rest` with `0 <= rest < factor`, and the divisor as `factor * cofactor`. */
function splitAtFactor(facts: Facts, sum: Sum, divisor: Sum): (Split & { factor: Sum; cofactor: Sum }) | undefined {
  for (const factor of sharedFactors(sum, divisor)) {
    const cofactor = splitMultiples(divisor, factor).whole;
    const split = splitMultiples(sum, factor);
    if (isZero(split.whole)) continue;
    const exact = isZero(split.rest) && differsFromZero(facts, factor);
    const found = exact ? split : isNonNegative(facts, cofactor) && settled(facts, split, factor);
    if (found) return { ...found, factor, cofactor };
  }
  return undefined;
}

/** The quotient of a dividend that holds no multiples of the divisor. */
function reducedQuotient(facts: Facts, sum: Sum, divisor: Sum): Sum {
  const shorter = splitAtFactor(facts, sum, divisor);
  if (shorter) return floorQuotient(facts, shorter.whole, shorter.cofactor);
  const inner = sum.terms.find((term) => term.coefficient === 1 && isOperation(term.atom, "floorDiv"));
  if (inner && isOperation(inner.atom, "floorDiv") && isNonNegative(facts, divisor)) {
    const first = sumOf(inner.atom.b);
    const others = without(sum, inner);
    if (isZero(others) || isPositive(facts, first))
      return floorQuotient(facts, combined(sumOf(inner.atom.a), product(others, first)), product(first, divisor));
  }
  const sole = soleAtom(sum);
  if (sole && isOperation(sole, "floorMod") && isPositive(facts, divisor)) {
    const { whole, rest } = splitMultiples(sumOf(sole.b), divisor);
    if (isZero(rest) && isPositive(facts, whole))
      return floorRemainder(facts, floorQuotient(facts, sumOf(sole.a), divisor), whole);
  }
  return operation("floorDiv", sum, divisor);
}

export function floorQuotient(facts: Facts, sum: Sum, divisor: Sum): Sum {
  if (isZero(divisor) || isZero(sum)) return ZERO;
  if (isConstant(divisor) && divisor.constant < 0) return floorQuotient(facts, scaled(sum, -1), scaled(divisor, -1));
  const split = splitMultiples(sum, divisor);
  const exact = exactSplit(facts, split, divisor);
  if (exact) return exact.whole;
  if (isZero(split.whole) || !differsFromZero(facts, divisor)) return reducedQuotient(facts, sum, divisor);
  return isZero(split.rest) ? split.whole : combined(split.whole, reducedQuotient(facts, split.rest, divisor));
}

/** `sum` with a remainder replaced by its dividend, where the two differ by a multiple of `divisor`. */
function withoutInnerRemainder(facts: Facts, sum: Sum, divisor: Sum): Sum | undefined {
  for (const term of sum.terms) {
    const atom: Expr = term.atom;
    if (!isOperation(atom, "floorMod") && !isOperation(atom, "mod")) continue;
    const modulus = sumOf(atom.b);
    if (isZero(splitMultiples(scaled(modulus, term.coefficient), divisor).rest) && differsFromZero(facts, modulus))
      return combined(without(sum, term), sumOf(atom.a), term.coefficient);
  }
  return undefined;
}

export function floorRemainder(facts: Facts, sum: Sum, divisor: Sum): Sum {
  if (isZero(divisor)) return ZERO;
  if (isConstant(divisor) && divisor.constant < 0)
    return scaled(floorRemainder(facts, scaled(sum, -1), scaled(divisor, -1)), -1);
  const split = splitMultiples(sum, divisor);
  const { rest } = split;
  if (isZero(rest)) return ZERO;
  const exact = exactSplit(facts, split, divisor);
  if (exact) return exact.rest;
  if (isConstant(divisor)) {
    const { modulus, residue } = sumCongruence(facts, rest);
    if (divides(divisor.constant, modulus)) return constantSum(modulo(residue, divisor.constant));
  }
  const opened = withoutInnerRemainder(facts, rest, divisor);
  if (opened) return floorRemainder(facts, opened, divisor);
  const shorter = splitAtFactor(facts, rest, divisor);
  if (!shorter || !(isZero(shorter.rest) || differsFromZero(facts, shorter.cofactor)))
    return operation("floorMod", rest, divisor);
  return combined(product(floorRemainder(facts, shorter.whole, shorter.cofactor), shorter.factor), shorter.rest);
}

/** `div` or `mod`, which are the floored operations wherever the signs agree or the division is exact. */
export function truncated(facts: Facts, op: "div" | "mod", sum: Sum, divisor: Sum): Sum {
  const floored = op === "div" ? floorQuotient : floorRemainder;
  if (isZero(divisor)) return ZERO;
  if (isConstant(divisor) && divisor.constant < 0)
    return scaled(truncated(facts, op, sum, scaled(divisor, -1)), op === "div" ? -1 : 1);
  if (isZero(splitMultiples(sum, divisor).rest)) return floored(facts, sum, divisor);
  if (isNonNegative(facts, divisor)) {
    if (isNonNegative(facts, sum)) return floored(facts, sum, divisor);
    if (isNonNegative(facts, scaled(sum, -1))) return scaled(floored(facts, scaled(sum, -1), divisor), -1);
    if (isPositive(facts, difference(divisor, sum)) && isPositive(facts, combined(divisor, sum)))
      return op === "div" ? ZERO : sum;
  }
  const common = gcd(gcd(content(sum), sum.constant), gcd(content(divisor), divisor.constant));
  if (common > 1)
    return scaled(truncated(facts, op, divided(sum, common), divided(divisor, common)), op === "div" ? 1 : common);
  const sole = soleAtom(sum);
  if (op === "div" && sole && isOperation(sole, "div"))
    return truncated(facts, op, sumOf(sole.a), product(sumOf(sole.b), divisor));
  if (op === "mod" && sole && isOperation(sole, "mod")) {
    const opened = withoutInnerRemainder(facts, sum, divisor);
    if (opened) return truncated(facts, op, opened, divisor);
  }
  return operation(op, sum, divisor);
}

// Puts digits back together. Each quotient or remainder in a sum brings the identity `d * (a / d) + a % d - a = 0`;
// a multiple of it is subtracted wherever that leaves fewer divisions.
import { type Binary, type Expr, forEachPart, isDivisionOp } from "@residua/ir-core";
import type { Facts } from "../facts.js";
import { isPositive } from "../order.js";
import {
  atomSum,
  combined,
  difference,
  factorsOf,
  isOperation,
  isZero,
  monomial,
  product,
  type Sum,
  sumOf,
  type Term,
  without,
} from "../sum.js";
import { differsFromZero } from "./comparison.js";
import { floorQuotient, floorRemainder, splitMultiples, truncated } from "./division.js";

const MOST_DIVISIONS = 12;

export const isDivision = (e: Expr): e is Binary & { readonly op: "floorDiv" | "floorMod" | "div" | "mod" } =>
  e.kind === "binary" && isDivisionOp(e.op);

function countDivisions(sum: Sum): number {
  let count = 0;
  for (const term of sum.terms)
    forEachPart(term.atom, (part) => {
      if (isDivision(part)) count++;
    });
  return count;
}

/** A term as `weight * division`. */
interface Digit {
  readonly term: Term;
  readonly division: Binary;
  readonly weight: Sum;
}

function digitOf(term: Term): Digit[] {
  const factors = factorsOf(term.atom);
  const division = factors.find(isDivision);
  if (!division) return [];
  return [{ term, division, weight: monomial(factors.toSpliced(factors.indexOf(division), 1), term.coefficient) }];
}

/** Other ways to write `sum`, which use the identity that `digit` brings. */
function* alternatives(facts: Facts, sum: Sum, digit: Digit, digits: readonly Digit[]): Generator<Sum> {
  const { term, division, weight } = digit;
  const dividend = sumOf(division.a);
  const divisor = sumOf(division.b);
  if (!differsFromZero(facts, divisor)) return;
  if (division.op === "floorDiv" || division.op === "div") {
    const { whole, rest } = splitMultiples(weight, divisor);
    if (!isZero(rest)) return;
    const remainder =
      division.op === "div" ? truncated(facts, "mod", dividend, divisor) : floorRemainder(facts, dividend, divisor);
    yield combined(without(sum, term), product(whole, difference(dividend, remainder)));
    return;
  }
  const high =
    division.op === "mod" ? truncated(facts, "div", dividend, divisor) : floorQuotient(facts, dividend, divisor);
  const remainder = difference(dividend, product(high, divisor));
  yield combined(without(sum, term), product(weight, remainder));
  if (division.op === "mod" || !isPositive(facts, divisor)) return;
  // With the next digit up: d * (b % e) + a % d is (d * b + a % d) % (d * e).
  for (const next of digits) {
    if (!isOperation(next.division, "floorMod") || !isZero(difference(next.weight, product(weight, divisor)))) continue;
    if (next === digit || !isPositive(facts, sumOf(next.division.b))) continue;
    const joined = recombined(facts, combined(product(sumOf(next.division.a), divisor), atomSum(division)));
    const both = floorRemainder(facts, joined, product(divisor, sumOf(next.division.b)));
    yield combined(without(without(sum, term), next.term), product(weight, both));
  }
}

export function recombined(facts: Facts, sum: Sum): Sum {
  let compound = 0;
  for (let i = 0; i < sum.terms.length; i++) if (sum.terms[i]!.atom.kind === "binary") compound++;
  if (compound < 2) return sum;
  const digits = sum.terms.flatMap(digitOf);
  if (digits.length < 2 || digits.length > MOST_DIVISIONS) return sum;
  const before = countDivisions(sum);
  for (const digit of digits)
    for (const other of alternatives(facts, sum, digit, digits))
      if (countDivisions(other) < before) return recombined(facts, other);
  return sum;
}

// Constant bounds by interval arithmetic: one visit to each node, and one look-up for each atom.
import { type Binary, byteWidth, type Expr, exprEquals, isInteger, isSigned, type ScalarType } from "@residua/ir-core";
import type { Bounds, Facts } from "./facts.js";
import {
  greater,
  type Integer,
  integer,
  isBounded,
  lesser,
  magnitude,
  minus,
  negated,
  plus,
  quotient,
  times,
  truncatedQuotient,
} from "./integer.js";
import { factorsOf, type Sum, sumOf } from "./sum.js";

const UNBOUNDED: Bounds = { min: -Infinity, max: Infinity };
const ZERO: Bounds = { min: 0, max: 0 };

const hull = (a: Bounds, b: Bounds): Bounds => ({ min: lesser(a.min, b.min), max: greater(a.max, b.max) });
const mirrored = (a: Bounds): Bounds => ({ min: negated(a.max), max: negated(a.min) });
export const isWithin = (inner: Bounds, outer: Bounds): boolean => inner.min >= outer.min && inner.max <= outer.max;

/** For an operation that is monotone in each operand. */
function corners(a: Bounds, b: Bounds, operation: (x: Integer, y: Integer) => Integer): Bounds {
  const values = [operation(a.min, b.min), operation(a.min, b.max), operation(a.max, b.min), operation(a.max, b.max)];
  return { min: values.reduce(lesser), max: values.reduce(greater) };
}

export function rangeOfType(type: ScalarType): Bounds {
  if (type === "bool") return { min: 0, max: 1 };
  if (type === "index" || !isInteger(type)) return UNBOUNDED;
  const count = 1n << BigInt(8 * byteWidth(type));
  const least = isSigned(type) ? -count / 2n : 0n;
  return { min: integer(least), max: integer(least + count - 1n) };
}

/** Joins what positive, negative and zero divisors give. Negating both operands leaves a quotient as it is. */
function overDivisors(a: Bounds, b: Bounds, positive: (a: Bounds, b: Bounds) => Bounds, isRemainder: boolean): Bounds {
  const parts: Bounds[] = b.min <= 0 && b.max >= 0 ? [ZERO] : [];
  if (b.max > 0) parts.push(positive(a, { min: greater(b.min, 1), max: b.max }));
  if (b.min < 0) {
    const flipped = positive(mirrored(a), { min: greater(negated(b.max), 1), max: negated(b.min) });
    parts.push(isRemainder ? mirrored(flipped) : flipped);
  }
  return parts.reduce(hull);
}

function flooredRemainders(a: Bounds, b: Bounds): Bounds {
  if (b.min === b.max && isBounded(a.min) && quotient(a.min, b.min) === quotient(a.max, b.min)) {
    const removed = times(quotient(a.min, b.min), b.min);
    return { min: minus(a.min, removed), max: minus(a.max, removed) };
  }
  return { min: 0, max: lesser(minus(b.max, 1), a.min >= 0 ? a.max : Infinity) };
}

function truncatedRemainders(a: Bounds, b: Bounds): Bounds {
  const largest = minus(b.max, 1);
  return { min: greater(lesser(a.min, 0), negated(largest)), max: lesser(greater(a.max, 0), largest) };
}

const magnitudes = (a: Bounds): Bounds => ({
  min: greater(0, greater(a.min, negated(a.max))),
  max: greater(magnitude(a.min), magnitude(a.max)),
});

/** A factor that comes twice is a square, which is not negative. */
function productBounds(facts: Facts, factors: readonly Expr[]): Bounds {
  let total: Bounds = { min: 1, max: 1 };
  for (let i = 0; i < factors.length; i++) {
    let factor = exprBounds(facts, factors[i]!);
    if (i + 1 < factors.length && exprEquals(factors[i]!, factors[i + 1]!)) {
      factor = corners(magnitudes(factor), magnitudes(factor), times);
      i++;
    }
    total = corners(total, factor, times);
  }
  return total;
}

/** As if nothing wrapped. */
function binaryBounds(facts: Facts, e: Binary): Bounds {
  if (e.op === "mul" && e.type === "index") return productBounds(facts, factorsOf(e));
  const a = exprBounds(facts, e.a);
  const b = exprBounds(facts, e.b);
  // Contradictory facts leave an empty range, where any answer is right.
  if (a.min > a.max || b.min > b.max) return UNBOUNDED;
  switch (e.op) {
    case "add":
      return corners(a, b, plus);
    case "sub":
      return corners(a, b, minus);
    case "mul":
      return corners(a, b, times);
    case "min":
      return corners(a, b, lesser);
    case "max":
      return corners(a, b, greater);
    case "floorDiv":
      return overDivisors(a, b, (x, y) => corners(x, y, quotient), false);
    case "div":
      return overDivisors(a, b, (x, y) => corners(x, y, truncatedQuotient), false);
    case "floorMod":
      return overDivisors(a, b, flooredRemainders, true);
    case "mod":
      return overDivisors(a, b, truncatedRemainders, true);
    case "and":
      if (a.min < 0 && b.min < 0) return UNBOUNDED;
      return { min: 0, max: lesser(a.min < 0 ? Infinity : a.max, b.min < 0 ? Infinity : b.max) };
    case "shr":
      return hull(a, ZERO);
    default:
      return UNBOUNDED;
  }
}

function structuralBounds(facts: Facts, e: Expr): Bounds {
  if (!isInteger(e.type)) return UNBOUNDED;
  switch (e.kind) {
    case "literal":
      return { min: integer(BigInt(e.value)), max: integer(BigInt(e.value)) };
    case "size":
      return { min: 0, max: Infinity };
    case "binary":
      return binaryBounds(facts, e);
    case "unary":
      return e.op === "abs" ? magnitudes(exprBounds(facts, e.a)) : UNBOUNDED;
    case "select":
      return hull(exprBounds(facts, e.ifTrue), exprBounds(facts, e.ifFalse));
    case "cast":
      return exprBounds(facts, e.a);
    default:
      return UNBOUNDED;
  }
}

export function atomBounds(facts: Facts, atom: Expr): Bounds {
  if (atom.kind === "variable" && atom.type === "index") return facts.about(atom);
  let bounds = facts.memo.bounds.get(atom);
  if (bounds) return bounds;
  const known = facts.about(atom);
  const exact = structuralBounds(facts, atom);
  const range = rangeOfType(atom.type);
  const held = isWithin(exact, range) ? exact : range;
  bounds = { min: greater(held.min, known.min), max: lesser(held.max, known.max) };
  facts.memo.bounds.set(atom, bounds);
  return bounds;
}

export function sumBounds(facts: Facts, sum: Sum): Bounds {
  let min = sum.constant;
  let max = sum.constant;
  for (let i = 0; i < sum.terms.length; i++) {
    const { atom, coefficient } = sum.terms[i]!;
    const bounds = atomBounds(facts, atom);
    min = plus(min, times(coefficient, coefficient > 0 ? bounds.min : bounds.max));
    max = plus(max, times(coefficient, coefficient > 0 ? bounds.max : bounds.min));
  }
  return { min, max };
}

export function exprBounds(facts: Facts, e: Expr): Bounds {
  return e.type === "index" ? sumBounds(facts, sumOf(e)) : atomBounds(facts, e);
}

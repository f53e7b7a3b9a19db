import { type Binary, type Expr, ExprMap } from "@residua/ir-core";
import { atomBounds, exprBounds } from "./bounds.js";
import type { Congruence, Facts } from "./facts.js";
import { divides, gcd, type Integer, inverseModulo, minus, modulo, plus, quotient, times } from "./integer.js";
import { combined, factorsOf, isOperation, type Sum, sumOf, without } from "./sum.js";

const ANY_INTEGER: Congruence = { modulus: 1, residue: 0 };
const MOST_GRID_POINTS = 64;
/** Each costs a pass over the sum. */
const MOST_REMAINDERS = 8;

export const congruent = (modulus: Integer, residue: Integer): Congruence => ({
  modulus,
  residue: modulus === 0 ? residue : modulo(residue, modulus),
});

const either = (a: Congruence, b: Congruence): Congruence =>
  congruent(gcd(gcd(a.modulus, b.modulus), minus(a.residue, b.residue)), a.residue);

/** The Chinese remainder theorem. */
export function both(a: Congruence, b: Congruence): Congruence {
  if (a.modulus === 0 || b.modulus === 1) return a;
  if (b.modulus === 0 || a.modulus === 1) return b;
  const common = gcd(a.modulus, b.modulus);
  const steps = times(quotient(minus(b.residue, a.residue), common), inverseModulo(a.modulus, b.modulus));
  return congruent(times(quotient(a.modulus, common), b.modulus), plus(a.residue, times(a.modulus, steps)));
}

function structuralCongruence(facts: Facts, e: Expr): Congruence {
  const of = (part: Expr) => sumCongruence(facts, sumOf(part));
  if (e.kind === "select") return either(of(e.ifTrue), of(e.ifFalse));
  if (e.kind !== "binary") return ANY_INTEGER;
  const a = of(e.a);
  const b = of(e.b);
  switch (e.op) {
    case "min":
    case "max":
      return either(a, b);
    case "mul": {
      const cross = gcd(times(a.modulus, b.residue), times(a.residue, b.modulus));
      return congruent(gcd(times(a.modulus, b.modulus), cross), times(a.residue, b.residue));
    }
    case "div":
    case "floorDiv": {
      if (b.modulus !== 0 || b.residue <= 0 || !divides(b.residue, a.modulus)) return ANY_INTEGER;
      const floors = e.op === "floorDiv" || divides(b.residue, a.residue) || exprBounds(facts, e.a).min >= 0;
      return floors ? congruent(quotient(a.modulus, b.residue), quotient(a.residue, b.residue)) : ANY_INTEGER;
    }
    case "mod":
    case "floorMod": {
      const remainder = congruent(gcd(a.modulus, gcd(b.modulus, b.residue)), a.residue);
      if (b.modulus === 0 && b.residue > 0 && remainder.modulus === b.residue) {
        const floors = e.op === "floorMod" || remainder.residue === 0 || exprBounds(facts, e.a).min >= 0;
        if (floors) return congruent(0, remainder.residue);
      }
      const divisor = exprBounds(facts, e.b);
      const mayBeZero = b.residue === 0 && divisor.min <= 0 && divisor.max >= 0;
      return mayBeZero ? either(remainder, congruent(0, 0)) : remainder;
    }
    default:
      return ANY_INTEGER;
  }
}

function termwiseCongruence(facts: Facts, sum: Sum): Congruence {
  let modulus: Integer = 0;
  let residue = sum.constant;
  for (const { atom, coefficient } of sum.terms) {
    const { min, max } = atomBounds(facts, atom);
    const known = facts.about(atom).congruence ?? ANY_INTEGER;
    const part = min === max ? congruent(0, min) : both(structuralCongruence(facts, atom), known);
    modulus = gcd(modulus, times(coefficient, part.modulus));
    if (modulus === 1) return ANY_INTEGER;
    residue = plus(residue, times(coefficient, part.residue));
  }
  return congruent(modulus, residue);
}

/**
 * Powers repeat in ways that no single term shows: `x * x + x` is even. Every value of a polynomial is an integer
 * combination of its values where each factor runs from 0 to its degree, so what those have in common holds everywhere.
 */
function polynomialCongruence({ constant, terms }: Sum): Congruence {
  if (!terms.some(({ atom }) => isOperation(atom, "mul"))) return ANY_INTEGER;
  const [places, degrees] = [new ExprMap<number>(), [] as number[]];
  const monomials = terms.map(({ atom }) =>
    factorsOf(atom).map((factor) => {
      if (places.get(factor) === undefined) places.set(factor, degrees.push(1) - 1);
      return places.get(factor)!;
    }),
  );
  for (const factors of monomials)
    for (const place of factors) degrees[place] = Math.max(degrees[place]!, factors.filter((p) => p === place).length);
  const size = degrees.reduce((count, degree) => count * (degree + 1), 1);
  if (size > MOST_GRID_POINTS || degrees.every((degree) => degree === 1)) return ANY_INTEGER;
  const grid = degrees.reduce<Integer[][]>(
    (points, degree) => points.flatMap((point) => Array.from({ length: degree + 1 }, (_, value) => [...point, value])),
    [[]],
  );
  const valueAt = (point: readonly Integer[]) =>
    monomials
      .map((factors, i) => factors.map((place) => point[place]!).reduce(times, terms[i]!.coefficient))
      .reduce(plus, constant);
  return grid.map((point) => congruent(0, valueAt(point))).reduce(either);
}

const isRemainder = (e: Expr) => isOperation(e, "floorMod") || isOperation(e, "mod");

/** A remainder differs from its dividend by a multiple of the divisor, and the dividend may cancel other terms. */
function congruenceWithoutRemainder(facts: Facts, sum: Sum): Congruence {
  let known = ANY_INTEGER;
  if (sum.terms.length < 2) return known;
  for (const term of sum.terms.filter(({ atom }) => isRemainder(atom)).slice(0, MOST_REMAINDERS)) {
    const [atom, coefficient] = [term.atom as Binary, term.coefficient];
    const divisor = sumOf(atom.b);
    if (divisor.terms.length > 0 || divisor.constant <= 0) continue;
    const { modulus, residue } = termwiseCongruence(facts, combined(without(sum, term), sumOf(atom.a), coefficient));
    known = both(known, congruent(gcd(modulus, times(coefficient, divisor.constant)), residue));
  }
  return known;
}

export const sumCongruence = (facts: Facts, sum: Sum): Congruence =>
  both(both(termwiseCongruence(facts, sum), polynomialCongruence(sum)), congruenceWithoutRemainder(facts, sum));

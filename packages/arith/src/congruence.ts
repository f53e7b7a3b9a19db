import type { Expr } from "@residua/ir-core";
import { atomBounds, exprBounds } from "./bounds.js";
import type { Congruence, Facts } from "./facts.js";
import { divides, gcd, type Integer, inverseModulo, minus, modulo, plus, quotient, times } from "./integer.js";
import { type Sum, sumOf } from "./sum.js";

const ANY_INTEGER: Congruence = { modulus: 1, residue: 0 };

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

export function sumCongruence(facts: Facts, sum: Sum): Congruence {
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

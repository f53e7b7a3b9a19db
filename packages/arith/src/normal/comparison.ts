import { type Binary, binary, type Expr, FALSE, int, isInteger, not, TRUE } from "@residua/ir-core";
import type { Facts } from "../facts.js";
import { divides, negated, plus } from "../integer.js";
import { isNonNegative, isNonZero } from "../order.js";
import {
  combined,
  compareAtoms,
  complement,
  content,
  difference,
  divided,
  isOperation,
  type Sum,
  scaled,
  shifted,
  sumOf,
  tightened,
  toExpr,
} from "../sum.js";

export const isIndexComparison = (e: Expr): e is Binary & { readonly op: "eq" | "ne" | "lt" | "le" } =>
  e.kind === "binary" && e.type === "bool" && e.a.type === "index" && e.lanes === 1;

/** What the comparison says is at least zero, zero, or not zero. */
export function comparedSum(e: Binary, linear: (side: Expr) => Sum = sumOf): Sum {
  const gap = difference(linear(e.b), linear(e.a));
  return e.op === "lt" ? shifted(gap, -1) : gap;
}

/** The terms of one sign, made positive. */
const side = (sum: Sum, sign: 1 | -1): Sum =>
  scaled({ constant: 0, terms: sum.terms.filter((term) => term.coefficient > 0 === sign > 0) }, sign);

/** `sum >= 0`, with no subtraction. */
export function writeInequality(sum: Sum): Expr {
  const low = side(sum, -1);
  const high = side(sum, 1);
  if (low.terms.length === 0) return binary("le", int(negated(sum.constant)), toExpr(high));
  if (high.terms.length === 0) return binary("lt", toExpr(low), int(plus(sum.constant, 1)));
  if (sum.constant >= 0) return binary("le", toExpr(low), toExpr(shifted(high, sum.constant)));
  return binary("lt", toExpr(shifted(low, negated(plus(sum.constant, 1)))), toExpr(high));
}

/** `sum == 0`, written the same way for every multiple of `sum`, which has terms and an integer solution. */
export function writeEquation(sum: Sum): Expr {
  const first = sum.terms.reduce((best, term) => (compareAtoms(term.atom, best.atom) < 0 ? term : best));
  const reduced = divided(first.coefficient < 0 ? scaled(sum, -1) : sum, content(sum));
  return binary("eq", toExpr(side(reduced, 1)), toExpr(shifted(side(reduced, -1), negated(reduced.constant))));
}

/** The opposite of a condition, with the negation moved inwards where that is exact and costs nothing. */
export function opposite(e: Expr): Expr {
  if (e.kind === "unary" && e.op === "not") return e.a;
  if (e.kind !== "binary") return not(e);
  if (e.op === "eq" || e.op === "ne") return binary(e.op === "eq" ? "ne" : "eq", e.a, e.b);
  // With NaN, `!(a < b)` is not `b <= a`.
  if ((e.op === "lt" || e.op === "le") && isInteger(e.a.type)) return binary(e.op === "lt" ? "le" : "lt", e.b, e.a);
  if (e.op === "and" || e.op === "or") return binary(e.op === "and" ? "or" : "and", opposite(e.a), opposite(e.b));
  return not(e);
}

export function differsFromZero(facts: Facts, sum: Sum): boolean {
  if (sum.terms.length === 0) return sum.constant !== 0;
  if (!divides(content(sum), sum.constant)) return true;
  return facts.about(writeEquation(sum)).max === 0 || isNonZero(facts, sum);
}

/** The normal form of `sum >= 0`. */
export function atLeastZero(facts: Facts, unreduced: Sum): Expr {
  const sum = tightened(unreduced);
  if (isNonNegative(facts, sum)) return TRUE;
  if (isNonNegative(facts, complement(sum))) return FALSE;
  const { atom, coefficient } = sum.terms[0]!;
  if (sum.terms.length > 1 || !isOperation(atom, "floorDiv") || atom.b.kind !== "literal" || atom.b.value <= 0)
    return writeInequality(sum);
  const limit = scaled({ constant: coefficient > 0 ? sum.constant : plus(sum.constant, 1), terms: [] }, atom.b.value);
  return atLeastZero(facts, combined(shifted(limit, coefficient > 0 ? 0 : -1), sumOf(atom.a), coefficient));
}

/** The normal form of `sum == 0`. */
export function equalsZero(facts: Facts, sum: Sum): Expr {
  if (differsFromZero(facts, sum)) return FALSE;
  return isNonNegative(facts, sum) && isNonNegative(facts, scaled(sum, -1)) ? TRUE : writeEquation(sum);
}

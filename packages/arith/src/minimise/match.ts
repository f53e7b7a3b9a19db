// Matches a pattern against an expression up to the laws of sums, products and comparisons. The parts of a sum or a
// product in the pattern take their share from left to right, and the last takes whatever is left.
import { type Binary, binary, chainOf, type Expr, exprEquals, type Variable } from "@residua/ir-core";
import { divides, gcd, negated } from "../integer.js";
import { comparedSum, isIndexComparison, opposite } from "../normal/comparison.js";
import { splitMultiples } from "../normal/division.js";
import {
  atomSum,
  constantSum,
  content,
  difference,
  factorsOf,
  isZero,
  type Sum,
  scaled,
  soleAtom,
  sumOf,
  toExpr,
} from "../sum.js";

export type Bindings = ReadonlyMap<Variable, Expr>;

/** A name takes any subset of a sum up to this many pieces; of a longer one, one piece or all. */
const MOST_COMBINED = 3;

const standsForLiteral = ({ name }: Variable): boolean => name === "c" || name === "k";

function piecesOf({ constant, terms }: Sum): Sum[] {
  const pieces = terms.map((term) => ({ constant: 0, terms: [term] }) as Sum);
  return constant === 0 ? pieces : [...pieces, constantSum(constant)];
}

function subsetsOf(sum: Sum): Sum[] {
  const pieces = piecesOf(sum);
  if (pieces.length > MOST_COMBINED) return [constantSum(0), ...pieces, sum];
  return pieces.reduce((subsets, piece) => subsets.flatMap((subset) => [subset, difference(subset, piece)]), [sum]);
}

function over(sum: Sum, divisor: Sum): Sum | undefined {
  if (isZero(divisor) || (divisor.terms.length === 0 && !divides(divisor.constant, sum.constant))) return undefined;
  const { whole, rest } = splitMultiples(sum, divisor);
  return isZero(rest) ? whole : undefined;
}

function likelyFactors(sum: Sum): Sum[] {
  const common = gcd(content(sum), sum.constant);
  const atoms = sum.terms.length === 0 ? [] : factorsOf(sum.terms[0]!.atom);
  return [constantSum(common), constantSum(negated(common)), ...atoms.map((atom) => atomSum(atom))];
}

function* matchParts(op: "add" | "mul", parts: readonly Expr[], sum: Sum, known: Bindings): Generator<Bindings> {
  const [first, ...others] = parts as [Expr, ...Expr[]];
  if (others.length === 0) return yield* matchSum(first, sum, known);
  const bound = first.kind === "variable" ? known.get(first) : undefined;
  const isOpen =
    first.kind === "variable" || (first.kind === "binary" && first.a.kind === "variable" && first.op === "mul");
  const shares = bound ? [sumOf(bound)] : op === "mul" ? likelyFactors(sum) : isOpen ? subsetsOf(sum) : piecesOf(sum);
  for (const share of shares)
    for (const next of matchSum(first, share, known)) {
      const rest = op === "add" ? difference(sum, share) : over(sum, share);
      if (rest) yield* matchParts(op, others, rest, next);
    }
}

function* matchSum(pattern: Expr, sum: Sum, known: Bindings): Generator<Bindings> {
  if (pattern.kind === "variable") {
    const bound = known.get(pattern);
    if (bound && isZero(difference(sumOf(bound), sum))) yield known;
    if (!bound && (sum.terms.length === 0 || !standsForLiteral(pattern)))
      yield new Map(known).set(pattern, toExpr(sum));
  } else if (pattern.kind === "binary" && (pattern.op === "add" || pattern.op === "mul")) {
    yield* matchParts(pattern.op, chainOf(pattern, pattern.op), sum, known);
  } else {
    const atom = soleAtom(sum);
    if (atom) yield* matchNode(pattern, atom, known);
  }
}

function* matchAll(patterns: readonly Expr[], parts: readonly Expr[], known: Bindings): Generator<Bindings> {
  if (patterns.length === 0) return yield known;
  for (const next of match(patterns[0]!, parts[0]!, known)) yield* matchAll(patterns.slice(1), parts.slice(1), next);
}

/** Patterns write a comparison as `0 <= x`, `x == 0` or `x != 0`. */
function* matchComparison(pattern: Binary, e: Binary, known: Bindings): Generator<Bindings> {
  const sum = comparedSum(e);
  if (pattern.op === "le" && (e.op === "le" || e.op === "lt")) yield* matchSum(pattern.b, sum, known);
  else if (pattern.op === e.op) for (const sign of [1, -1]) yield* matchSum(pattern.a, scaled(sum, sign), known);
}

function* matchNode(pattern: Expr, e: Expr, known: Bindings): Generator<Bindings> {
  if (pattern.kind === "select" && e.kind === "select") {
    const parts = [pattern.condition, pattern.ifTrue, pattern.ifFalse];
    yield* matchAll(parts, [e.condition, e.ifTrue, e.ifFalse], known);
    yield* matchAll(parts, [opposite(e.condition), e.ifFalse, e.ifTrue], known);
  } else if (pattern.kind === "unary" && e.kind === "unary") yield* match(pattern.a, e.a, known);
  else if (isIndexComparison(pattern) && isIndexComparison(e)) yield* matchComparison(pattern, e, known);
  else if (pattern.kind === "binary" && e.kind === "binary" && pattern.op === e.op) {
    if (!isChain(e)) return yield* matchAll([pattern.a, pattern.b], [e.a, e.b], known);
    const operands = chainOf(e, e.op);
    for (const [at, operand] of operands.entries()) {
      const rest = operands.toSpliced(at, 1).reduce((a, b) => binary(e.op, a, b));
      yield* matchAll([pattern.a, pattern.b], [operand, rest], known);
    }
  }
}

/** Whether the order and grouping of the operands of `e` is free, though it is no sum or product. */
export const isChain = ({ op }: Binary): boolean => op === "min" || op === "max" || op === "and" || op === "or";

/** Each way to extend `known` so that `pattern` equals `e`. */
export function* match(pattern: Expr, e: Expr, known: Bindings = new Map()): Generator<Bindings> {
  if (pattern.type !== e.type) return;
  if (e.type === "index") return yield* matchSum(pattern, sumOf(e), known);
  if (pattern.kind !== "variable") return yield* matchNode(pattern, e, known);
  const bound = known.get(pattern);
  if (!bound) yield new Map(known).set(pattern, e);
  else if (exprEquals(bound, e)) yield known;
}

import { type BinaryOp, binary, choice, type Expr, int, unary, variable } from "@residua/ir-core";
import fc from "fast-check";

export const NAMES = ["x", "y", "z"] as const;
const variables = NAMES.map((name) => variable(name));
const literals = fc.integer({ min: -8, max: 8 }).map(int);
const leaves = fc.oneof(fc.constantFrom(...variables), fc.constantFrom(...variables), literals);

const joined = (ops: BinaryOp[], a: fc.Arbitrary<Expr>, b: fc.Arbitrary<Expr>) =>
  fc.tuple(fc.constantFrom(...ops), a, b).map(([op, first, second]) => binary(op, first, second));

export function indices(depth: number): fc.Arbitrary<Expr> {
  if (depth === 0) return leaves;
  const part = indices(depth - 1);
  const factors: BinaryOp[] = ["mul", "mul", "floorDiv", "floorMod", "div", "mod"];
  return fc.oneof(
    { weight: 2, arbitrary: leaves },
    { weight: 6, arbitrary: joined(["add", "add", "sub", "min", "max"], part, part) },
    { weight: 5, arbitrary: joined(factors, part, literals) },
    { weight: 1, arbitrary: joined(factors, part, part) },
    { weight: 1, arbitrary: fc.tuple(comparisons(part), part, part).map(([c, a, b]) => choice(c, a, b, false)) },
  );
}

const comparisons = (side: fc.Arbitrary<Expr>) => joined(["lt", "le", "lt", "le", "eq", "ne"], side, side);

export function conditions(depth: number): fc.Arbitrary<Expr> {
  const simple = comparisons(indices(depth));
  const pair = joined(["and", "or", "and", "or", "eq"], simple, simple);
  return fc.oneof(
    simple,
    simple,
    pair,
    pair.map((e) => unary("not", e)),
  );
}

/** A condition of sums and of divisions by constants, which the prover decides exactly. */
export function linearConditions(): fc.Arbitrary<Expr> {
  const term = (atom: fc.Arbitrary<Expr>) => joined(["mul"], atom, literals);
  const sum = joined(["add"], joined(["add"], term(leaves), term(leaves)), term(leaves));
  const side = fc.oneof(sum, joined(["floorDiv", "floorMod", "mod", "min"], sum, literals));
  return joined(["or", "and"], comparisons(side), joined(["or"], comparisons(side), comparisons(side)));
}

// Fourier-Motzkin elimination, innermost unknown first. The inequalities that mention an unknown become its bounds,
// and each pair of a lower and an upper bound leaves one inequality on what lies further out. Nothing is lost when
// such a derived inequality is dropped, so their number can be capped.
import { binary, chainOf, type Expr, FALSE, int, type Variable } from "@residua/ir-core";
import type { Analyser } from "../analyser.js";
import { assumeNonNegative } from "../assume.js";
import { magnitude, minus } from "../integer.js";
import { comparedSum, isIndexComparison, writeInequality } from "../normal/comparison.js";
import { isNonNegative } from "../order.js";
import {
  atomSum,
  coefficientIn,
  combined,
  constantGap,
  isOperation,
  type Sum,
  scaled,
  shifted,
  tightened,
  toExpr,
} from "../sum.js";
import { isLinearIn, mentions } from "./unknowns.js";

/** `variable` is at least each of `lower` and at most each of `upper`. Those use only the unknowns before it. */
export interface VariableLimits {
  readonly variable: Variable;
  readonly lower: readonly Expr[];
  readonly upper: readonly Expr[];
}

/** Under the analyser's facts, the three parts together say just what the given conditions said. */
export interface InequalitySolution {
  /** In the order of the unknowns: a loop nest, outermost first. An inner range may be empty at some points. */
  readonly limits: readonly VariableLimits[];
  /** What must hold of the other symbols. It is `[false]` where the conditions are found to contradict. */
  readonly conditions: readonly Expr[];
  /** The given conditions that mention unknowns and are not linear inequalities or equations. */
  readonly unsolved: readonly Expr[];
}

const MOST_ROWS = 64;

/** Adds `row >= 0`. Of rows that differ only in their constant, the strictest stays. */
function addRow(rows: Sum[], unreduced: Sum): void {
  const row = tightened(unreduced);
  const parallel = rows.findIndex((other) => constantGap(row, other) !== undefined);
  if (parallel < 0) rows.push(row);
  else if (row.constant < rows[parallel]!.constant) rows[parallel] = row;
}

/** The rows that neither the facts nor the other rows imply. */
function essential({ facts }: Analyser, rows: readonly Sum[]): Sum[] {
  let kept = rows.toSorted((a, b) => b.terms.length - a.terms.length);
  for (const row of kept) {
    const others = kept.filter((other) => other !== row);
    const isImplied = facts.scoped(() => {
      for (const other of others) assumeNonNegative(facts, other);
      return isNonNegative(facts, row);
    });
    if (isImplied) kept = others;
  }
  return kept.reverse();
}

/** The least or the greatest value that `row >= 0` allows `unknown`. */
function limitFrom(row: Sum, unknown: Variable): Expr {
  const coefficient = coefficientIn(row, unknown);
  const rest = combined(row, atomSum(unknown, coefficient), -1);
  const dividend = coefficient > 0 ? shifted(scaled(rest, -1), minus(coefficient, 1)) : rest;
  return binary("floorDiv", toExpr(dividend), int(magnitude(coefficient)));
}

/**
 * Turns `conditions` into limits on each of the `unknowns`. Give their ranges among the conditions, and tell the
 * analyser only of the other symbols. For limits on one unknown that use no other, put it first.
 */
export function solveInequalities(
  analyser: Analyser,
  unknowns: readonly Variable[],
  conditions: readonly Expr[],
): InequalitySolution {
  const unknownSet = new Set<Expr>(unknowns);
  let rows: Sum[] = [];
  const others: Expr[] = [];
  for (const condition of conditions.flatMap((e) => chainOf(e, "and")).map((e) => analyser.normalise(e))) {
    const sum = isIndexComparison(condition) && condition.op !== "ne" && comparedSum(condition);
    if (!sum || !isLinearIn(sum, unknownSet) || !mentions(condition, unknownSet)) others.push(condition);
    else for (const row of isOperation(condition, "eq") ? [sum, scaled(sum, -1)] : [sum]) addRow(rows, row);
  }

  const limits: VariableLimits[] = [];
  for (const variable of unknowns.toReversed()) {
    const [below, above] = [1, -1].map((sign) =>
      essential(
        analyser,
        rows.filter((row) => Math.sign(Number(coefficientIn(row, variable))) === sign),
      ),
    );
    rows = rows.filter((row) => coefficientIn(row, variable) === 0);
    for (const low of below!)
      for (const high of above!) {
        const cancelled = combined(
          scaled(low, magnitude(coefficientIn(high, variable))),
          high,
          coefficientIn(low, variable),
        );
        if (rows.length < MOST_ROWS) addRow(rows, cancelled);
      }
    const written = (side: readonly Sum[]) => side.map((row) => analyser.simplify(limitFrom(row, variable)));
    limits.unshift({ variable, lower: written(below!), upper: written(above!) });
  }

  const left = [...essential(analyser, rows).map((row) => analyser.simplify(writeInequality(row))), ...others];
  const open = left.filter((condition) => condition.kind !== "literal");
  const isImpossible = left.some((condition) => condition.kind === "literal" && !condition.value);
  return {
    limits,
    conditions: isImpossible ? [FALSE] : open.filter((condition) => !mentions(condition, unknownSet)),
    unsolved: open.filter((condition) => mentions(condition, unknownSet)),
  };
}

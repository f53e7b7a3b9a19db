import {
  cast,
  compute,
  constantOf,
  div,
  type Expr,
  eq,
  instantiate,
  lift,
  literal,
  mul,
  positionIn,
  read,
  renameAxes,
  type Scatter,
  scatter,
  select,
  sub,
  type Tensor,
  type Variable,
} from "@residua/ir-core";
import { isUnit } from "../graph/scope.js";
import { affineIn } from "../zeros/affine.js";
import { isPeak } from "./reducer-rules.js";
import type { Share } from "./scalar-rules.js";

/** What a `value` that lands at `place` receives. The base's own element counts as the update at position -1. */
export type ScatterRule = (value: Expr, place: readonly Expr[], position: Expr) => Share;

/** For each element of `y`, `term` combined over its base element and all the updates that land on it. */
function tally(
  y: Scatter,
  name: string,
  combine: Scatter["combine"],
  term: (value: Expr, place: readonly Expr[], position: Expr) => Expr,
): Tensor {
  const base = compute(y.shape, (...place) => term(read(y.base, place), place, literal("int32", -1)), name);
  const values = new Map<Variable, Expr>();
  const axes = renameAxes(y.axes, values);
  const renamed = (e: Expr) => instantiate(e, values);
  const value = renamed(term(y.value, y.indices, cast("int32", positionIn(y.axes))));
  return scatter(
    base,
    { combine, axes, condition: renamed(y.condition), indices: y.indices.map(renamed), value },
    name,
  );
}

/** Zeros are kept out of the product that is divided. They enter as their sum, which keeps second derivatives right. */
function productRule(y: Scatter, d: Tensor): ScatterRule {
  const nonzero = (value: Expr) => select(eq(value, 0), 1, value);
  const products = tally(y, "product", "prod", nonzero);
  const counts = tally(y, "zeros", "sum", (value) => cast("int32", eq(value, 0)));
  const zeroSums = tally(y, "zero_sum", "sum", (value) => select(eq(value, 0), value, 0));
  return (operand, place) => {
    const otherZeros = sub(read(counts, place), cast("int32", eq(operand, 0)));
    const otherZero = sub(read(zeroSums, place), select(eq(operand, 0), operand, 0));
    const zeros = select(eq(otherZeros, 0), 1, select(eq(otherZeros, 1), otherZero, 0));
    return { operand, adjoint: mul(read(d, place), mul(div(read(products, place), nonzero(operand)), zeros)) };
  };
}

/** Whether no two updates land on one element: each axis of the updates has a subscript to itself. */
function writesOnce({ axes, indices }: Scatter): boolean {
  const own = indices.flatMap((index) => {
    const [term, ...others] = affineIn(index, axes)?.terms ?? [];
    return term && others.length === 0 && constantOf(term.coefficient) ? [term.axis] : [];
  });
  return axes.every((axis) => isUnit(axis.extent) || own.includes(axis));
}

/** The adjoint `d` of the scatter `y`, with zeros where `y` overwrites its base. It costs only as much as `y` does. */
export function clearedWhereSet(y: Scatter, d: Tensor): Tensor {
  const values = new Map<Variable, Expr>();
  const axes = renameAxes(y.axes, values);
  const [condition, indices] = [instantiate(y.condition, values), y.indices.map((index) => instantiate(index, values))];
  return scatter(d, { combine: "set", axes, condition, indices, value: literal(d.dtype, 0) }, `d_${y.base.name}`);
}

/** The rule for the scatter `y` with the adjoint `d`. The last write wins, and ties of `max` and `min` are shared. */
export function scatterRule(y: Scatter, d: Tensor): ScatterRule {
  switch (y.combine) {
    case "sum":
      return (operand, place) => ({ operand, adjoint: read(d, place) });
    case "set": {
      if (writesOnce(y)) return (operand, place) => ({ operand, adjoint: read(d, place) });
      const winners = tally(y, "winner", "set", (_value, _place, position) => position);
      return (operand, place, position) => ({
        operand,
        adjoint: read(d, place),
        mask: eq(read(winners, place), position),
      });
    }
    case "prod":
      return productRule(y, d);
    case "max":
    case "min": {
      const ties = tally(y, "ties", "sum", (value, place) => select(isPeak(value, read(y, place)), lift(1, value), 0));
      return (operand, place) => ({
        operand,
        adjoint: div(read(d, place), read(ties, place)),
        mask: isPeak(operand, read(y, place)),
      });
    }
  }
}

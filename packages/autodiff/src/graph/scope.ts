import { Analyser } from "@residua/arith";
import {
  type Axis,
  allOf,
  and,
  type Compute,
  chainOf,
  computeOver,
  constantOf,
  type Expr,
  extentsOf,
  FALSE,
  guarded,
  le,
  lift,
  lt,
  productOf,
  reduce,
  somePart,
  variablesOf,
} from "@residua/ir-core";

/** Where an expression is evaluated: at each point of `axes` at which all of `guards` hold, tested in order. */
export interface Scope {
  readonly axes: readonly Axis[];
  readonly guards: readonly Expr[];
}

export const axesOf = (tensor: Compute): Axis[] =>
  tensor.axes.map((variable, i) => ({ variable, extent: tensor.shape[i]! }));

export const tabulate = (name: string, axes: readonly Axis[], body: Expr): Compute =>
  computeOver(name, variablesOf(axes), extentsOf(axes), body);

export const sumOver = (axes: readonly Axis[], body: Expr): Expr =>
  axes.length === 0 ? body : reduce("sum", axes, body);

export const mentionsAny = (e: Expr, axes: readonly Axis[]): boolean =>
  somePart(e, (part) => part.kind === "variable" && axes.some((axis) => axis.variable === part));

export const hasReduction = (e: Expr): boolean => somePart(e, (part) => part.kind === "reduce");

export const isZero = (e: Expr): boolean => e.kind === "literal" && Number(e.value) === 0;
export const zeroLike = (e: Expr): Expr => lift(0, e);

/** Whether `e` is made of axes, sizes and integers of rank 0, and so may be evaluated anywhere. */
export const isIndexOnly = (e: Expr): boolean =>
  !somePart(e, (part) => part.kind === "reduce" || (part.kind === "read" && part.indices.length > 0));

export const isBox = (axes: readonly Axis[]): boolean =>
  axes.every(({ extent }) => !somePart(extent, (part) => part.kind === "variable"));

/** `value` where all of `guards` hold, else `otherwise`. A guard that reads data is tested only after those before it. */
export function underGuards(guards: readonly Expr[], value: Expr, otherwise: Expr = zeroLike(value)): Expr {
  const inner = guards.filter((guard) => !isIndexOnly(guard)).reduceRight((e, c) => guarded(c, e, otherwise), value);
  return guarded(allOf(guards.filter(isIndexOnly)), inner, otherwise);
}

export function conditionOf(guards: readonly Expr[]): Expr {
  const last = guards.findLast((guard) => !isIndexOnly(guard));
  return last ? underGuards(guards.toSpliced(guards.lastIndexOf(last), 1), last, FALSE) : allOf(guards);
}

export function bindAxes(analyser: Analyser, axes: readonly Axis[]): Analyser {
  for (const { variable, extent } of axes) analyser.bindRange(variable, 0, extent);
  return analyser;
}

export const analyserOver = (axes: readonly Axis[]): Analyser => bindAxes(new Analyser(), axes);

export const isInside = (index: Expr, extent: Expr): Expr => and(le(0, index), lt(index, extent));

/** Whether every read in `e` is shown to be in bounds under the facts of `analyser`. */
export function staysInBounds(e: Expr, analyser: Analyser): boolean {
  return analyser.scoped(
    () =>
      !somePart(e, (part) => {
        if (part.kind === "reduce") bindAxes(analyser, part.axes);
        return (
          part.kind === "read" &&
          part.indices.some((index, i) => !analyser.prove(isInside(index, part.tensor.shape[i]!)))
        );
      }),
  );
}

export const pointCount = (axes: readonly Axis[]): Expr => productOf(extentsOf(axes));

export const isUnit = (extent: Expr): boolean => constantOf(extent) === 1;

export const conjunctsOf = (condition: Expr): Expr[] =>
  chainOf(condition, "and").filter((part) => part.kind !== "literal" || part.value !== 1);

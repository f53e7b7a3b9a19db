import { add, floorDiv, floorMod, mul, productOf } from "../scalar/algebra.js";
import { int } from "../scalar/build.js";
import type { Axis, Expr, Variable } from "../scalar/expr.js";

export const variablesOf = (axes: readonly Axis[]): Variable[] => axes.map((axis) => axis.variable);
export const extentsOf = (axes: readonly Axis[]): Expr[] => axes.map((axis) => axis.extent);

export const rowMajorPosition = (shape: readonly Expr[], index: readonly Expr[]): Expr =>
  index.reduce((position, i, axis) => add(mul(position, shape[axis]!), i), int(0));

/** The inverse of `rowMajorPosition`. */
export function rowMajorIndex(shape: readonly Expr[], position: Expr): Expr[] {
  return shape.map((extent, axis) => {
    const steps = floorDiv(position, productOf(shape.slice(axis + 1)));
    return axis === 0 ? steps : floorMod(steps, extent);
  });
}

/** The row-major position of the current point of `axes`. */
export const positionIn = (axes: readonly Axis[]): Expr => rowMajorPosition(extentsOf(axes), variablesOf(axes));

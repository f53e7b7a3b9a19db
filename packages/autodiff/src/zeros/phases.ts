import { simplify } from "@residua/arith";
import {
  type Axis,
  add,
  ceilDiv,
  constantOf,
  type Expr,
  floorDiv,
  floorMod,
  forEachPart,
  int,
  isFloorDivision,
  mul,
  sub,
  substitute,
  type Variable,
  variable,
  variablesOf,
} from "@residua/ir-core";
import { analyserOver, conjunctsOf, isInside } from "../graph/scope.js";
import { affineIn } from "./affine.js";
import type { Summation } from "./domain.js";

/** A sum at each point of other outer axes. */
export interface Phased {
  readonly outer: readonly Axis[];
  readonly sum: Summation;
  /** Where each element of the original is among those points. */
  readonly places: readonly Expr[];
  /** What holds at the points that are such a place. */
  readonly wanted: readonly Expr[];
}

/** For each outer axis that `sum` divides by a constant, that divisor and what is added to the axis first. */
function periodsOf(sum: Summation, outer: readonly Axis[]): Map<Variable, { period: number; shift: number }> {
  const periods = new Map<Variable, { period: number; shift: number }>();
  for (const e of [sum.value, ...sum.conditions])
    forEachPart(e, (part) => {
      if (!isFloorDivision(part)) return;
      const [period = 0, affine] = [constantOf(part.b), affineIn(part.a, outer)];
      const [term, ...others] = affine?.terms ?? [];
      if (period < 2 || !term || others.length > 0 || constantOf(term.coefficient) !== 1) return;
      const shift = constantOf(floorMod(affine!.rest, period));
      if (shift !== undefined && !periods.has(term.axis.variable)) periods.set(term.axis.variable, { period, shift });
    });
  return periods;
}

/**
 * Splits each outer axis that the terms divide, as `i + shift = period * step + phase`. The subscripts are then
 * affine again: a strided convolution's gradient becomes a plain one, with the phases as more output channels.
 */
export function splitPhases(sum: Summation, outer: readonly Axis[]): Phased {
  const periods = periodsOf(sum, outer);
  if (periods.size === 0) return { outer, sum, places: variablesOf(outer), wanted: [] };
  const values = new Map<Variable, Expr>();
  const ranges: Expr[] = [];
  const parts = outer.flatMap((axis): { axis: Axis; place: Expr }[] => {
    const found = periods.get(axis.variable);
    if (!found) return [{ axis, place: axis.variable }];
    const { period, shift } = found;
    const [step, phase] = [variable(`${axis.variable.name}_step`), variable(`${axis.variable.name}_phase`)];
    const original = sub(add(mul(step, period), phase), shift);
    values.set(axis.variable, original);
    ranges.push(isInside(original, axis.extent));
    const shifted = add(axis.variable, shift);
    return [
      {
        axis: { variable: step, extent: simplify(ceilDiv(add(axis.extent, shift), period)) },
        place: floorDiv(shifted, period),
      },
      { axis: { variable: phase, extent: int(period) }, place: floorMod(shifted, period) },
    ];
  });
  const axes = parts.map(({ axis }) => axis);
  const analyser = analyserOver(axes);
  const rewrite = (e: Expr) => analyser.simplify(substitute(e, values));
  const rewriteAll = (conditions: readonly Expr[]) => conditions.map(rewrite).flatMap(conjunctsOf);
  return {
    outer: axes,
    places: parts.map(({ place }) => place),
    wanted: rewriteAll(ranges),
    sum: {
      axes: sum.axes.map((axis) => ({ ...axis, extent: rewrite(axis.extent) })),
      value: rewrite(sum.value),
      conditions: rewriteAll(sum.conditions),
      outside: rewriteAll(sum.outside),
    },
  };
}

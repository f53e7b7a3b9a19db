import { Analyser } from "@residua/arith";
import {
  type Axis,
  type Expr,
  FALSE,
  int,
  lt,
  max,
  type Reduce,
  reduce,
  substitute,
  type Variable,
} from "@residua/ir-core";
import { bindAxes, conjunctsOf, isUnit, isZero, mentionsAny, sumOver, underGuards } from "../graph/scope.js";
import { eliminateDivisions, solveEquations } from "./equations.js";
import { liftNonzero } from "./nonzero.js";
import { canFactorZero, isSum } from "./reducers.js";
import { type Domain, type Reindexed, rangesOf, System } from "./system.js";
import { tighten } from "./tighten.js";

/** The same points, with each extent that depends on earlier axes turned into a condition. */
export function asBox({ axes, conditions }: Domain, analyser: Analyser): Domain | undefined {
  const box: Axis[] = [];
  const inside: Expr[] = [];
  for (const axis of axes) {
    const { variable, extent } = axis;
    if (!mentionsAny(extent, box)) {
      box.push(axis);
      continue;
    }
    const longest = analyser.interval(extent, rangesOf(box)).max;
    if (!longest) return undefined;
    box.push({ variable, extent: analyser.simplify(max(longest, 0)) });
    inside.push(lt(variable, extent));
  }
  return { axes: box, conditions: [...inside, ...conditions] };
}

function dropUnitAxes(system: System): void {
  for (const axis of system.axes) if (isUnit(axis.extent)) system.eliminate(axis, int(0));
}

/** Leaves out each condition that follows from the ranges and from those before it. */
function simplifyConditions(system: System): void {
  // What implied a range may go now, so the range has to stand for itself.
  system.implied.clear();
  const kept = system.within((analyser) =>
    system.conditions.flatMap((condition) => {
      const simple = analyser.simplify(condition);
      if (analyser.prove(simple)) return [];
      analyser.assume(simple);
      return conjunctsOf(simple);
    }),
  );
  system.conditions = kept.some(isZero) || system.axes.some(({ extent }) => isZero(extent)) ? [FALSE] : kept;
}

/**
 * Reindexes `domain` so that few of the points of its box fail its conditions: divisions become axes, equations remove
 * axes, and inequalities shorten them. The axes that stay keep their order. `analyser` knows the variables from outside.
 */
export function simplifyDomain(domain: Domain, analyser: Analyser = new Analyser()): Reindexed {
  const box = asBox(domain, analyser);
  const system = new System(box ?? domain, analyser);
  if (!box) return system;
  dropUnitAxes(system);
  eliminateDivisions(system);
  solveEquations(system);
  dropUnitAxes(system);
  simplifyConditions(system);
  if (tighten(system)) {
    dropUnitAxes(system);
    simplifyConditions(system);
  }
  const { axes, conditions, origins } = system;
  const values = system.within(
    (inner) => new Map<Variable, Expr>([...system.values].map(([old, value]) => [old, inner.simplify(value)])),
  );
  return { axes, conditions, values, origins };
}

/** A sum of `value` over a domain. The conditions that mention none of its axes are `outside`. */
export interface Summation extends Domain {
  readonly outside: readonly Expr[];
  readonly value: Expr;
}

export function simplifySum(domain: Domain, term: Expr, analyser: Analyser): Summation {
  const { axes, conditions, values } = simplifyDomain(domain, analyser);
  const value = analyser.scoped(() => bindAxes(analyser, axes).simplify(substitute(term, values)));
  const isInner = (condition: Expr) => mentionsAny(condition, axes);
  return { axes, value, conditions: conditions.filter(isInner), outside: conditions.filter((c) => !isInner(c)) };
}

export const writeSum = ({ axes, conditions, outside, value }: Summation): Expr =>
  underGuards(outside, sumOver(axes, underGuards(conditions, value)));

/** `e` over only the points at which its terms are not zero. Of other reducers, only an outer condition is lifted. */
export function simplifyReduction(e: Reduce, analyser: Analyser = new Analyser()): Expr {
  const { conditions, value } = liftNonzero(e.body);
  if (isSum(e, analyser)) return writeSum(simplifySum({ axes: e.axes, conditions }, value, analyser));
  if (!canFactorZero(e, analyser)) return e;
  const inner = conditions.filter((condition) => mentionsAny(condition, e.axes));
  const outer = conditions.filter((condition) => !inner.includes(condition));
  return underGuards(outer, reduce(e.reducer, e.axes, underGuards(inner, value)));
}

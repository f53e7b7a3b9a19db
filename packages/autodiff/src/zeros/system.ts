import type { Analyser, Interval } from "@residua/arith";
import { type Axis, type Expr, int, sub, substitute, type Variable, variable } from "@residua/ir-core";
import { bindAxes, conjunctsOf, isInside } from "../graph/scope.js";

/** The points of `axes` at which every condition holds. Conditions and extents may mention variables from outside. */
export interface Domain {
  readonly axes: readonly Axis[];
  readonly conditions: readonly Expr[];
}

/** A domain with one point for each point of another. */
export interface Reindexed extends Domain {
  /** Each old variable in terms of the new ones. */
  readonly values: ReadonlyMap<Variable, Expr>;
  /** Each new variable in terms of the old ones. */
  readonly origins: ReadonlyMap<Variable, Expr>;
}

export const rangesOf = (axes: readonly Axis[]): Map<Variable, Interval> =>
  new Map(axes.map(({ variable, extent }) => [variable, { min: int(0), max: sub(extent, 1) }]));

/** A domain in the course of being reindexed. Every step keeps it a box with conditions, and keeps both maps right. */
export class System implements Reindexed {
  axes: Axis[];
  conditions: Expr[];
  readonly values: Map<Variable, Expr>;
  readonly origins: Map<Variable, Expr>;
  /** Axes whose range follows from the conditions, and need not be stated when they go. */
  readonly implied = new Set<Variable>();
  private introduced = 0;

  /** @param analyser Knows the variables from outside. */
  constructor(
    domain: Domain,
    readonly analyser: Analyser,
  ) {
    this.axes = [...domain.axes];
    this.conditions = domain.conditions.flatMap(conjunctsOf);
    this.values = new Map(domain.axes.map(({ variable }) => [variable, variable]));
    this.origins = new Map(this.values);
  }

  /** Runs `work` with the analyser knowing the ranges of the axes too. */
  within<A>(work: (analyser: Analyser) => A): A {
    return this.analyser.scoped(() => work(bindAxes(this.analyser, this.axes)));
  }

  /** The values of `e` over the whole box. */
  rangeOf(e: Expr): Interval {
    return this.analyser.interval(e, rangesOf(this.axes));
  }

  /** Adds an axis that equals `definition`. It goes just after `near`, which keeps the axes in their order. */
  introduce(near: Variable, extent: Expr, definition: Expr): Variable {
    const added = variable(`${near.name}_${this.introduced++}`);
    const place = this.axes.findIndex((axis) => axis.variable === near) + 1;
    this.axes.splice(place, 0, { variable: added, extent: this.analyser.simplify(extent) });
    this.origins.set(added, substitute(definition, this.origins));
    return added;
  }

  /** Removes an axis that equals `value`, whose range becomes a condition. */
  eliminate({ variable, extent }: Axis, value: Expr): void {
    const replacement = new Map([[variable, value]]);
    this.axes = this.axes.filter((axis) => axis.variable !== variable);
    this.origins.delete(variable);
    this.conditions = this.conditions.map((condition) => substitute(condition, replacement));
    if (!this.implied.has(variable)) this.conditions.push(...conjunctsOf(isInside(value, extent)));
    for (const [old, current] of this.values) this.values.set(old, substitute(current, replacement));
  }
}

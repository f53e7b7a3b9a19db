import type { Type } from "@residua/ir-core";
import { Fact } from "./facts.js";

export interface FieldDemand {
  readonly kept: Fact;
  readonly demand: Demand;
}

/** What is needed from inside a value: which fields of a tuple, or whether anything can read a cell. */
export type Demand = readonly FieldDemand[] | Fact | undefined;

export function demandOf(type: Type): Demand {
  if (type.kind === "tuple") return type.fields.map((field) => ({ kept: new Fact(), demand: demandOf(field) }));
  return type.kind === "ref" ? new Fact() : undefined;
}

/** A value flows between two places, so both must lay it out alike. */
export function connect(a: Demand, b: Demand): void {
  if (!a || a === b) return;
  if (a instanceof Fact) {
    a.implies(b as Fact);
    (b as Fact).implies(a);
    return;
  }
  for (const [i, field] of a.entries()) {
    const other = (b as readonly FieldDemand[])[i]!;
    connect(field.kept, other.kept);
    connect(field.demand, other.demand);
  }
}

/** If `condition` holds, the value comes from or goes to a place that the analysis does not follow. */
export function demandAll(demand: Demand, condition: Fact): void {
  if (demand instanceof Fact) condition.implies(demand);
  else
    for (const field of demand ?? []) {
      condition.implies(field.kept);
      demandAll(field.demand, condition);
    }
}

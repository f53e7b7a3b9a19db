import type { Expr, Tensor, Type, Variable } from "@residua/ir-core";
import type { Procedure } from "../flow.js";

/** A tensor that depends on constants alone. It takes no variable until it must be passed on. */
export interface Known {
  readonly kind: "known";
  readonly tensor: Tensor;
  /** The number of elements in the largest constant that it comes from. */
  readonly basis: number;
}

/** A function whose code is known, so that a call of it needs no record. */
export interface Closure {
  readonly kind: "closure";
  readonly procedure: Procedure;
  readonly captures: readonly Expr[];
  /** Made only if something uses it. */
  readonly record: Variable;
}

export interface Tuple {
  readonly kind: "tuple";
  readonly fields: readonly Meaning[];
}

/** What is known at compile time of a Relay value. A plain expression is the variable that holds it. */
export type Meaning = Expr | Known | Closure | Tuple;

export const tupleOf = (fields: readonly Meaning[]): Tuple => ({ kind: "tuple", fields });

export const fieldsOf = (meaning: Meaning): readonly Meaning[] => (meaning as Tuple).fields;

/** A value of `type`, with `leaf` giving each part that is not a tuple, in order. */
export function assemble(type: Type, leaf: (type: Type) => Meaning): Meaning {
  return type.kind === "tuple" ? tupleOf(type.fields.map((field) => assemble(field, leaf))) : leaf(type);
}

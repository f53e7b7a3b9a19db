import { type Expr, somePart } from "@residua/ir-core";
import type { Sum } from "../sum.js";

export type Unknowns = ReadonlySet<Expr>;

export const mentions = (e: Expr, unknowns: Unknowns): boolean => somePart(e, (part) => unknowns.has(part));

/** Whether unknowns occur in `sum` only as terms of their own. */
export const isLinearIn = (sum: Sum, unknowns: Unknowns): boolean =>
  sum.terms.every(({ atom }) => unknowns.has(atom) || !mentions(atom, unknowns));

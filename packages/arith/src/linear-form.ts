import type { Expr } from "@residua/ir-core";
import { coefficientIn, type Sum, sumOf, toExpr } from "./sum.js";

/** A constant plus multiples of distinct atoms. An atom is a variable, a size, a product of atoms or anything opaque. */
export type LinearForm = Sum<number>;

const isSmall = (sum: Sum): sum is LinearForm =>
  typeof sum.constant === "number" && sum.terms.every((term) => typeof term.coefficient === "number");

/** Multiplies out and collects the index `e`, and leaves its atoms as they are. With numbers past 2^53 it is one atom. */
export function linearForm(e: Expr): LinearForm {
  const sum = sumOf(e);
  return isSmall(sum)
    ? { constant: sum.constant, terms: sum.terms }
    : { constant: 0, terms: [{ atom: e, coefficient: 1 }] };
}

/** Equal forms give equal expressions, with long strides first and the constant last. */
export const fromLinearForm = (form: LinearForm): Expr => toExpr(form);

/** Zero where `atom` is not a term. It may still occur inside other atoms. */
export const coefficientOf = (form: LinearForm, atom: Expr): number => Number(coefficientIn(form, atom));

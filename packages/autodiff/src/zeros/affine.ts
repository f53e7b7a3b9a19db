import { linearForm } from "@residua/arith";
import { type Axis, add, chainOf, type Expr, int, mul, productOf, type Variable } from "@residua/ir-core";
import { mentionsAny } from "../graph/scope.js";

export interface AffineTerm {
  readonly axis: Axis;
  /** It may be a size, as the strides of a reshape are. */
  readonly coefficient: Expr;
}

/** A sum of multiples of axes, in the order of the axes, and a `rest` that mentions none. */
export interface Affine {
  readonly terms: readonly AffineTerm[];
  readonly rest: Expr;
}

export function affineIn(e: Expr, axes: readonly Axis[]): Affine | undefined {
  const form = linearForm(e);
  const coefficients = new Map<Variable, Expr>();
  let rest: Expr = int(0);
  for (const { atom, coefficient } of form.terms) {
    const factors = chainOf(atom, "mul");
    const [own, ...more] = factors.filter((factor) => mentionsAny(factor, axes));
    if (!own) rest = add(rest, mul(atom, coefficient));
    else if (own.kind !== "variable" || more.length > 0) return undefined;
    else {
      const scale = productOf([...factors.filter((factor) => factor !== own), coefficient]);
      coefficients.set(own, add(coefficients.get(own) ?? 0, scale));
    }
  }
  const terms = axes.flatMap((axis) => {
    const coefficient = coefficients.get(axis.variable);
    return coefficient ? [{ axis, coefficient }] : [];
  });
  return { terms, rest: add(rest, form.constant) };
}

export const sumOfTerms = (terms: readonly AffineTerm[]): Expr =>
  terms.reduce<Expr>((sum, { axis, coefficient }) => add(sum, mul(axis.variable, coefficient)), int(0));

import type { Axis, Expr, Reducer, Tensor, Variable } from "@residua/ir-core";

/** The reduction that a loop nest is built around. `result` stands for it in the nest's value. */
export interface Reduction {
  readonly reducer: Reducer;
  readonly axes: readonly Axis[];
  readonly term: Expr;
  readonly result: Variable;

  /** The steps of one axis outside which every term is neutral. A kernel is free to ignore this. */
  readonly limits?: { readonly axis: Variable; readonly from: Expr; readonly to: Expr } | undefined;
}

/** Marks a loop nest whose steps may touch the same element, so that they must keep their order. */
export interface Ordering {
  /** A step writes only where this holds. */
  readonly condition: Expr;
  /** Steps that differ in one of these axes never touch the same element. */
  readonly independent: readonly Variable[];
}

/** Writes `value` at `position` for each point of `axes`. Its expressions read only tensors that are in memory. */
export interface Body {
  readonly axes: readonly Axis[];
  readonly position: readonly Expr[];
  readonly value: Expr;
  readonly reduction?: Reduction | undefined;
  readonly ordering?: Ordering | undefined;
  /** The tensors that are computed in it. */
  readonly members: readonly Tensor[];
}

/** A tensor that is kept, in memory or (at rank 0) in a variable, and the bodies that fill it in turn. */
export interface Stage {
  readonly tensor: Tensor;
  readonly bodies: readonly Body[];
}

export function expressionsOfBody({ position, value, reduction, ordering }: Body): Expr[] {
  return [...position, value, ...(reduction ? [reduction.term] : []), ...(ordering ? [ordering.condition] : [])];
}

export function mapReduction(reduction: Reduction, f: (e: Expr) => Expr): Reduction {
  const { term, limits } = reduction;
  return {
    ...reduction,
    term: f(term),

    limits: limits && { ...limits, from: f(limits.from), to: f(limits.to) },
  };
}

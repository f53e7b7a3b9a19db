import { type Compute, computeOver, type Expr, instantiate, mapChildren } from "@residua/ir-core";
import { hasReduction } from "../graph/scope.js";

/** The element of `tensor` at `indices`, written out. */
export const elementOf = (tensor: Compute, indices: readonly Expr[]): Expr =>
  instantiate(tensor.body, new Map(tensor.axes.map((axis, i) => [axis, indices[i]!])));

/** `e` with the definitions of the `chosen` computes in place of their reads. By default, those with no reduction. */
export function inlineTensors(e: Expr, chosen = (tensor: Compute): boolean => !hasReduction(tensor.body)): Expr {
  const visit = (part: Expr): Expr =>
    part.kind === "read" && part.tensor.kind === "compute" && chosen(part.tensor)
      ? visit(elementOf(part.tensor, part.indices))
      : mapChildren(part, visit);
  return visit(e);
}

/** A compute that only reads another takes on that one's definition, reduction and all. */
export function inlineTailCall(tensor: Compute): Compute {
  if (tensor.body.kind !== "read" || tensor.body.tensor.kind !== "compute") return tensor;
  return computeOver(tensor.name, tensor.axes, tensor.shape, elementOf(tensor.body.tensor, tensor.body.indices));
}

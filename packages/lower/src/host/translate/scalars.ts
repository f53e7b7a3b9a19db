import { type Expr, literal, mapChildren, scalarOf, type Tensor } from "@residua/ir-core";
import type { Scope } from "./scope.js";

/** `tensor` as a plain expression over variables, if it and all that it reads have rank 0 and need no loop. */
export function scalarExpression(tensor: Tensor, scope: Scope): Expr | undefined {
  let isPlain = true;
  // Definitions may share parts, so each is visited once.
  const seen = new Map<Expr, Expr>();

  function inlineTensor(source: Tensor): Expr | undefined {
    if (source.shape.length > 0) return undefined;
    if (source.kind === "placeholder") return scope.tensors.holders.get(source);
    if (source.kind === "constant") return literal(source.dtype, scalarOf(source.value));
    return source.kind === "compute" ? inline(source.body) : undefined;
  }

  function inline(e: Expr): Expr {
    if (e.kind === "unary" && e.op === "stopGradient") return inline(e.a);
    const known = seen.get(e);
    if (known) return known;
    const plain = e.kind === "reduce" ? undefined : e.kind === "read" ? inlineTensor(e.tensor) : mapChildren(e, inline);
    isPlain &&= plain !== undefined;
    seen.set(e, plain ?? e);
    return plain ?? e;
  }

  const value = inlineTensor(tensor);
  return isPlain ? value : undefined;
}

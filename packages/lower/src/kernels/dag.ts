// A fused kernel's expression shares the values that it uses twice, so it must be walked as a graph and not as a tree.
import { children, type Expr, mapChildren } from "@residua/ir-core";

/** A function that replaces each outermost part for which `replacement` gives an expression, and keeps sharing. */
export function rewriter(replacement: (part: Expr, rewrite: (e: Expr) => Expr) => Expr | undefined): (e: Expr) => Expr {
  const done = new Map<Expr, Expr>();
  const rewrite = (e: Expr): Expr => {
    if (e.kind === "literal") return e;
    let result = done.get(e);
    if (!result) {
      result = replacement(e, rewrite) ?? mapChildren(e, rewrite);
      done.set(e, result);
    }
    return result;
  };
  return rewrite;
}

/** Each distinct part of `roots`, outermost first, with the number of times that it is used. */
export function partsOf(roots: readonly Expr[]): Map<Expr, number> {
  const uses = new Map<Expr, number>();
  const visit = (e: Expr) => {
    const count = uses.get(e) ?? 0;
    uses.set(e, count + 1);
    if (count > 0) return;
    const parts = children(e);
    for (let i = 0; i < parts.length; i++) visit(parts[i]!);
  };
  for (const root of roots) visit(root);
  return uses;
}

const CHEAP_UNARY = new Set(["neg", "abs", "not", "sqrt", "floor", "ceil", "trunc", "nearest", "stopGradient"]);

/** Whether the node expands to dozens of instructions. */
export const isCostly = (e: Expr): boolean =>
  (e.kind === "unary" && !CHEAP_UNARY.has(e.op)) || (e.kind === "binary" && e.op === "pow");

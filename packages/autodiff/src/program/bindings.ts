import { type Binding, type Func, forEachBlock, type Term } from "@residua/ir-core";

/** Every binding in `fn`, nested functions included. Each comes after those that are in scope at it. */
export function bindingsOf(fn: Func): Binding[] {
  const all: Binding[] = [];
  forEachBlock(fn.body, (block) => {
    for (const binding of block.bindings) all.push(binding);
  });
  return all;
}

/** The name of the global that `term` calls. */
export const calleeOf = (term: Term): string | undefined =>
  term.kind === "call" && term.callee.kind === "global" ? term.callee.name : undefined;

export const isBranch = (term: Term): term is Extract<Term, { kind: "if" | "match" }> =>
  term.kind === "if" || term.kind === "match";

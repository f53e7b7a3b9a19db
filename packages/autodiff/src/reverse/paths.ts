import { type Atom, type Binding, type Block, blocksOf, type Pattern, type Term, tailOf } from "@residua/ir-core";
import { calleeOf, isBranch } from "../program/bindings.js";

/** Entering a clause of a match. */
export interface Destructure {
  readonly subject: Atom;
  readonly pattern: Pattern;
}

export type Step = Binding | Destructure;

export interface Arm {
  readonly destructure?: Destructure;
  readonly body: Block;
}

/** The arms of a branch, and none for any other term. */
export function armsOf(term: Term): Arm[] {
  if (term.kind === "if") return blocksOf(term).map((body) => ({ body }));
  if (term.kind !== "match") return [];
  return term.clauses.map(({ pattern, body }) => ({ destructure: { subject: term.subject, pattern }, body }));
}

export const stepsOf = ({ destructure, body }: Arm): readonly Step[] =>
  destructure ? [destructure, ...body.bindings] : body.bindings;

/** One way through a function, from its start to a result or to a tail call of itself. */
export type Path = { readonly steps: readonly Step[] } & (
  | { readonly kind: "exit"; readonly result: Atom }
  | { readonly kind: "repeat"; readonly args: readonly Atom[] }
);

/** A function's body with its last branches opened up, so that every way through them is a path of its own. */
export interface Route {
  readonly bindings: readonly Binding[];
  readonly end: Path | { readonly kind: "fork"; readonly branch: Binding; readonly arms: readonly Route[] };
}

/** Each path repeats the backward code of what it shares with others, so only so many forks are opened. */
const MOST_NESTED_FORKS = 4;

export function routeOf(self: string, body: Block, isActive: (binding: Binding) => boolean): Route {
  const follow = (arm: Arm, earlier: readonly Step[], forks: number): Route => {
    const { bindings, result } = arm.body;
    const steps = [...earlier, ...stepsOf(arm)];
    const tail = tailOf(arm.body);
    if (tail && isActive(tail)) {
      const [before, shared] = [bindings.slice(0, -1), steps.slice(0, -1)];
      if (tail.term.kind === "call" && calleeOf(tail.term) === self)
        return { bindings: before, end: { kind: "repeat", steps: shared, args: tail.term.args } };
      // A branch has one record, so it can belong to one path only.
      const sharesBranch = before.some((binding) => isBranch(binding.term) && isActive(binding));
      if (armsOf(tail.term).length > 0 && forks < MOST_NESTED_FORKS && !sharesBranch) {
        const arms = armsOf(tail.term).map((next) => follow(next, shared, forks + 1));
        return { bindings: before, end: { kind: "fork", branch: tail, arms } };
      }
    }
    return { bindings, end: { kind: "exit", steps, result } };
  };
  return follow({ body }, [], 0);
}

export const pathsOf = ({ end }: Route): Path[] => (end.kind === "fork" ? end.arms.flatMap(pathsOf) : [end]);

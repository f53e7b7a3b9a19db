import { type Atom, atomsOf, type Binding, type Func, forEachBlock, type Local } from "@residua/ir-core";
import { remembered } from "../remembered.js";

/** Tells which of the gradients that a `grad` gives are ever looked at. */
export class GradientUses {
  /** `undefined` is a use as the result of a block. */
  private readonly uses = new Map<Atom, (Binding | undefined)[]>();

  constructor(functions: Iterable<Func>) {
    const note = (atom: Atom, user?: Binding) => {
      if (atom.kind === "local" && atom.type.kind !== "tensor") remembered(this.uses, atom, () => []).push(user);
    };
    for (const fn of functions)
      forEachBlock(fn.body, (block) => {
        for (const binding of block.bindings) for (const atom of atomsOf(binding.term)) note(atom, binding);
        note(block.result);
      });
  }

  /** Whether anything may read gradient `index` of the function that `gradient` is bound to. */
  isWanted(gradient: Local, index: number): boolean {
    return this.usersOf(gradient).some(
      (user) => user?.term.kind !== "call" || user.term.callee !== gradient || this.reads(user.local, [1, index]),
    );
  }

  private usersOf(atom: Atom): readonly (Binding | undefined)[] {
    return this.uses.get(atom) ?? [];
  }

  private reads(tuple: Local, path: readonly number[]): boolean {
    if (path.length === 0) return true;
    return this.usersOf(tuple).some(
      (user) => user?.term.kind !== "project" || (user.term.index === path[0] && this.reads(user.local, path.slice(1))),
    );
  }
}

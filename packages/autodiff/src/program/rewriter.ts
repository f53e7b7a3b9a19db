import { type Binding, type Block, Copier, type Func, mapAtoms, runWork, type Term, type Work } from "@residua/ir-core";
import { Emitter } from "./emitter.js";

/** Copies a function that holds no lambda. Subclasses may emit bindings of their own as they change atoms and terms. */
export class Rewriter extends Copier {
  /** The block that is being written. */
  protected out: Emitter = new Emitter();

  copy(fn: Func): Func {
    return runWork(this.func(fn));
  }

  /** The term to put in place of a binding that is no branch, or nothing to drop it. */
  protected straight({ term }: Binding): Term | undefined {
    return mapAtoms(term, (atom) => this.atom(atom));
  }

  protected override *block({ bindings, result }: Block): Work<Block> {
    const outer = this.out;
    this.out = new Emitter();
    for (const binding of bindings) {
      const { term } = binding;
      this.out.span = binding.span;
      const copied = term.kind === "if" || term.kind === "match" ? yield* this.term(term) : this.straight(binding);
      if (copied) this.out.define(this.binder(binding.local), copied);
    }
    const block = this.out.finish(this.atom(result));
    this.out = outer;
    return block;
  }
}

import {
  type Atom,
  type Binding,
  type Block,
  type Clause,
  descend,
  type Func,
  globalAtom,
  type Local,
  local,
  mapAtoms,
  type Pattern,
  runWork,
  type Term,
  type Type,
  type Work,
} from "@residua/ir-core";
import { Emitter } from "./emitter.js";

/**
 * Copies a function that holds no lambda, with a new local for every binder. The original may bind one local in
 * several places: each use then means the binder met last. Subclasses change types, atoms and terms on the way.
 */
export class Copier {
  private readonly renamed = new Map<Local, Atom>();

  copy(fn: Func): Func {
    const params = fn.params.map((param) => this.rename(param));
    return { ...fn, params, resultType: this.type(fn.resultType), body: runWork(this.block(fn.body)) };
  }

  protected type(type: Type): Type {
    return type;
  }

  protected atom(atom: Atom, _out: Emitter): Atom {
    if (atom.kind === "local") return this.renamed.get(atom)!;
    return atom.kind === "global" ? globalAtom(atom.name, this.type(atom.type)) : atom;
  }

  /** The term to put in place of a binding that holds no block, or nothing to drop it. */
  protected term({ term }: Binding, out: Emitter): Term | undefined {
    return mapAtoms(term, (atom) => this.atom(atom, out));
  }

  private rename(original: Local): Local {
    const copy = local(original.name, this.type(original.type));
    this.renamed.set(original, copy);
    return copy;
  }

  private pattern(pattern: Pattern): Pattern {
    if (pattern.kind === "wildcard") return pattern;
    if (pattern.kind === "bind") return { kind: "bind", local: this.rename(pattern.local) };
    return { ...pattern, fields: pattern.fields.map((field) => this.pattern(field)) };
  }

  private *block(block: Block): Work<Block> {
    const out = new Emitter();
    for (const binding of block.bindings) {
      const { term } = binding;
      out.span = binding.span;
      let copied: Term | undefined;
      if (term.kind === "if") {
        const condition = this.atom(term.condition, out);
        const ifTrue = yield* descend(this.block(term.ifTrue));
        copied = { kind: "if", condition, ifTrue, ifFalse: yield* descend(this.block(term.ifFalse)) };
      } else if (term.kind === "match") {
        const subject = this.atom(term.subject, out);
        const clauses: Clause[] = [];
        for (const { pattern, body } of term.clauses)
          clauses.push({ pattern: this.pattern(pattern), body: yield* descend(this.block(body)) });
        copied = { ...term, subject, clauses };
      } else copied = this.term(binding, out);
      if (copied) out.define(this.rename(binding.local), copied);
    }
    return out.finish(this.atom(block.result, out));
  }
}

import { descend, type Work } from "../trampoline.js";
import { globalAtom, local } from "./build.js";
import type { Atom, Binding, Block, Clause, Func, Local, Pattern, Term } from "./module.js";
import { blocksOf, mapAtoms, withBlocks } from "./traverse.js";
import type { Type } from "./type.js";

/**
 * Copies code with fresh binders and other types. The original may bind one local in several places: each use then
 * means the binder met last.
 */
export class Copier {
  private readonly copies = new Map<Local, Local>();

  /** `outer` copies the code around this, and knows its free locals. */
  constructor(
    readonly type: (type: Type) => Type = (type) => type,
    private readonly outer?: Copier,
  ) {}

  binder(original: Local): Local {
    const copy = local(original.name, this.type(original.type));
    this.copies.set(original, copy);
    return copy;
  }

  atom(atom: Atom): Atom {
    if (atom.kind === "global") return globalAtom(atom.name, this.type(atom.type));
    return atom.kind === "local" ? (this.copies.get(atom) ?? this.outer!.atom(atom)) : atom;
  }

  *func(fn: Func): Work<Func> {
    const params = fn.params.map((param) => this.binder(param));
    return { ...fn, params, resultType: this.type(fn.resultType), body: yield* descend(this.block(fn.body)) };
  }

  protected *block(block: Block): Work<Block> {
    const bindings: Binding[] = [];
    for (const binding of block.bindings) {
      const copy = yield* this.binding(binding);
      if (copy) bindings.push(copy);
    }
    return { bindings, result: this.atom(block.result) };
  }

  protected *binding(binding: Binding): Work<Binding | undefined> {
    return { local: this.binder(binding.local), term: yield* this.term(binding.term), span: binding.span };
  }

  protected *term(original: Term): Work<Term> {
    if (original.kind === "lambda") return { kind: "lambda", fn: yield* this.func(original.fn) };
    const term = mapAtoms(original, (atom) => this.atom(atom));
    if (term.kind === "instantiate") return { ...term, typeArgs: term.typeArgs.map((arg) => this.type(arg)) };
    if (term.kind === "match") {
      const clauses: Clause[] = [];
      for (const { pattern, body } of term.clauses)
        clauses.push({ pattern: this.pattern(pattern), body: yield* descend(this.block(body)) });
      return { ...term, clauses };
    }
    const blocks: Block[] = [];
    for (const block of blocksOf(term)) blocks.push(yield* descend(this.block(block)));
    return withBlocks(term, blocks);
  }

  private pattern(pattern: Pattern): Pattern {
    if (pattern.kind === "wildcard") return pattern;
    if (pattern.kind === "bind") return { kind: "bind", local: this.binder(pattern.local) };
    return { ...pattern, fields: pattern.fields.map((field) => this.pattern(field)) };
  }
}

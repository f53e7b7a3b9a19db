import {
  type Atom,
  type Binding,
  type Block,
  blocksOf,
  descend,
  type Func,
  globalAtom,
  type Local,
  local,
  mapAtoms,
  type Pattern,
  type Term,
  type Type,
  type Work,
  withBlocks,
} from "@residua/ir-core";

/** Copies code with fresh binders and other types. */
export class Copier {
  private readonly copies = new Map<Local, Local>();

  /** `outer` copies the code around this, and knows its free locals. */
  constructor(
    readonly type: (type: Type) => Type,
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
    let term = mapAtoms(original, (atom) => this.atom(atom));
    if (term.kind === "instantiate") return { ...term, typeArgs: term.typeArgs.map((arg) => this.type(arg)) };
    if (term.kind === "match")
      term = { ...term, clauses: term.clauses.map(({ pattern, body }) => ({ pattern: this.pattern(pattern), body })) };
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

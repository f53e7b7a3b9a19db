import type { Atom, Binding, Block, Local, Pattern, Term } from "./module.js";

export const isAtom = (term: Term): term is Atom =>
  term.kind === "local" || term.kind === "global" || term.kind === "constant";

/** `term` with `f` applied to its own operands. Nested blocks stay as they are. */
export function mapAtoms(term: Term, f: (atom: Atom) => Atom): Term {
  switch (term.kind) {
    case "local":
    case "global":
    case "constant":
      return f(term);
    case "op":
      return { ...term, args: term.args.map((arg) => f(arg)) };
    case "call":
      return { kind: "call", callee: f(term.callee), args: term.args.map((arg) => f(arg)) };
    case "instantiate":
      return { ...term, generic: f(term.generic) };
    case "tuple":
    case "construct":
      return { ...term, fields: term.fields.map((field) => f(field)) };
    case "project":
      return { ...term, tuple: f(term.tuple) };
    case "if":
      return { ...term, condition: f(term.condition) };
    case "match":
      return { ...term, subject: f(term.subject) };
    case "lambda":
      return term;
    case "ref":
      return { kind: "ref", value: f(term.value) };
    case "refRead":
      return { kind: "refRead", cell: f(term.cell) };
    case "refWrite":
      return { kind: "refWrite", cell: f(term.cell), value: f(term.value) };
    case "grad":
      return { kind: "grad", fn: f(term.fn) };
  }
}

/** The operands of `term`, without those of its nested blocks. */
export function atomsOf(term: Term): readonly Atom[] {
  if (term.kind === "op") return term.args;
  const atoms: Atom[] = [];
  mapAtoms(term, (atom) => {
    atoms.push(atom);
    return atom;
  });
  return atoms;
}

export function blocksOf(term: Term): readonly Block[] {
  if (term.kind === "if") return [term.ifTrue, term.ifFalse];
  if (term.kind === "match") return term.clauses.map((clause) => clause.body);
  return term.kind === "lambda" ? [term.fn.body] : [];
}

/** `term` with other nested blocks, in the order of `blocksOf`. */
export function withBlocks(term: Term, blocks: readonly Block[]): Term {
  if (term.kind === "if") return { ...term, ifTrue: blocks[0]!, ifFalse: blocks[1]! };
  if (term.kind === "match")
    return { ...term, clauses: term.clauses.map(({ pattern }, i) => ({ pattern, body: blocks[i]! })) };
  return term.kind === "lambda" ? { kind: "lambda", fn: { ...term.fn, body: blocks[0]! } } : term;
}

export function localsOf(pattern: Pattern): Local[] {
  if (pattern.kind === "wildcard") return [];
  return pattern.kind === "bind" ? [pattern.local] : pattern.fields.flatMap(localsOf);
}

/** Visits `block` and every block nested in it, each after the one that holds it. It uses no call stack. */
export function forEachBlock(block: Block, visit: (block: Block) => void): void {
  const blocks = [block];
  for (const next of blocks) {
    visit(next);
    for (const { term } of next.bindings) for (const nested of blocksOf(term)) blocks.push(nested);
  }
}

/** The binding whose value the block returns, where nothing follows it. */
export function tailOf(block: Block): Binding | undefined {
  const last = block.bindings.at(-1);
  return last?.local === block.result ? last : undefined;
}

/** The names of the globals that `body` uses, at any depth, once for each use. */
export function globalsIn(body: Block): string[] {
  const names: string[] = [];
  forEachBlock(body, ({ bindings, result }) => {
    for (const { term } of bindings)
      for (const atom of atomsOf(term)) if (atom.kind === "global") names.push(atom.name);
    if (result.kind === "global") names.push(result.name);
  });
  return names;
}

/** Whether `test` holds for a term that is bound in `block`, at any depth. */
export function someTerm(block: Block, test: (term: Term) => boolean): boolean {
  let found = false;
  forEachBlock(block, ({ bindings }) => {
    found ||= bindings.some(({ term }) => test(term));
  });
  return found;
}

import {
  type Atom,
  atomsOf,
  type Binding,
  type Block,
  blocksOf,
  descend,
  type Func,
  forEachBlock,
  type Local,
  type Module,
  mapAtoms,
  runWork,
  tailOf,
  typeEquals,
  type Work,
  withBlocks,
} from "@residua/ir-core";
import { entriesOf } from "../entries.js";

/** No call is replaced by its body inside this many branches, so that the residual stays within the reader's limit. */
export const MAX_NESTING = 200;

/** The functions whose only use is one call. Every function must be reachable, so that call lies in another. */
function calledOnce(module: Module): Set<string> {
  const once = new Set<string>();
  const seen = new Set(entriesOf(module));
  const note = (atom: Atom, isCalled: boolean) => {
    if (atom.kind !== "global") return;
    if (isCalled && !seen.has(atom.name)) once.add(atom.name);
    else once.delete(atom.name);
    seen.add(atom.name);
  };
  for (const fn of module.functions.values())
    forEachBlock(fn.body, ({ bindings, result }) => {
      note(result, false);
      for (const { term } of bindings)
        for (const [i, atom] of atomsOf(term).entries()) note(atom, term.kind === "call" && i === 0);
    });
  return once;
}

/** Moves each function that has just one call to the place of that call. No code is copied. */
export function inlineSingleCalls(module: Module): Module {
  if (module.functions.size === 1) return module;
  const once = calledOnce(module);
  const kept = [...module.functions.keys()].filter((name) => !once.has(name));
  const replaced = new Map<Local, Atom>();
  const resolve = (atom: Atom) => (atom.kind === "local" && replaced.get(atom)) || atom;

  function* splice(block: Block, into: Binding[], depth: number): Work<Atom> {
    const alias = (local: Local, atom: Atom) => {
      if (typeEquals(local.type, atom.type)) replaced.set(local, atom);
      else into.push({ local, term: atom });
    };
    for (const binding of block.bindings) {
      const term = mapAtoms(binding.term, resolve);
      const name = term.kind === "call" && term.callee.kind === "global" ? term.callee.name : "";
      if (once.has(name) && depth >= MAX_NESTING) kept.push(name);
      else if (term.kind === "call" && once.has(name)) {
        const { params, body } = module.functions.get(name)!;
        for (const [i, param] of params.entries()) alias(param, term.args[i]!);
        const result = yield* descend(splice(body, into, depth));
        if (binding === tailOf(block)) return result;
        alias(binding.local, result);
        continue;
      }
      const blocks: Block[] = [];
      for (const nested of blocksOf(term)) blocks.push(yield* descend(rewrite(nested, depth + 1)));
      into.push({ ...binding, term: withBlocks(term, blocks) });
    }
    return resolve(block.result);
  }

  function* rewrite(block: Block, depth: number): Work<Block> {
    const bindings: Binding[] = [];
    return { bindings, result: yield* splice(block, bindings, depth) };
  }

  const functions = new Map<string, Func>();
  for (const name of kept) {
    const fn = module.functions.get(name)!;
    functions.set(name, { ...fn, body: runWork(rewrite(fn.body, 0)) });
  }
  return { ...module, functions };
}

import { descend, runWork, type Work } from "../trampoline.js";
import type { Atom, Block, Func, Local } from "./module.js";
import { atomsOf, blocksOf, localsOf } from "./traverse.js";

// Remembered, so that asking about each of many nested functions walks every body once.
const known = new WeakMap<Func | Block, readonly Local[]>();

function* collect(code: Func | Block): Work<readonly Local[]> {
  const remembered = known.get(code);
  if (remembered) return remembered;
  const seen = new Set<Local>("params" in code ? code.params : []);
  const free: Local[] = [];
  const use = (atom: Atom) => {
    if (atom.kind !== "local" || seen.has(atom)) return;
    seen.add(atom);
    free.push(atom);
  };
  const blocks = ["params" in code ? code.body : code];
  for (const block of blocks) {
    for (const { local, term } of block.bindings) {
      seen.add(local);
      atomsOf(term).forEach(use);
      if (term.kind === "match")
        for (const { pattern } of term.clauses) for (const bound of localsOf(pattern)) seen.add(bound);
      if (term.kind === "lambda") (yield* descend(collect(term.fn))).forEach(use);
      else for (const nested of blocksOf(term)) blocks.push(nested);
    }
    use(block.result);
  }
  known.set(code, free);
  return free;
}

/** The locals that `code` uses and does not bind, each once. Those of a recursive lambda include its own local. */
export const freeLocals = (code: Func | Block): readonly Local[] => runWork(collect(code));

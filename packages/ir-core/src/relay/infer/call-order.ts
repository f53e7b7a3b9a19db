import { descend, runWork, type Work } from "../../trampoline.js";
import type { Atom, Func, Module } from "../module.js";
import { atomsOf, forEachBlock } from "../traverse.js";

function globalsIn(fn: Func): Set<string> {
  const names = new Set<string>();
  const note = (atom: Atom) => atom.kind === "global" && names.add(atom.name);
  forEachBlock(fn.body, ({ bindings, result }) => {
    for (const { term } of bindings) atomsOf(term).forEach(note);
    note(result);
  });
  return names;
}

/** The module's functions, each after those that it uses, as far as recursion allows. */
export function calleesFirst({ functions }: Module): Func[] {
  const order: Func[] = [];
  const seen = new Set<string>();
  function* visit(names: Iterable<string>): Work<void> {
    for (const name of names) {
      const fn = functions.get(name);
      if (!fn || seen.has(name)) continue;
      seen.add(name);
      yield* descend(visit(globalsIn(fn)));
      order.push(fn);
    }
  }
  runWork(visit(functions.keys()));
  return order;
}

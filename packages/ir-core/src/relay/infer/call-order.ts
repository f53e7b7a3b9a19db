import { descend, runWork, type Work } from "../../trampoline.js";
import type { Func, Module } from "../module.js";
import { globalsIn } from "../traverse.js";

/** The module's functions, each after those that it uses, as far as recursion allows. */
export function calleesFirst({ functions }: Module): Func[] {
  const order: Func[] = [];
  const seen = new Set<string>();
  function* visit(names: Iterable<string>): Work<void> {
    for (const name of names) {
      const fn = functions.get(name);
      if (!fn || seen.has(name)) continue;
      seen.add(name);
      yield* descend(visit(globalsIn(fn.body)));
      order.push(fn);
    }
  }
  runWork(visit(functions.keys()));
  return order;
}

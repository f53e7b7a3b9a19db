import { type LoopFunction, runWork, type Statement, type Work } from "@residua/ir-core";
import { Copier } from "./copy.js";
import { type Body, hasBodies, mapBodies, someStatement } from "./rewrite.js";

const asksToUnroll = (s: Statement) => s.kind === "for" && s.mode === "unrolled";

/** Writes out each `unrolled` loop. One whose ends are not constants becomes serial. */
export function unrollLoops(fn: LoopFunction): LoopFunction {
  if (!someStatement(fn.body, asksToUnroll)) return fn;
  const copier = new Copier(true);
  function* unroll(body: Body): Work<Body> {
    const out: Statement[] = [];
    for (const s of body) {
      if (asksToUnroll(s)) yield* copier.body([s], out);
      else out.push(hasBodies(s) ? yield* mapBodies(s, unroll) : s);
    }
    return out;
  }
  return { ...fn, body: runWork(unroll(fn.body)) };
}

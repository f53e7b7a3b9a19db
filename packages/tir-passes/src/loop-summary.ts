import { bodiesOf, descend, runWork, type Statement, type Variable, type Work } from "@residua/ir-core";
import { writesMemory } from "./effects.js";
import { type Body, hasBodies } from "./rewrite.js";

/** A loop that carries this many vectors from step to step has had its registers counted by its author. */
const FEWEST_ACCUMULATORS_IN_A_TILE = 4;

export interface LoopSummary {
  readonly writesMemory: boolean;
  readonly isRegisterTile: boolean;
  /** Whether it is a register tile, or has one inside. */
  readonly holdsRegisterTile: boolean;
}

interface Tally {
  writes: boolean;
  hasTile: boolean;
  readonly accumulators: Set<Variable>;
}

/** A summary of each `for` and `block` in `body`. */
export function summariseLoops(body: Body): ReadonlyMap<Statement, LoopSummary> {
  const summaries = new Map<Statement, LoopSummary>();
  const empty = (): Tally => ({ writes: false, hasTile: false, accumulators: new Set() });
  function* scan(list: Body, tally: Tally): Work<void> {
    for (const s of list) {
      if (s.kind === "assign" && s.variable.lanes > 1) tally.accumulators.add(s.variable);
      else if (s.kind === "for" || s.kind === "block") {
        const inner = empty();
        yield* descend(scan(s.body, inner));
        const isRegisterTile = inner.accumulators.size >= FEWEST_ACCUMULATORS_IN_A_TILE;
        const holdsRegisterTile = isRegisterTile || inner.hasTile;
        summaries.set(s, { writesMemory: inner.writes, isRegisterTile, holdsRegisterTile });
        tally.writes ||= inner.writes;
        tally.hasTile ||= holdsRegisterTile;
        for (const v of inner.accumulators) tally.accumulators.add(v);
      } else if (hasBodies(s)) for (const nested of bodiesOf(s)) yield* descend(scan(nested, tally));
      else tally.writes ||= writesMemory(s);
    }
    if (tally.accumulators.size > 0) for (const s of list) if (s.kind === "let") tally.accumulators.delete(s.variable);
  }
  runWork(scan(body, empty()));
  return summaries;
}

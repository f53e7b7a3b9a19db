import { bodiesOf, runWork, type Statement, type Variable, type Work } from "@residua/ir-core";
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
  /** The vectors that are assigned here and declared further out. */
  accumulators: Set<Variable> | undefined;
}

function* scan(list: Body, tally: Tally, summaries: Map<Statement, LoopSummary>): Work<void> {
  let declared: Variable[] | undefined;
  for (let i = 0; i < list.length; i++) {
    const s = list[i]!;
    const { kind } = s;
    if (kind === "let") {
      if (!s.mutable) continue;
      declared ??= [];
      declared.push(s.variable);
    } else if (kind === "assign") {
      if (s.variable.lanes > 1) tally.accumulators = (tally.accumulators ?? new Set<Variable>()).add(s.variable);
    } else if (kind === "for" || kind === "block") {
      const inner: Tally = { writes: false, hasTile: false, accumulators: undefined };
      yield scan(s.body, inner, summaries);
      const isRegisterTile = (inner.accumulators?.size ?? 0) >= FEWEST_ACCUMULATORS_IN_A_TILE;
      const holdsRegisterTile = isRegisterTile || inner.hasTile;
      summaries.set(s, { writesMemory: inner.writes, isRegisterTile, holdsRegisterTile });
      tally.writes ||= inner.writes;
      tally.hasTile ||= holdsRegisterTile;
      tally.accumulators ??= inner.accumulators;
      if (inner.accumulators && tally.accumulators !== inner.accumulators)
        for (const v of inner.accumulators) tally.accumulators!.add(v);
    } else if (hasBodies(s)) for (const nested of bodiesOf(s)) yield scan(nested, tally, summaries);
    else tally.writes ||= writesMemory(s);
  }
  if (declared && tally.accumulators) for (const v of declared) tally.accumulators.delete(v);
}

/** A summary of each `for` and `block` in `body`. */
export function summariseLoops(body: Body): ReadonlyMap<Statement, LoopSummary> {
  const summaries = new Map<Statement, LoopSummary>();
  runWork(scan(body, { writes: false, hasTile: false, accumulators: undefined }, summaries));
  return summaries;
}

export const holdsRegisterTile = (body: Body): boolean =>
  [...summariseLoops(body).values()].some((loop) => loop.isRegisterTile);

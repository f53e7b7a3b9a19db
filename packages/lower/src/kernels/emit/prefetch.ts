// The tiles that pass over one panel of weights take turns to fetch the next, so that it arrives while they compute.

import { add, type Expr, int, mul, offset, PREFETCH_REACH, type StatementBuilder } from "@residua/ir-core";
import { LINE_BYTES, PAGE_BYTES } from "../caches.js";

/** No more lines than this are asked for at once, since each holds one of a few buffers until it arrives. */
const MOST_AT_ONCE = 8;

export interface Panel {
  readonly start: Expr;
  readonly steps: number;
  readonly bytesPerStep: number;
}

/** Starts turn number `turn` of `turns`, and gives what to emit in each step of the tile's loop. */
export function prefetchNextPanel(code: StatementBuilder, panel: Panel, turn: Expr, turns: number): () => void {
  const bytes = panel.steps * panel.bytesPerStep;
  const lines = Math.ceil(bytes / turns / LINE_BYTES);
  const perStep = Math.ceil(panel.bytesPerStep / turns);
  const perTurn = lines <= MOST_AT_ONCE ? lines * LINE_BYTES : perStep * panel.steps;
  if (bytes + turns * perTurn > PREFETCH_REACH) return () => {};
  const fetch = (from: Expr, count: number, apart = LINE_BYTES) => {
    for (let i = 0; i < count; i++) code.emit({ kind: "prefetch", address: offset(from, int(i * apart)) });
  };
  const start = offset(panel.start, add(mul(turn, perTurn), bytes));
  if (lines <= MOST_AT_ONCE) {
    fetch(code.let("ahead", start), lines);
    return () => {};
  }
  if (turns === 1) {
    // The processor follows a single stream by itself, but stalls on the address of each new page.
    fetch(code.let("ahead", start), Math.min(2 * MOST_AT_ONCE, Math.ceil(bytes / PAGE_BYTES)), PAGE_BYTES);
    return () => {};
  }

  const ahead = code.mutable("ahead", start);
  return () => {
    fetch(ahead, Math.ceil(perStep / LINE_BYTES));
    code.assign(ahead, offset(ahead, int(perStep)));
  };
}

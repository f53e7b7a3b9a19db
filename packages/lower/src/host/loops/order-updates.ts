import { type Expr, mentions } from "@residua/ir-core";
import type { Call, Instruction } from "../flow.js";
import { forEachVariable } from "../limits/variables.js";
import { blocksOf } from "./blocks.js";
import type { Loop } from "./loop.js";

type Let = Extract<Instruction, { kind: "let" }>;

/** More values than this do not all stay in registers anyway. */
const MOST_UPDATES = 16;

function ordered(lets: readonly Let[], { args }: Call, params: readonly Expr[]): readonly Let[] {
  const read = new Set<Expr>();
  for (const { value } of lets) forEachVariable(value, (variable) => read.add(variable));
  const updates = lets.filter(({ result }) => !read.has(result));
  if (updates.length > MOST_UPDATES) return lets;
  const order = lets.filter(({ result }) => read.has(result));
  const isFree = (update: Let) => {
    const old = params[args.indexOf(update.result)];
    return updates.every((other) => other === update || !mentions(other.value, old));
  };
  while (updates.length > 0) order.push(...updates.splice(Math.max(updates.findIndex(isFree), 0), 1));
  return order;
}

/**
 * Computes the next value of each scalar after the last use of the present one, where it can, so that both take one
 * register. Otherwise a move joins the chain from turn to turn, and gcc's move of a float costs a cycle.
 */
export function orderUpdates(loop: Loop): void {
  for (const block of blocksOf(loop.body)) {
    const end = block.length - 2;
    const call = block[end];
    if (!call || !loop.isTurn(call)) continue;
    const start = block.findLastIndex((instruction, i) => i < end && instruction.kind !== "let") + 1;
    for (const [i, update] of ordered(block.slice(start, end) as Let[], call, loop.params).entries())
      (block as Instruction[])[start + i] = update;
  }
}

import type { Target } from "@residua/ir-core";
import type { Definition, Procedure } from "../flow.js";
import type { Context } from "../translate/context.js";
import { blocksOf } from "./blocks.js";
import { countAhead } from "./count-ahead.js";
import { deferProducts } from "./defer-products.js";
import { hoistSteadyTensors } from "./hoist.js";
import { Loop } from "./loop.js";
import { orderUpdates } from "./order-updates.js";
import { readAhead } from "./read-ahead.js";

/** Takes work out of the turns of a procedure that calls itself. With `packFor`, weights may be copied for that target. */
export function optimiseLoop(
  context: Context,
  procedure: Procedure,
  definition: Definition,
  packFor: Target | undefined,
): Definition {
  const instructions = blocksOf(definition.body).flat();
  const repeats = instructions.some((instruction) => instruction.kind === "call" && instruction.callee === procedure);
  if (!repeats) return definition;
  const loop = new Loop(context, procedure, definition);
  orderUpdates(loop);
  if (!instructions.some(({ kind }) => kind === "operators")) return loop.definition();
  deferProducts(loop);
  // A loop that calls other procedures often walks the children of a node, which are too few for a block.
  if (instructions.every((instruction) => instruction.kind !== "call" || loop.isTurn(instruction))) readAhead(loop);
  countAhead(loop);
  hoistSteadyTensors(loop, packFor); // last, so that the batched products get packed weights too
  return loop.definition();
}

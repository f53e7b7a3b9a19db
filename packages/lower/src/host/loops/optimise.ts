import type { Target } from "@residua/ir-core";
import type { Definition, Procedure } from "../flow.js";
import type { Context } from "../translate/context.js";
import { blocksOf } from "./blocks.js";
import { countAhead } from "./count-ahead.js";
import { deferProducts } from "./defer-products.js";
import { hoistSteadyTensors } from "./hoist.js";
import { Loop } from "./loop.js";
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
  if (!repeats || !instructions.some(({ kind }) => kind === "operators")) return definition;
  const loop = new Loop(context, procedure, definition);
  deferProducts(loop);
  readAhead(loop);
  countAhead(loop);
  hoistSteadyTensors(loop, packFor); // last, so that the batched products get packed weights too
  return loop.definition();
}

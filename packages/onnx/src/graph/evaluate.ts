// Works out a value that constants alone make, with the reference evaluator.
import { descend, fromBytes, orRefuse, runWork, type TensorValue, type Work } from "@residua/ir-core";
import { evaluateOperator, leavesOf, mapNested, OPERATORS } from "@residua/ops";
import type { Recipe, Value } from "./value.js";

/** No list of extents, axes or scales is longer. */
export const MAX_LIST: number = 2 ** 16;

function* evaluate({ op, args, attrs }: Recipe, done: Map<Value, TensorValue>): Work<TensorValue> {
  for (const operand of leavesOf(args)) {
    if (done.has(operand)) continue;
    done.set(
      operand,
      operand.constant ? fromBytes(operand.constant) : yield* descend(evaluate(operand.parts.recipe!, done)),
    );
  }
  const operands = args.map((arg) => mapNested(arg, (operand) => done.get(operand)!));
  return leavesOf(orRefuse(evaluateOperator(OPERATORS, op, operands, attrs)))[0]!;
}

export const evaluateRecipe = (recipe: Recipe): TensorValue => runWork(evaluate(recipe, new Map()));

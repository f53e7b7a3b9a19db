// A program counter is a whole number that chooses a part of static data: an instruction from a list, or from a vector
// of integers. It names a place in that data just as a subtree does, and it has only as many values as the data has
// parts, so the evaluator keeps it static where it would generalise any other number.
import { elementCount, isInteger, scalarOf } from "@residua/ir-core";
import type { Code, Partial, StaticTensor } from "./partial.js";

const shapeOfIntegers = (value: Partial | undefined): readonly number[] | undefined =>
  value?.kind === "tensor" && isInteger(value.atom.value.dtype) ? value.atom.value.shape : undefined;

export const isWholeNumber = (value: Partial | undefined): value is StaticTensor =>
  shapeOfIntegers(value)?.length === 0;

export const numberIn = (value: StaticTensor): number => Number(scalarOf(value.atom.value));

/** An operator was folded. */
export function noteFolding(operands: readonly Partial[], givesBool: boolean, time: number): void {
  const [first, second] = operands;
  const table = shapeOfIntegers(first) ?? [];
  if (givesBool) {
    for (const operand of operands) if (isWholeNumber(operand)) operand.comparedAt = time;
  } else if (table.length > 0 && isWholeNumber(second)) second.chose = { among: elementCount(table) };
}

/** A call that began at `since` has been unfolded. If it compared a number while it held data, the number chose. */
export function noteUnfolding(code: Code, operands: readonly (Partial | undefined)[], since: number): void {
  let among = 0;
  for (const operand of operands) if (operand?.kind === "construct") among = Math.max(among, operand.weight);
  for (const operand of among > 0 ? operands : [])
    if (operand?.kind === "tensor" && (operand.comparedAt ?? 0) > since) operand.chose = { among, through: code };
}

/** How many values `number` may take, if it is a program counter of the recursive function `code`. */
export function rangeAsCounter(number: Partial | undefined, code: Code): number | undefined {
  return number?.kind === "tensor" && number.chose?.through !== code ? number.chose?.among : undefined;
}

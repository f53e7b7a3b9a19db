import { type Expr, expressionsOf, somePart, sourcesOf, type Tensor } from "@residua/ir-core";
import type { Instruction, Operators } from "../flow.js";

/** The sizes of `@main` last for a whole run. The others belong to one value. */
const isLocalSize = (e: Expr): boolean => e.kind === "size" && e.name.startsWith("%");

/** Adds to `steady` what `instruction` makes of steady variables alone. */
export function noteSteady(instruction: Instruction, steady: Set<Expr>): void {
  const varies = (part: Expr) =>
    (part.kind === "variable" && !steady.has(part)) || part.kind === "load" || isLocalSize(part);
  if (instruction.kind === "constant" || (instruction.kind === "let" && !somePart(instruction.value, varies)))
    steady.add(instruction.result);
}

/** Those of a region's `tensors` that depend only on constants and on the variables for which `isGiven` holds. */
export function determinedBy(
  isGiven: (holder: Expr) => boolean,
  region: Operators,
  tensors: readonly Tensor[],
): Set<Tensor> {
  const determined = new Set<Tensor>();
  for (const tensor of tensors) {
    const isFixed =
      (tensor.kind !== "placeholder" || isGiven(region.holders.get(tensor)!)) &&
      sourcesOf(tensor).every((source) => determined.has(source)) &&
      !expressionsOf(tensor).some((e) => somePart(e, isLocalSize));
    if (isFixed) determined.add(tensor);
  }
  return determined;
}

/** Those of `tensors`, which are in order, that are or depend on one for which `isSeed` holds. */
export function dependingOn(isSeed: (tensor: Tensor) => boolean, tensors: readonly Tensor[]): Set<Tensor> {
  const dependent = new Set<Tensor>();
  for (const tensor of tensors)
    if (isSeed(tensor) || sourcesOf(tensor).some((source) => dependent.has(source))) dependent.add(tensor);
  return dependent;
}

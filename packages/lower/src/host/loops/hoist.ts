// What a loop computes from steady parameters alone moves to a region of its own, which is remembered: it runs again
// only when its inputs are other values. It stays where it was, so a branch that is never taken still costs nothing, and
// an inner loop that starts many times on the same weights prepares them once.
import { type Expr, somePart, sourcesOf, type Target, type Tensor, type Variable } from "@residua/ir-core";
import type { Instruction, Operators } from "../flow.js";
import { regionOf, rewriteInstructions, tensorsOf } from "./blocks.js";
import type { Loop } from "./loop.js";
import { WeightPacker } from "./pack-weights.js";
import { dependingOn, determinedBy, noteSteady } from "./steadiness.js";
import { countOf, holderFor, Inputs, isView, replaceTensors } from "./tensors.js";

/** What is steady, and not known at compile time. */
function movableIn(region: Operators, steady: ReadonlySet<Expr>): Set<Tensor> {
  const tensors = tensorsOf(region);
  const determined = determinedBy((holder) => steady.has(holder), region, tensors);
  const unknown = dependingOn(({ kind }) => kind === "placeholder", tensors);
  return new Set([...determined].filter((tensor) => unknown.has(tensor)));
}

/** Views, broadcasts and scalars cost no more to compute than to read back. */
function isWorthKeeping(tensor: Tensor): boolean {
  if (tensor.kind === "placeholder" || isView(tensor)) return false;
  if (tensor.kind !== "compute" || somePart(tensor.body, (part) => part.kind === "reduce")) return true;
  return tensor.shape.length > 0 && !sourcesOf(tensor).every((source) => countOf(source.shape) < countOf(tensor.shape));
}

function hoistFrom(original: Operators, steady: Set<Expr>, packFor: Target | undefined): Instruction[] {
  const weights = movableIn(original, steady);
  if (weights.size === 0) return [original];
  const inputs = new Inputs();
  const packer = packFor && new WeightPacker(weights, packFor);
  const region = packer ? replaceTensors(original, new Map(), inputs, packer.rewrite) : original;
  const holders = new Map(Array.from(region.results, ([holder, tensor]) => [tensor, holder]));
  const [needed, hoisted, replacements] = [
    new Set(holders.keys()),
    new Map<Variable, Tensor>(),
    new Map<Tensor, Tensor>(),
  ];
  for (const tensor of tensorsOf(region).reverse()) {
    if (!needed.has(tensor)) continue;
    if (packer?.copies.has(tensor) || (weights.has(tensor) && isWorthKeeping(tensor))) {
      const holder = holders.get(tensor) ?? holderFor(tensor.name, tensor);
      hoisted.set(holder, tensor);
      steady.add(holder);
      replacements.set(tensor, inputs.add(holder, tensor.dtype, tensor.shape));
    } else for (const source of sourcesOf(tensor)) needed.add(source);
  }
  if (hoisted.size === 0) return [original];
  const rest = { ...region, results: new Map([...region.results].filter(([holder]) => !hoisted.has(holder))) };
  return [{ ...regionOf(hoisted, new Map(), region), isRemembered: true }, replaceTensors(rest, replacements, inputs)];
}

/** With `packFor`, the steady weights of products are also rearranged for that target. */
export function hoistSteadyTensors(loop: Loop, packFor: Target | undefined): void {
  const [steady, exits] = [new Set(loop.steady), loop.exits()];
  loop.body = rewriteInstructions(loop.body, (instruction, block) => {
    noteSteady(instruction, steady);
    return instruction.kind === "operators" && !exits.has(block)
      ? hoistFrom(instruction, steady, packFor)
      : [instruction];
  });
}

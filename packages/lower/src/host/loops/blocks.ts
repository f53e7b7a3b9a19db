import {
  descend,
  type Placeholder,
  runWork,
  type Tensor,
  tensorsInOrder,
  type Variable,
  type Work,
} from "@residua/ir-core";
import type { Instruction, Operators } from "../flow.js";
import { analyseLiveness, type LiveBlock } from "../liveness.js";

export type Block = readonly Instruction[];

/** `body` and every block in it, each after the one that holds it. */
export function blocksOf(body: Block): Block[] {
  const blocks = [body];
  for (const block of blocks)
    for (const instruction of block)
      if (instruction.kind === "branch") for (const arm of instruction.arms) blocks.push(arm);
  return blocks;
}

/** Replaces each instruction but the branches, in the order that they are written. */
export function rewriteInstructions(
  body: Block,
  rewrite: (instruction: Instruction, block: Block) => Block,
): Instruction[] {
  function* visit(block: Block): Work<Instruction[]> {
    const rewritten: Instruction[] = [];
    for (const instruction of block) {
      if (instruction.kind === "branch") {
        const arms: Instruction[][] = [];
        for (const arm of instruction.arms) arms.push(yield* descend(visit(arm)));
        rewritten.push({ ...instruction, arms });
      } else for (const part of rewrite(instruction, block)) rewritten.push(part);
    }
    return rewritten;
  }
  return runWork(visit(body));
}

/** `body` with nothing dead, and with a `return` at the end of each path. */
export function pruned(body: Block): Instruction[] {
  function* visit({ instructions }: LiveBlock): Work<Instruction[]> {
    const kept: Instruction[] = [];
    for (const { instruction, arms: liveArms, isTail } of instructions) {
      if (instruction.kind === "branch") {
        const arms: Instruction[][] = [];
        for (const arm of liveArms) arms.push(yield* descend(visit(arm)));
        kept.push({ ...instruction, arms, results: isTail ? [] : instruction.results });
      } else kept.push(instruction);
      if (instruction.kind === "call" && isTail) kept.push({ kind: "return", values: instruction.results });
    }
    return kept;
  }
  return runWork(visit(analyseLiveness(body).body));
}

export const tensorsOf = ({ results }: Operators): Tensor[] => tensorsInOrder([...results.values()]);

/** A region that computes `results` from the placeholders of `added` and of the region that it comes `from`. */
export function regionOf(
  results: Iterable<readonly [Variable, Tensor]>,
  added: ReadonlyMap<Placeholder, Variable>,
  from?: Operators,
): Operators {
  const holders = new Map<Placeholder, Variable>();
  const region: Operators = { kind: "operators", origins: new Map(), ...from, holders, results: new Map(results) };
  for (const tensor of tensorsOf(region))
    if (tensor.kind === "placeholder") holders.set(tensor, added.get(tensor) ?? from!.holders.get(tensor)!);
  return region;
}

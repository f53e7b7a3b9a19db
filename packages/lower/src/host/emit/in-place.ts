// A program that carries state, such as a step of training, may write each result over the argument that it replaces.
// Only the region that ends the program does so, and only once nothing can fail, so a refused run changes no argument.
import { allOf, and, type Expr, eq, type Placeholder, type Tensor, type Variable } from "@residua/ir-core";
import { IMMORTAL, RECORD } from "@residua/runtime";
import { isRecord, type Operators } from "../flow.js";
import type { LiveBlock, LiveInstruction } from "../liveness.js";
import { int32, loadAt } from "../records.js";

export interface InPlace {
  readonly region: LiveInstruction;
  /** The argument that each of its results may overwrite. */
  readonly homes: ReadonlyMap<Tensor, Placeholder>;
  /** The tensors that it reads from calls, branches and data. Any of them may be an argument under another name. */
  readonly strangers: readonly Variable[];
}

/** `params` are the slots of the arguments, of which the first `count` may be overwritten. */
export function findInPlace(
  { instructions }: LiveBlock,
  params: readonly Variable[],
  count: number,
): InPlace | undefined {
  const [region, end] = [
    instructions.findLast(({ instruction }) => instruction.kind !== "let" && instruction.kind !== "return"),
    instructions.at(-1)?.instruction,
  ];
  if (count === 0 || region?.instruction.kind !== "operators" || end?.kind !== "return") return undefined;
  const known = new Set<Expr>(params);
  for (const { instruction } of instructions) {
    if (instruction.kind === "constant") known.add(instruction.result);
    if (instruction.kind === "operators") for (const result of instruction.results.keys()) known.add(result);
  }
  const isStranger = (value: Expr) => isRecord(value) && !known.has(value);
  if (end.values.some(isStranger)) return undefined;

  const { holders, results }: Operators = region.instruction;
  const inputs = new Map(region.inputs.map((input) => [holders.get(input)!, input]));
  // Two placeholders of one argument could be read in either order.
  if (inputs.size < region.inputs.length) return undefined;
  const ending = new Set(region.last);
  const homes = new Map<Tensor, Placeholder>();
  for (const [i, param] of params.slice(0, count).entries()) {
    const result = results.get(end.values[i] as Variable);
    if (result && isRecord(param) && ending.has(param)) homes.set(result, inputs.get(param)!);
  }
  return { region, homes, strangers: [...inputs.keys()].filter(isStranger) };
}

/** Arguments are immortal, so a tensor on the heap is none of them. */
export const areOnHeap = (tensors: readonly Variable[]): Expr =>
  allOf(tensors.map((tensor) => eq(and(loadAt("int32", tensor, RECORD.count), int32(IMMORTAL)), int32(0))));

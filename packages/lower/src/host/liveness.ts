// One backward walk over a procedure. It drops what is pure and unused, finds the calls and branches in tail
// position, and marks where each variable is last used in its block. A block looks only at itself: whether a variable
// from outside is its to release is settled on the way down, when code is emitted.
import {
  descend,
  type Expr,
  forEachPart,
  type Placeholder,
  runWork,
  tensorsInOrder,
  type Variable,
  type Work,
} from "@residua/ir-core";
import type { Instruction } from "./flow.js";

export interface LiveInstruction {
  readonly instruction: Instruction;
  /** The variables that it uses, and that nothing later in the block does. */
  readonly last: readonly Variable[];
  /** The variables that it defines, and that nothing uses. */
  readonly unused: ReadonlySet<Variable>;
  /** Whether it gives the procedure's results. */
  readonly isTail: boolean;
  readonly arms: readonly LiveBlock[];
  /** What a region reads. */
  readonly inputs: readonly Placeholder[];
}

export interface LiveBlock {
  readonly instructions: readonly LiveInstruction[];
  readonly free: ReadonlySet<Variable>;
}

export interface Liveness {
  readonly body: LiveBlock;
  /** The variables that are stored in a record, or passed to a call or out of an arm. */
  readonly escaping: ReadonlySet<Expr>;
  readonly returned: ReadonlySet<Expr>;
  /** The results of regions that are still needed after some call. */
  readonly acrossCalls: ReadonlySet<Variable>;
}

const NOTHING: ReadonlySet<Variable> = new Set();

function resultsOf(instruction: Instruction): readonly Variable[] {
  if (instruction.kind === "operators") return [...instruction.results.keys()];
  if ("result" in instruction) return [instruction.result];
  return "results" in instruction ? instruction.results : [];
}

/** The values that `instruction` takes ownership of. */
export function handedTo(instruction: Instruction): readonly Expr[] {
  if (instruction.kind === "construct") return instruction.fields;
  if (instruction.kind === "call") return instruction.args;
  return "values" in instruction ? instruction.values : [];
}

function borrowedBy(instruction: Instruction): readonly Expr[] {
  switch (instruction.kind) {
    case "let":
    case "size":
      return [instruction.value];
    case "check":
      return [instruction.condition];
    case "unpack":
      return [instruction.record];
    case "write":
    case "vacate":
      return [instruction.cell];
    case "fill":
      return [instruction.buffer, instruction.at, instruction.value];
    case "branch":
      return [instruction.selector];
    default:
      return [];
  }
}

const isPure = ({ kind }: Instruction) =>
  kind === "let" ||
  kind === "constant" ||
  kind === "operators" ||
  kind === "buffer" ||
  kind === "construct" ||
  kind === "unpack";

export function analyseLiveness(body: readonly Instruction[]): Liveness {
  const escaping = new Set<Expr>();
  const returned = new Set<Expr>();
  const acrossCalls = new Set<Variable>();
  const callsAfterLastUse = new Map<Variable, number>();
  let calls = 0;

  function* analyse(block: readonly Instruction[], isTailBlock: boolean): Work<LiveBlock> {
    const live = new Set<Variable>();
    let kept: LiveInstruction[] = [];
    /** What the block returns, while only measurements of it have been seen. */
    let returns: readonly Expr[] | undefined;
    for (let i = block.length - 1; i >= 0; i--) {
      let instruction = block[i]!;
      if (instruction.kind === "yield" && isTailBlock) instruction = { ...instruction, kind: "return" };
      const results = resultsOf(instruction);
      if (isPure(instruction) && !results.some((result) => live.has(result))) continue;

      const passesOn = returns?.length === results.length && results.every((result, at) => result === returns![at]);
      const isTail = passesOn && (instruction.kind === "call" || instruction.kind === "branch");
      if (isTail) {
        kept = [];
        live.clear();
      }
      const measures = instruction.kind === "size" || (instruction.kind === "check" && instruction.received);
      if (!measures) returns = instruction.kind === "return" ? instruction.values : undefined;

      const unused = results.length > 0 ? new Set(results.filter((result) => !live.delete(result))) : NOTHING;
      const last: Variable[] = [];
      const use = (part: Expr) => {
        if (part.kind !== "variable" || live.has(part)) return;
        live.add(part);
        last.push(part);
        if (!callsAfterLastUse.has(part)) callsAfterLastUse.set(part, calls);
      };

      const arms: LiveBlock[] = [];
      let inputs: Placeholder[] = [];
      if (instruction.kind === "branch") {
        for (const arm of instruction.arms) arms.push(yield* descend(analyse(arm, isTail)));
        for (const { free } of arms) free.forEach(use);
      } else if (instruction.kind === "operators") {
        const { holders } = instruction;
        for (const result of unused) instruction.results.delete(result);
        for (const result of instruction.results.keys())
          if (callsAfterLastUse.get(result) !== calls) acrossCalls.add(result);
        inputs = tensorsInOrder([...instruction.results.values()]).filter((tensor) => tensor.kind === "placeholder");
        for (const input of inputs) use(holders.get(input)!);
      } else if (instruction.kind === "call") calls++;
      for (const value of handedTo(instruction)) {
        use(value);
        (instruction.kind === "return" ? returned : escaping).add(value);
      }
      for (const value of borrowedBy(instruction)) forEachPart(value, use);
      kept.push({ instruction, last, unused, isTail, arms, inputs });
    }
    return { instructions: kept.reverse(), free: live };
  }

  return { body: runWork(analyse(body, false)), escaping, returned, acrossCalls };
}

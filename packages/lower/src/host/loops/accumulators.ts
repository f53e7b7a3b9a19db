// Finds the parameters of a loop that are only added to. Such a tensor must be one thread through the whole loop: each
// version of it is used once, by a sum, by the next turn or as a result. Then whatever is added on the way reaches the
// loop's result exactly once and is seen nowhere else, so it may as well be added later.
import {
  constantOf,
  descend,
  type Expr,
  exprsEqual,
  runWork,
  type Tensor,
  type Variable,
  type Work,
} from "@residua/ir-core";
import { type Branch, type Instruction, isRecord, type Operators } from "../flow.js";
import { handedTo } from "../liveness.js";
import { type Block, tensorsOf } from "./blocks.js";
import type { Loop } from "./loop.js";
import { dependingOn } from "./steadiness.js";

/** A result of a region that is an accumulator plus some terms. */
export interface Addition {
  readonly region: Operators;
  readonly result: Variable;
  readonly accumulator: Tensor;
  readonly terms: readonly Tensor[];
  /** Which of the loop's results it ends up in. */
  readonly place: number;
}

/** Sums share parts, so writing one out in full could take exponential time. */
const MOST_TERMS = 32;

function addendsOf(tensor: Tensor): Tensor[] {
  if (tensor.kind !== "compute" || tensor.body.kind !== "binary" || tensor.body.op !== "add") return [];
  const whole = [tensor.body.a, tensor.body.b].flatMap((e) =>
    e.kind === "read" &&
    exprsEqual(e.tensor.shape, tensor.shape) &&
    e.indices.every((index, dim) => index === tensor.axes[dim] || constantOf(tensor.shape[dim]!) === 1)
      ? [e.tensor]
      : [],
  );
  return whole.length === 2 ? whole : [];
}

function termsOf(sum: Tensor): Tensor[] {
  const [terms, waiting] = [[] as Tensor[], [sum]];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const addends = terms.length + waiting.length < MOST_TERMS ? addendsOf(next) : [];
    if (addends.length === 0) terms.push(next);
    waiting.push(...addends.reverse());
  }
  return terms;
}

/** Where the only use that `region` makes of `accumulator` is to add to it. */
function additionTo(accumulator: Tensor, region: Operators): Omit<Addition, "place"> | undefined {
  const dependent = dependingOn((tensor) => tensor === accumulator, tensorsOf(region));
  const [only, ...others] = [...region.results].filter(([, tensor]) => dependent.has(tensor));
  if (!only || others.length > 0) return undefined;
  const terms = termsOf(only[1]);
  const carriers = terms.filter((term) => dependent.has(term));
  if (carriers.length > 1 || carriers[0] !== accumulator) return undefined;
  return { region, result: only[0], accumulator, terms: terms.filter((term) => term !== accumulator) };
}

/** What has become of the thread at the end of a block. */
type End = Variable | "returned" | "broken";

class Thread {
  readonly additions: Omit<Addition, "place">[] = [];
  private readonly versions = new Set<Expr>();

  /** Until `place` is known, the thread is followed only along the paths with no further turn. */
  constructor(
    private readonly loop: Loop,
    private readonly param: number,
    public place: number | undefined,
    private readonly inputsOf: (region: Operators) => readonly (readonly [Tensor, Variable])[],
  ) {}

  /** Where `current` is among `values`, if it is there once and no older version is. */
  private soleUse(values: readonly Expr[], current: Variable): number | undefined {
    const at = values.indexOf(current);
    return at >= 0 && values.every((value, i) => i === at || !this.versions.has(value)) ? at : undefined;
  }

  private step(instruction: Instruction, current: Variable): End {
    if (instruction.kind === "operators") {
      const read = this.inputsOf(instruction).filter(([, holder]) => this.versions.has(holder));
      if (read.length === 0) return current;
      const addition = read.length === 1 && read[0]![1] === current ? additionTo(read[0]![0], instruction) : undefined;
      if (addition) this.additions.push(addition);
      return addition?.result ?? "broken";
    }
    const handed = handedTo(instruction);
    if (instruction.kind === "return") {
      const at = this.soleUse(handed, current);
      this.place ??= at;
      return at !== undefined && at === this.place ? "returned" : "broken";
    }
    if (this.loop.isTurn(instruction)) {
      if (this.soleUse(handed, current) !== this.param) return "broken";
      return this.place === undefined ? "returned" : instruction.results[this.place]!;
    }
    return instruction.kind !== "yield" && handed.some((value) => this.versions.has(value)) ? "broken" : current;
  }

  /** Either every arm yields the thread at one place, or none touches it. */
  private *branch({ arms, results }: Branch, current: Variable): Work<End> {
    const ends = new Set<End>();
    for (const arm of arms) {
      const end = yield* descend(this.follow(arm, current));
      if (end === "broken") return end;
      if (end === "returned") continue;
      const values = handedTo(arm.at(-1)!);
      const isUntouched = end === current && !values.some((value) => this.versions.has(value));
      ends.add(isUntouched ? current : (results[this.soleUse(values, end) ?? -1] ?? "broken"));
    }
    return ends.size > 1 ? "broken" : ([...ends][0] ?? "returned");
  }

  *follow(block: Block, first: Variable): Work<End> {
    let current: End = first;
    for (const instruction of block) {
      if (typeof current === "string") break;
      this.versions.add(current);
      current =
        instruction.kind === "branch" ? yield* this.branch(instruction, current) : this.step(instruction, current);
    }
    return current;
  }
}

export function findAdditions(loop: Loop): Addition[] {
  const inputs = new Map<Operators, (readonly [Tensor, Variable])[]>();
  function inputsOf(region: Operators) {
    if (!inputs.has(region)) {
      const read = tensorsOf(region).filter((tensor) => tensor.kind === "placeholder");
      inputs.set(
        region,
        read.map((input) => [input, region.holders.get(input)!]),
      );
    }
    return inputs.get(region)!;
  }
  return loop.params.flatMap((param, at) => {
    if (!isRecord(param) || loop.steady.has(param)) return [];
    const scout = new Thread(loop, at, undefined, inputsOf);
    if (runWork(scout.follow(loop.body, param)) === "broken" || scout.place === undefined) return [];
    const { place } = scout;
    const thread = new Thread(loop, at, place, inputsOf);
    return runWork(thread.follow(loop.body, param)) === "returned"
      ? thread.additions.map((addition) => ({ ...addition, place }))
      : [];
  });
}

// Finds the parameters of a loop that are only added to. Such a tensor must be one thread through the whole loop: each
// version of it is used once, by a sum, by the next turn or as a result. Then whatever is added on the way reaches the
// loop's result exactly once and is seen nowhere else, so it may as well be added later.
import {
  constantOf,
  descend,
  type Expr,
  exprsEqual,
  runWork,
  sourcesOf,
  type Tensor,
  type Variable,
  type Work,
} from "@residua/ir-core";
import { type Branch, type Instruction, isRecord, type Operators } from "../flow.js";
import { handedTo } from "../liveness.js";
import { type Block, tensorsOf } from "./blocks.js";
import type { Loop } from "./loop.js";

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

/** Who reads what in a region. */
class Uses {
  /** The placeholder of each variable that it reads. */
  readonly inputs = new Map<Expr, Tensor>();
  private readonly readers = new Map<Tensor, Tensor[]>();
  private readonly results: ReadonlyMap<Tensor, Variable>;

  constructor(private readonly region: Operators) {
    this.results = new Map(Array.from(region.results, ([holder, tensor]) => [tensor, holder]));
    for (const tensor of tensorsOf(region)) {
      this.readers.set(tensor, []);
      if (tensor.kind === "placeholder") this.inputs.set(region.holders.get(tensor)!, tensor);
      for (const source of sourcesOf(tensor)) this.readers.get(source)!.push(tensor);
    }
  }

  /** Where the only use of `holder` is a chain of sums that ends in a result. */
  additionTo(holder: Variable): Omit<Addition, "place"> | undefined {
    const [accumulator, terms] = [this.inputs.get(holder)!, [] as Tensor[]];
    for (let sum = accumulator; ; ) {
      const [readers, result] = [this.readers.get(sum)!, this.results.get(sum)];
      if (result) return readers.length === 0 ? { region: this.region, result, accumulator, terms } : undefined;
      const others = readers.length === 1 ? addendsOf(readers[0]!).filter((addend) => addend !== sum) : [];
      if (others.length !== 1) return undefined;
      terms.push(...termsOf(others[0]!));
      sum = readers[0]!;
    }
  }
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
    private readonly usesIn: (region: Operators) => Uses,
  ) {}

  /** Where `current` is among `values`, if it is there once and no older version is. */
  private soleUse(values: readonly Expr[], current: Variable): number | undefined {
    const at = values.indexOf(current);
    return at >= 0 && values.every((value, i) => i === at || !this.versions.has(value)) ? at : undefined;
  }

  private step(instruction: Instruction, current: Variable): End {
    if (instruction.kind === "operators") {
      const uses = this.usesIn(instruction);
      const [few, many] =
        uses.inputs.size < this.versions.size ? [uses.inputs, this.versions] : [this.versions, uses.inputs];
      const read = [...few.keys()].filter((holder) => many.has(holder));
      if (read.length === 0) return current;
      const addition = read.length === 1 && read[0] === current ? uses.additionTo(current) : undefined;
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
  const uses = new Map<Operators, Uses>();
  function usesIn(region: Operators): Uses {
    if (!uses.has(region)) uses.set(region, new Uses(region));
    return uses.get(region)!;
  }
  // Where two threads are added together, the second is just a term of the first.
  const taken = new Set<number>();
  return loop.params.flatMap((param, at) => {
    if (!isRecord(param) || loop.steady.has(param)) return [];
    const scout = new Thread(loop, at, undefined, usesIn);
    if (runWork(scout.follow(loop.body, param)) === "broken" || scout.place === undefined) return [];
    const { place } = scout;
    const thread = new Thread(loop, at, place, usesIn);
    if (taken.has(place) || runWork(thread.follow(loop.body, param)) !== "returned") return [];
    taken.add(place);
    return thread.additions.map((addition) => ({ ...addition, place }));
  });
}

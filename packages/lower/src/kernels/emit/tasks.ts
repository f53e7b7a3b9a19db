import {
  add,
  cast,
  declaredBy,
  div,
  type Expr,
  type ExprLike,
  FALSE,
  forEachPart,
  forEachStatement,
  ge,
  int,
  type LoopFunction,
  mapStatement,
  mul,
  operandsOf,
  replaceParts,
  type Statement,
  StatementBuilder,
  select,
  size,
  type Target,
  TRUE,
  type Variable,
  variable,
} from "@residua/ir-core";
import { estimateCount } from "../extent.js";

/** Below this many cycles, waking a second thread and moving its data costs more than it saves. */
const CYCLES_WORTH_SHARING = 8_000;
const SCRATCH_GAP_BYTES = 128 << 10;

/** Collects the functions of one kernel. Each takes as parameters whatever its body uses from outside. */
export class KernelBuilder {
  constructor(
    private readonly name: string,
    readonly target: Target,
    readonly code = new StatementBuilder(),
    readonly functions: LoopFunction[] = [],
  ) {}

  /** The same kernel, for code that is already inside a task and a hot function. */
  within(): KernelBuilder {
    return new KernelBuilder(this.name, { ...this.target, threads: 1, jit: false }, this.code, this.functions);
  }

  /** Makes a function of what `emit` emits, and gives its name and the variables to pass after `leading`. */
  outline(
    suffix: string,
    leading: readonly Variable[],
    emit: () => void,
    inline?: "never",
  ): { name: string; outside: Expr[] } {
    const open = this.code.collect(emit);
    const { variables, sizes } = freeIn(open, leading);
    const close = (e: Expr) => replaceParts(e, (part) => (part.kind === "size" ? sizes.get(part.name) : undefined));
    const closeAll = (body: readonly Statement[]): Statement[] => body.map((s) => mapStatement(s, close, closeAll));
    const name = `${this.name}_${suffix}${this.functions.length}`;
    const params = [...leading, ...variables, ...sizes.values()];
    this.functions.push({
      name,
      params,
      results: [],
      body: sizes.size > 0 ? closeAll(open) : open,
      ...(inline && { inline }),
    });
    return { name, outside: [...variables, ...[...sizes.keys()].map(size)] };
  }

  /** Emits through a call where the target is a JIT, which optimises a function only once it has returned. */
  hot(emit: () => void): void {
    if (!this.target.jit) {
      emit();
      return;
    }
    const { name, outside } = this.outline("strip", [], emit, "never");
    this.code.call(name, outside);
  }

  /** Whether loops of these extents are worth all threads. */
  isShared(extents: readonly Expr[], cyclesPerStep: number): Expr {
    if (this.target.threads === 1) return FALSE;

    const known = estimateCount(extents.filter((extent) => extent.kind === "literal")) * cyclesPerStep;
    const sizes = extents.filter((extent) => extent.kind !== "literal");
    if (sizes.length === 0 || known >= CYCLES_WORTH_SHARING) return known >= CYCLES_WORTH_SHARING ? TRUE : FALSE;
    // In floats, since the number of steps may not fit an index.
    const steps = sizes.map((extent) => cast("float32", extent)).reduce((a, b) => mul(a, b));
    return this.code.let("shared", ge(steps, CYCLES_WORTH_SHARING / known));
  }

  /** Runs `emitRange` on consecutive ranges that together make up `items`: on all threads where `shared` holds. */
  share(
    items: Expr,
    shared: Expr,
    tasksPerThread: number,
    emitRange: (from: Expr, to: Expr, thread: Expr) => void,
  ): void {
    if (shared.kind === "literal" && !shared.value) {
      emitRange(int(0), items, int(0));
      return;
    }
    const count = int(this.target.threads * tasksPerThread);
    const [task, thread] = [variable("task"), variable("thread")];
    const tasks = shared.kind === "literal" ? count : this.code.let("tasks", select(shared, count, 1));
    // The product of a task's number and the number of items stays small, as an item is never tiny.
    const bound = (at: Expr) => this.code.let("bound", div(mul(at, items), tasks));
    const { name, outside } = this.outline("task", [task, thread], () =>
      emitRange(bound(task), bound(add(task, 1)), thread),
    );
    this.code.if(
      shared,
      () => this.code.emit({ kind: "parallel", name, count, args: outside }),
      () => this.code.call(name, [int(0), int(0), ...outside]),
    );
  }
}

/** The variables that `body` uses and does not declare, in order of first use, and a variable for each size. */
function freeIn(body: readonly Statement[], bound: readonly Variable[]) {
  const sizes = new Map<string, Variable>();
  const known = new Set<Expr>(bound);
  const free: Variable[] = [];
  const note = (e: Expr) => {
    if (e.kind === "size" && !sizes.has(e.name)) sizes.set(e.name, variable(`size${sizes.size}`));
    if (e.kind !== "variable" || known.has(e)) return;
    known.add(e);
    free.push(e);
  };
  forEachStatement(body, (s) => {
    for (const operand of operandsOf(s)) forEachPart(operand, note);
    for (const declared of declaredBy(s)) known.add(declared);
  });
  return { variables: free, sizes };
}

/** The distance between threads' scratch memory. The gap keeps one core's prefetcher off the lines that the next writes. */
export const scratchStride = (bytes: ExprLike, { threads }: Target): Expr =>
  add(bytes, threads > 1 ? SCRATCH_GAP_BYTES : 0);

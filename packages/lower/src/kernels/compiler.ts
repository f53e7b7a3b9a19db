import { type Expr, int, type LoopFunction, type Statement, type Variable, variable } from "@residua/ir-core";
import { optimiseKernel } from "@residua/tir-passes";
import { packConstants } from "./constants/pack.js";
import type { ConstantPool } from "./constants/pool.js";
import { emitLoops } from "./emit/loops.js";
import { closeNest } from "./emit/signature.js";
import { KernelBuilder } from "./emit/tasks.js";
import type { Nest, Owned } from "./nest/nest.js";
import type { PlacedNest } from "./nest/place.js";
import type { KernelOptions } from "./region.js";
import { mergeOutputAxes, mergeReductionAxes, sortedByStride } from "./schedule/merge-axes.js";
import { dominantRead } from "./schedule/orient.js";
import { chooseSchedule } from "./schedule/schedule.js";
import { allocate } from "./storage.js";
import { emitWinograd, scratchBytesPerThread } from "./winograd/emit.js";
import { transformFilters } from "./winograd/filters.js";
import { planWinograd, type WinogradPlan } from "./winograd/plan.js";

export interface KernelCall {
  readonly statement: Extract<Statement, { kind: "call" }>;
  readonly template: string;
  readonly scratch?: Owned | undefined;
}

export interface Circumstances {
  /** Whether the result may lie over one of the reads. */
  readonly inPlace?: boolean;
  /** Whether it runs inside a task, and so on one thread. */
  readonly inTask?: boolean;
  readonly filtersStream?: boolean;
}

function withReductionInOrder(nest: Nest, vectorAxis: Variable | undefined): Nest {
  const source = nest.reduction && dominantRead({ ...nest, reads: nest.reads.filter((read) => read.inTerm) });
  if (!nest.reduction) return nest;
  const axes = sortedByStride(nest.reduction.axes, source ?? nest.output, vectorAxis);
  return { ...nest, reduction: { ...nest.reduction, axes } };
}

/** Turns nests into functions, and compiles equal ones once. */
export class KernelCompiler {
  private readonly names = new Map<string, string>();
  private readonly winogradPlans = new WeakMap<PlacedNest, WinogradPlan | undefined>();
  private readonly unoptimised: LoopFunction[] = [];

  constructor(
    private readonly options: KernelOptions,
    private readonly pool: ConstantPool,
  ) {}

  /** A call of the function that `emit` writes, unless there is one for `key` already. */
  call(
    key: string,
    hint: string,
    params: readonly Variable[],
    args: readonly Expr[],
    emit: (kernel: KernelBuilder) => void,
  ): KernelCall["statement"] {
    let name = this.names.get(key);
    if (!name) {
      name = `${hint.replace("-", "_")}${this.names.size}`;
      this.names.set(key, name);
      const kernel = new KernelBuilder(name, this.options.target);
      emit(kernel);
      this.unoptimised.push(...kernel.functions, { name, params, results: [], body: kernel.code.statements });
    }
    return { kind: "call", name, args, results: [] };
  }

  /** A call of a function of its own for what `emit` writes, which may use any variable or size of the caller's. */
  outline(hint: string, emit: (kernel: KernelBuilder) => void): KernelCall["statement"] {
    const kernel = new KernelBuilder(`${hint}${this.unoptimised.length}`, this.options.target);
    const { name, outside } = kernel.outline("all", [], () => emit(kernel));
    this.unoptimised.push(...kernel.functions);
    return { kind: "call", name, args: outside, results: [] };
  }

  winogradFor(placed: PlacedNest, filtersStream: boolean): WinogradPlan | undefined {
    const { template, vectorAxis } = placed.orientation;
    if (!this.options.expandWeights || template !== "contraction") return undefined;
    if (!this.winogradPlans.has(placed)) {
      this.winogradPlans.set(
        placed,
        planWinograd(withReductionInOrder(placed.nest, vectorAxis), vectorAxis!, filtersStream, this.options.target),
      );
    }
    return this.winogradPlans.get(placed);
  }

  compile(placed: PlacedNest, { inPlace = false, inTask = false, filtersStream = false }: Circumstances): KernelCall {
    const { target } = this.options;
    const { orientation } = placed;
    const { vectorAxis, template } = orientation;
    const sorted = withReductionInOrder(placed.nest, vectorAxis);
    const winograd = inPlace || inTask ? undefined : this.winogradFor(placed, filtersStream);
    if (winograd) {
      const schedule = chooseSchedule(sorted, { template: "elementwise" }, false, target);
      const nest = packConstants(transformFilters(sorted, winograd, this.pool), { ...schedule, vectorAxis }, this.pool);
      const closed = closeNest(nest, winograd);
      const scratch = allocate("uint8", [int(scratchBytesPerThread(nest, winograd) * target.threads)]);
      const param = variable("scratch", "address");
      const statement = this.call(
        closed.key,
        "winograd",
        [...closed.params, param],
        [...closed.args, scratch.address],
        (kernel) => emitWinograd(kernel, closed.nest, winograd, param),
      );
      return { statement, template: `winograd F(${winograd.size},3)`, scratch };
    }
    const merged = mergeOutputAxes(sorted, vectorAxis);
    const tentative = chooseSchedule(merged, orientation, inPlace, target);
    const packed = mergeReductionAxes(packConstants(merged, tentative, this.pool), tentative.unrolledAxis);
    // Where the vectors lie along the reduction, joining its axes may have made room for wider ones.
    const schedule = template === "row" ? chooseSchedule(packed, orientation, inPlace, target) : tentative;
    const closed = closeNest(packed, { ...schedule, inTask });
    const statement = this.call(closed.key, template, closed.params, closed.args, (kernel) =>
      emitLoops(inTask ? kernel.within() : kernel, closed.nest, schedule),
    );
    return { statement, template };
  }

  functions(): LoopFunction[] {
    return this.unoptimised.map((fn) => optimiseKernel(fn, this.options));
  }
}

// From a placed nest to a function. A product takes a shortcut where one pays; any other nest has its axes joined, a
// register tile chosen and its constants packed to suit. The nest is then closed over its addresses and sizes, so that
// layers which differ only in those share one function.
import { type Expr, int, type LoopFunction, type Statement, type Variable, variable } from "@residua/ir-core";
import { optimiseKernel } from "@residua/tir-passes";
import { packConstants } from "./constants/pack.js";
import type { ConstantPool } from "./constants/pool.js";
import { emitLoops } from "./emit/loops.js";
import { type ClosedNest, closeNest } from "./emit/signature.js";
import { KernelBuilder, scratchStride } from "./emit/tasks.js";
import type { Nest, Owned } from "./nest/nest.js";
import type { PlacedNest } from "./nest/place.js";
import type { KernelOptions } from "./region.js";
import { chooseSchedule, withUsableLimits } from "./schedule/choose.js";
import { mergeOutputAxes, mergeReductionAxes, sortedByStride } from "./schedule/merge-axes.js";
import { dominantRead } from "./schedule/orient.js";
import { emitSparse, leastListed, sparseScratchBytes } from "./sparse/emit.js";
import { planSparse, type SparsePlan } from "./sparse/plan.js";
import { allocate } from "./storage.js";
import { emitWinograd } from "./winograd/emit.js";
import { transformFilters } from "./winograd/filters.js";
import { planWinograd, type WinogradPlan } from "./winograd/plan.js";
import { scratchLayout } from "./winograd/products.js";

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

interface Shortcut {
  readonly winograd?: WinogradPlan;
  readonly sparse?: SparsePlan;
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
  private readonly shortcuts = new WeakMap<PlacedNest, Shortcut | undefined>();
  readonly functions: LoopFunction[] = [];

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
      this.finish([...kernel.functions, { name, params, results: [], body: kernel.code.statements }]);
    }
    return { kind: "call", name, args, results: [] };
  }

  /** A call of a function of its own for what `emit` writes, which may use any variable or size of the caller's. */
  outline(hint: string, emit: (kernel: KernelBuilder) => void): KernelCall["statement"] {
    const kernel = new KernelBuilder(`${hint}${this.functions.length}`, this.options.target);
    const { name, outside } = kernel.outline("all", [], () => emit(kernel));
    this.finish(kernel.functions);
    return { kind: "call", name, args: outside, results: [] };
  }

  /** A way to run a product with fewer multiplications, which needs scratch memory. */
  shortcutFor(placed: PlacedNest, filtersStream: boolean): Shortcut | undefined {
    const { template, vectorAxis } = placed.orientation;
    if (template !== "contraction") return undefined;
    if (!this.shortcuts.has(placed)) {
      const { target, expandWeights } = this.options;
      const nest = withReductionInOrder(placed.nest, vectorAxis);
      const winograd = expandWeights && planWinograd(nest, vectorAxis!, filtersStream, target);
      const merged = mergeOutputAxes(nest, vectorAxis);
      const sparse = !winograd && planSparse(merged, vectorAxis!, target);
      this.shortcuts.set(placed, winograd ? { winograd } : sparse ? { sparse } : undefined);
    }
    return this.shortcuts.get(placed);
  }

  private withScratch(
    hint: string,
    closed: ClosedNest,
    bytesPerThread: number,
    addresses: readonly Expr[],
    emit: (kernel: KernelBuilder, scratch: Expr, ...addresses: Expr[]) => void,
  ): Omit<KernelCall, "template"> {
    const scratch = allocate("uint8", [
      scratchStride(bytesPerThread, this.options.target),
      int(this.options.target.threads),
    ]);
    const [memory, ...others] = [scratch.address, ...addresses].map((_, i) => variable(`s${i}`, "address"));
    const params = [...closed.params, memory!, ...others];
    const args = [...closed.args, scratch.address, ...addresses];
    return {
      scratch,
      statement: this.call(closed.key, hint, params, args, (kernel) => emit(kernel, memory!, ...others)),
    };
  }

  private winograd(original: Nest, plan: WinogradPlan): KernelCall {
    const panels = { vectorAxis: plan.outputChannel, lanes: 1, vectors: 1 };
    const nest = packConstants(transformFilters(original, plan, this.pool), panels, this.pool);
    const { near, far, ...rest } = plan;
    const tile = [far, near]
      .flatMap(({ line, size, taps, dilation }) =>
        line ? [`F(${size},${taps})${dilation > 1 ? `/${dilation}` : ""}`] : [],
      )
      .join("x");
    const axes = [near.line, near.tap, far.line, far.tap].filter((axis) => axis !== undefined);
    const closed = closeNest(nest, { ...rest, tile, axes });
    const call = this.withScratch("winograd", closed, scratchLayout(nest, plan).bytes, [], (kernel, scratch) =>
      emitWinograd(kernel, closed.nest, plan, scratch),
    );
    return { ...call, template: `winograd ${tile}` };
  }

  private sparse(nest: Nest, plan: SparsePlan): KernelCall {
    const closed = closeNest(packConstants(nest, plan, this.pool), plan);
    const addresses = [leastListed(nest, this.pool)];
    const call = this.withScratch(
      "sparse",
      closed,
      sparseScratchBytes(nest, plan),
      addresses,
      (kernel, scratch, least) => emitSparse(kernel, closed.nest, plan, scratch, least!),
    );
    return { ...call, template: "contraction skipping zeros" };
  }

  compile(placed: PlacedNest, { inPlace = false, inTask = false, filtersStream = false }: Circumstances): KernelCall {
    const { target } = this.options;
    const { orientation } = placed;
    const { vectorAxis, template } = orientation;
    const sorted = withReductionInOrder(placed.nest, vectorAxis);
    const shortcut = inPlace || inTask ? undefined : this.shortcutFor(placed, filtersStream);
    if (shortcut?.winograd) return this.winograd(sorted, shortcut.winograd);

    const merged = mergeOutputAxes(sorted, vectorAxis);
    if (shortcut?.sparse) return this.sparse(merged, shortcut.sparse);
    const tentative = chooseSchedule(merged, orientation, inPlace, target);
    const limited = withUsableLimits(merged, tentative);
    const packed = mergeReductionAxes(packConstants(limited, tentative, this.pool), tentative.unrolledAxis);
    // Where the vectors lie along the reduction, joining its axes may have made room for wider ones.
    const schedule = template === "row" ? chooseSchedule(packed, orientation, inPlace, target) : tentative;
    const closed = closeNest(packed, { ...schedule, inTask });
    const statement = this.call(closed.key, template, closed.params, closed.args, (kernel) =>
      emitLoops(inTask ? kernel.within() : kernel, closed.nest, schedule),
    );
    return { statement, template };
  }

  /** Optimising each function at once lets its first form die young, which spares the garbage collector. */
  private finish(functions: readonly LoopFunction[]): void {
    for (const fn of functions) this.functions.push(optimiseKernel(fn, this.options));
  }
}

// The way of one region: its tensors are shared, shrunk to what is read, and fused into stages. Each body of a stage is
// then given a place in memory and flattened to a nest, which `actions.ts` turns into a call of a kernel. Tensors that
// depend on constants alone get no stage, since they are computed when the constants are written.
import {
  type Argsort,
  add,
  byteWidth,
  constantOf,
  type Expr,
  exprEquals,
  expressionsOf,
  guarded,
  int,
  isFloat,
  literal,
  load,
  type Placeholder,
  printExpr,
  type Statement,
  StatementBuilder,
  type Tensor,
  TRUE,
} from "@residua/ir-core";
import { type Action, stepsFor } from "./actions.js";
import type { KernelCompiler } from "./compiler.js";
import type { ConstantPool } from "./constants/pool.js";
import { partsOf } from "./dag.js";
import { ValueEmitter } from "./emit/value.js";
import { estimateCount, sameExtent, times } from "./extent.js";
import { foldAffineChains } from "./graph/affine-chains.js";
import { canonicalGraph, type Graph } from "./graph/canonical.js";
import { demandedGraph, type GuardedGraph } from "./graph/demanded.js";
import { fuse } from "./graph/fuse.js";
import type { Body, Stage } from "./graph/stage.js";
import { flatten } from "./nest/flatten.js";
import { type Access, allAxes, type Buffer, type Owned, strideOf, type View } from "./nest/nest.js";
import { type PlacedNest, placeBody } from "./nest/place.js";
import { type Origin, operatorsOf } from "./origins.js";
import type { KernelOptions, KernelSummary, Region, RegionPlan, Step } from "./region.js";
import { sortLines } from "./sort.js";
import { copiedBy, Storage, tensorsReadBy } from "./storage.js";
import { withPhasesAsChannels } from "./winograd/phases.js";

export interface Resources {
  readonly options: KernelOptions;
  readonly compiler: KernelCompiler;
  readonly pool: ConstantPool;
  /** Whether tensors that depend on constants alone are computed before the run. */
  readonly folds: boolean;
}

/** Folding may make a tensor this many times as large as the constants that it comes from, or this large anyway. */
const FOLDING = { growth: 4, elements: 1 << 16 };
/** Weights past this size, with their transforms, do not stay in the last cache. */
const CACHED_WEIGHT_BYTES = 16 << 20;

/** Whether `tensor` is quantised weights in a wider type. */
const widens = (tensor: Tensor, source: Tensor) =>
  !isFloat(source.dtype) && byteWidth(tensor.dtype) > byteWidth(source.dtype) && estimateCount(source.shape) > 1024;

function foldedTensors({ tensors, sources }: Graph, expandWeights: boolean): Set<Tensor> {
  /** For each tensor that is known before the run, the number of elements that it derives from. */
  const known = new Map<Tensor, number>();
  const folded = new Set<Tensor>();
  for (const tensor of tensors) {
    const from = sources.get(tensor)!;
    if (tensor.kind === "constant") known.set(tensor, estimateCount(tensor.shape));
    if (tensor.kind === "placeholder" || tensor.kind === "constant" || !from.every((source) => known.has(source)))
      continue;
    if ([...partsOf(expressionsOf(tensor)).keys()].some((part) => part.kind === "size")) continue;
    if (!expandWeights && from.some((source) => widens(tensor, source))) continue;
    const basis = from.reduce((sum, source) => sum + known.get(source)!, 0);
    const count = estimateCount(tensor.shape);
    if (count > Math.max(FOLDING.elements, FOLDING.growth * basis)) continue;
    known.set(tensor, Math.min(count, basis));
    folded.add(tensor);
  }
  return folded;
}

class Planner {
  readonly actions: Action[] = [];
  private readonly storage: Storage;

  private readonly reused = new Set<Placeholder>();
  private readonly homes: ReadonlyMap<Tensor, Placeholder | undefined>;

  constructor(
    private readonly region: Region,
    private readonly graph: GuardedGraph,
    stages: readonly Stage[],
    private readonly resources: Resources,
  ) {
    this.storage = new Storage(region, graph, stages);
    this.homes = new Map(
      region.outputs.map((output, i) => [graph.outputs.at(i - region.outputs.length)!, region.homes?.get(output)]),
    );
  }

  private step(statements: readonly Statement[], buffers: readonly Buffer[], kernel?: KernelSummary): void {
    this.actions.push({ kind: "statements", statements, buffers, kernel });
  }

  private originsOf(members: readonly Tensor[]): Origin[] {
    const origins = members.toReversed().map((member) => this.region.origins.get(this.graph.originals.get(member)!));
    return [...new Set(origins.filter((origin) => origin !== undefined))];
  }

  private addressOf(buffer: Buffer): Expr {
    return buffer.kind === "constant" ? this.resources.pool.dense(buffer.tensor) : buffer.address;
  }

  /** The condition under which anything reads `tensor`. */
  private guardOf(tensor: Tensor): Expr {
    const guard = this.graph.guards.get(tensor);
    return guard ? (this.storage.locate(guard) as Expr) : TRUE;
  }

  /** A value of rank 0 with no loop is a few statements of the host's own. */
  private scalar(tensor: Tensor, body: Body): void {
    const { value, reads } = flatten(body, (source) => this.storage.locate(source));
    const code = new StatementBuilder();
    const accesses = new Map<Expr, Access>(reads.map((read) => [read.handle, read]));
    const needed = guarded(this.guardOf(tensor), value, literal(value.type, 0));
    const result = new ValueEmitter(code, partsOf([needed])).emit(needed, {
      values: new Map(),
      locate: (e, rest) => {
        const access = accesses.get(e.buffer)!;
        return load(e.type, this.addressOf(access.buffer), add(access.offset, rest));
      },
    });
    this.storage.setScalar(tensor, code.let("s", result));
    this.step(
      code.statements,
      reads.map((read) => read.buffer),
    );
  }

  /** Offers the memory of a dying input to the output that `placed` writes, where each element is read before it is written. */
  private offerReuse(tensor: Tensor, body: Body, { nest, orientation }: PlacedNest): boolean {
    const { output, axes } = nest;
    if (output.buffer.kind !== "allocation" || !this.storage.becomesOutput(tensor)) return false;
    const along = axes.find((axis) => axis.variable === orientation.vectorAxis);
    const lanes = this.resources.options.target.vectorBytes / byteWidth(tensor.dtype);
    if (nest.reduction && along && (constantOf(along.extent) ?? 1) % lanes !== 0) return false;
    const mirrors = (read: Access) =>
      read.regular &&
      !read.inTerm &&
      !read.guarded &&
      constantOf(read.offset) === 0 &&
      axes.every(({ variable }) => exprEquals(strideOf(read, variable), strideOf(output, variable)));
    const home = this.homes.get(tensor);
    const source = tensorsReadBy(body).find((candidate) => {
      const input = this.graph.originals.get(candidate);
      return (
        input?.kind === "placeholder" &&
        input.shape.length > 0 &&
        (home ? input === home : this.region.dying.has(input)) &&
        !this.reused.has(input) &&
        input.dtype === tensor.dtype &&
        this.storage.readers.get(candidate)!.at(-1) === body &&
        sameExtent(times(...input.shape), times(...tensor.shape)) &&
        nest.reads.every((read) => read.buffer.kind !== "input" || read.buffer.input !== input || mirrors(read))
      );
    });
    if (!source) return false;
    const input = this.graph.originals.get(source) as Placeholder;
    this.reused.add(input);
    Object.assign(output.buffer.allocation, { mayReuse: input });
    return true;
  }

  private sort(tensor: Argsort): void {
    const [keys, order] = [this.storage.locate(tensor.source) as View, this.storage.settle(tensor, tensor.axis)];
    const located = (view: View) => ({ ...view, address: this.addressOf(view.buffer) });
    const { code, scratch } = sortLines(tensor, located(keys), located(order), this.resources.compiler);
    const kernel = {
      name: "sort",
      template: "sort",
      origins: this.originsOf([tensor]),
      operations: times(...tensor.shape),
    };
    const ifNeeded = new StatementBuilder();
    ifNeeded.if(this.guardOf(tensor), () => ifNeeded.statements.push(...code.statements));
    this.step(ifNeeded.statements, [keys.buffer, order.buffer, scratch], kernel);
  }

  add({ tensor, bodies }: Stage): void {
    const { storage } = this;
    const [first] = bodies;
    if (tensor.kind === "argsort") {
      this.sort(tensor);
      return;
    }
    if (tensor.shape.length === 0 && bodies.length === 1 && !first!.reduction) {
      this.scalar(tensor, first!);
      return;
    }
    // The first body decides the layout, so those that only fill come last.
    const weight = (body: Body) => (body.reduction ? 2 : tensorsReadBy(body).length > 0 ? 1 : 0);
    const inOrder =
      tensor.kind === "compute" && bodies.length > 1 ? bodies.toSorted((a, b) => weight(b) - weight(a)) : bodies;
    const isFresh = tensor.kind !== "scan" && !storage.isPlaced(tensor);
    for (const body of inOrder) {
      if (storage.isInPlace(body) || allAxes({ axes: body.axes }).some((axis) => constantOf(axis.extent) === 0))
        continue;

      const nests = placeBody(body, tensor, storage, this.resources.options.target);
      const coversAll = isFresh && body === first && (bodies.length === 1 || tensor.kind === "scatter");
      const inPlace = coversAll && nests.length === 1 && this.offerReuse(tensor, body, nests[0]!);
      const reuse = inPlace ? (copiedBy(body) ? "copies" : "computes") : undefined;
      for (const placed of nests)
        this.actions.push({
          kind: "nest",
          placed,
          origins: this.originsOf(body.members),
          reuse,
          guard: this.guardOf(tensor),
        });
    }
    const { buffer } = storage.settle(tensor, tensor.shape.length - 1);
    if (tensor.shape.length > 0 && estimateCount(tensor.shape) > 0) return;
    const code = new StatementBuilder();
    if (tensor.shape.length === 0)
      storage.setScalar(tensor, code.let("s", load(tensor.dtype, this.addressOf(buffer), int(0))));
    this.step(code.statements, [buffer]);
  }

  output(tensor: Tensor): Expr | Owned {
    const place = this.storage.locate(tensor);
    return "strides" in place ? (place.buffer as Owned) : place;
  }
}

function describe(steps: readonly Step[]): string {
  const lines = steps.flatMap(({ kernel }) =>
    kernel
      ? [
          `${kernel.name}: ${kernel.template} of ${operatorsOf(kernel.origins).join(", ") || "a copy"}; ${printExpr(kernel.operations)} operations`,
        ]
      : [],
  );
  return lines.join("\n");
}

export function planRegion(region: Region, resources: Resources): RegionPlan {
  const { timed, cse, fusion } = resources.options;
  const whole = timed("share tensors", () => canonicalGraph(region, cse !== false));
  const graph = timed("infer bounds", () => demandedGraph(whole));
  const folded = resources.folds ? foldedTensors(graph, resources.options.expandWeights) : new Set<Tensor>();
  const stages = timed("fuse", () => {
    const fused = fuse(graph, { fusion, folded: (tensor) => folded.has(tensor) });
    if (!fusion || !resources.folds) return fused;
    const outputs = new Set(graph.outputs);
    const isKnown = (tensor: Tensor) => tensor.kind === "constant" || (folded.has(tensor) && !outputs.has(tensor));
    const regrouped = resources.options.expandWeights
      ? fused.flatMap((stage) => withPhasesAsChannels(stage, isKnown))
      : fused;
    return regrouped.map(({ tensor, bodies }) => ({
      tensor,
      bodies: bodies.map((body) => foldAffineChains(body, isKnown)),
    }));
  });
  return timed("schedule", () => {
    const planner = new Planner(region, graph, stages, resources);
    for (const stage of stages) planner.add(stage);
    const results = graph.outputs.slice(-region.outputs.length).map((tensor) => planner.output(tensor));
    const weights = graph.tensors.reduce(
      (sum, tensor) => sum + (tensor.kind === "constant" ? tensor.value.bytes.length : 0),
      0,
    );
    const outputs = results.filter((result) => result.kind === "allocation");
    const steps = stepsFor(planner.actions, { ...resources, outputs, filtersStream: weights > CACHED_WEIGHT_BYTES });
    return {
      steps,
      outputs: results.map((result) => (result.kind === "allocation" ? result.allocation : result)),
      describe: () => describe(steps),
    };
  });
}

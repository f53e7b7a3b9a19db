import { simplify } from "@residua/arith";
import {
  type Axis,
  argsort,
  type Compute,
  computeOver,
  constantOf,
  type Expr,
  ExprMap,
  exprEquals,
  exprsEqual,
  int,
  literal,
  mixHash,
  read,
  reduce,
  reductionOf,
  scalarOf,
  scan,
  scatter,
  sourcesOf,
  type Tensor,
  tensorsInOrder,
  type Variable,
  variable,
} from "@residua/ir-core";
import { partsOf, rewriter } from "../dag.js";
import type { Region } from "../region.js";
import { inParts } from "./long-sums.js";

export interface Graph {
  /** Sources first. */
  readonly tensors: readonly Tensor[];
  readonly outputs: readonly Tensor[];
  readonly sources: ReadonlyMap<Tensor, readonly Tensor[]>;
  /** The region's tensor that each of these stands for. */
  readonly originals: ReadonlyMap<Tensor, Tensor>;
}

const isZero = (extent: Expr): boolean => constantOf(extent) === 0;

const isCopy = (tensor: Tensor): tensor is Tensor & { body: { tensor: Tensor } } =>
  tensor.kind === "compute" &&
  tensor.body.kind === "read" &&
  exprsEqual(tensor.body.tensor.shape, tensor.shape) &&
  tensor.body.indices.every((index, dim) => index === tensor.axes[dim] || constantOf(tensor.shape[dim]!) === 1);

/** For each axis, whether it has several steps and the elements are the same at all of them. */
function idleAxes({ axes, shape, body }: Compute): boolean[] {
  const parts = partsOf([body]);
  return axes.map((axis, dim) => (constantOf(shape[dim]!) ?? 0) > 1 && !parts.has(axis));
}

/** A reduction that ignores an axis, as the gradient of a plain sum does, is computed once and then repeated. */
function reducedOnce(tensor: Compute, keep: (narrow: Compute) => Tensor): Compute {
  const idle = idleAxes(tensor);
  if (!idle.includes(true)) return tensor;
  const pinned = (items: readonly Expr[], to: number) => items.map((item, dim) => (idle[dim] ? int(to) : item));
  const narrow = keep(computeOver(tensor.name, tensor.axes, pinned(tensor.shape, 1), tensor.body));
  return computeOver(tensor.name, tensor.axes, tensor.shape, read(narrow, pinned(tensor.axes, 0)));
}

/** Rewrites tensors over one shared set of axis variables, which makes equal definitions equal as expressions. */
class Canonicaliser {
  readonly canonical = new Map<Tensor, Tensor>();
  readonly originals = new Map<Tensor, Tensor>();
  private readonly byHash = new Map<number, Tensor[]>();
  private readonly extents = new ExprMap<Expr>();
  private readonly variables: Variable[] = [];

  constructor(private readonly share: boolean) {}

  private extent(e: Expr): Expr {
    if (e.kind === "literal") return e;
    const simple = this.extents.get(e) ?? simplify(e);
    this.extents.set(e, simple);
    return simple;
  }

  private rebuild(tensor: Tensor): Tensor {
    const renamed = new Map<Expr, Expr>();
    const name = (axis: Variable) => {
      const at = renamed.size;
      const shared = this.variables[at] ?? variable(`a${at}`);
      this.variables[at] = shared;
      renamed.set(axis, shared);
      return shared;
    };
    const bind = (axes: readonly Axis[]): Axis[] =>
      axes.flatMap((axis) => {
        const extent = this.extent(rewrite(axis.extent));
        if (constantOf(extent) !== 1) return [{ variable: name(axis.variable), extent }];
        renamed.set(axis.variable, int(0));
        return [];
      });
    let reduces = false;
    const rewrite = rewriter((e) => {
      if (e.kind === "variable") return renamed.get(e);
      if (e.kind === "unary" && e.op === "stopGradient") return rewrite(e.a);
      if (e.kind === "read") return this.read(e.tensor, e.indices.map(rewrite), reduces);
      if (e.kind !== "reduce") return undefined;
      reduces = true;
      const axes = bind(e.axes);
      if (axes.some((axis) => isZero(axis.extent))) return literal(e.type, reductionOf(e.reducer, e.type).empty);
      return axes.length === 0 ? rewrite(e.body) : reduce(e.reducer, axes, rewrite(e.body));
    });
    const shape = tensor.shape.map((extent) => this.extent(extent));
    if (tensor.kind !== "placeholder" && shape.some(isZero)) {
      const axes = shape.map(() => name(variable("empty")));
      return computeOver(tensor.name, axes, shape, literal(tensor.dtype, 0));
    }
    switch (tensor.kind) {
      case "placeholder":
      case "constant":
        return { ...tensor, shape };
      case "compute": {
        const rebuilt = computeOver(tensor.name, tensor.axes.map(name), shape, rewrite(tensor.body));
        const keep = (part: Compute) => this.intern(part, tensor);
        return reduces ? inParts(reducedOnce(rebuilt, keep), keep) : rebuilt;
      }
      case "scatter":
        return scatter(this.canonical.get(tensor.base)!, {
          combine: tensor.combine,
          axes: bind(tensor.axes),
          condition: rewrite(tensor.condition),
          indices: tensor.indices.map(rewrite),
          value: rewrite(tensor.value),
        });
      case "scan":
        return scan(this.canonical.get(tensor.source)!, tensor.axis, tensor.reducer);
      case "argsort":
        return argsort(this.canonical.get(tensor.source)!, tensor.axis, tensor.descending);
    }
  }

  private read(source: Tensor, indices: readonly Expr[], inReduction: boolean): Expr {
    const tensor = this.canonical.get(source)!;
    const single = (extent: Expr) => constantOf(extent) === 1;
    if (tensor.kind === "constant" && tensor.shape.every(single)) return literal(tensor.dtype, scalarOf(tensor.value));
    if (tensor.kind === "compute" && tensor.body.kind === "literal") return tensor.body;
    const idle = inReduction && tensor.kind === "compute" ? idleAxes(tensor) : [];
    return read(
      tensor,
      indices.map((index, dim) => (idle[dim] || single(tensor.shape[dim]!) ? int(0) : index)),
    );
  }

  add(original: Tensor): void {
    const rebuilt = this.rebuild(original);
    this.canonical.set(original, isCopy(rebuilt) ? rebuilt.body.tensor : this.intern(rebuilt, original));
  }

  private intern(rebuilt: Tensor, original: Tensor): Tensor {
    const twins = rebuilt.kind === "compute" && this.share ? (this.byHash.get(rebuilt.hash) ?? []) : undefined;
    let tensor = twins?.find(
      (twin) =>
        twin.kind === "compute" &&
        rebuilt.kind === "compute" &&
        exprEquals(twin.body, rebuilt.body) &&
        exprsEqual(twin.shape, rebuilt.shape),
    );
    if (!tensor) {
      // A hash of its own keeps reads of tensors that merely look alike apart.
      tensor = { ...rebuilt, hash: mixHash(this.originals.size, 1) };
      if (twins) this.byHash.set(rebuilt.hash, [...twins, tensor]);
      this.originals.set(tensor, original);
    }
    return tensor;
  }
}

/** The region's graph with equal tensors shared, and with no plain copies, unit reductions or one-element constants. */
export function canonicalGraph(region: Pick<Region, "outputs">, share: boolean): Graph {
  const canonicaliser = new Canonicaliser(share);
  for (const tensor of tensorsInOrder(region.outputs)) canonicaliser.add(tensor);
  const { canonical, originals } = canonicaliser;

  // Each output needs memory of its own, so one that has become an input, a constant or another output is copied.
  const taken = new Set<Tensor>();
  const outputs = region.outputs.map((original) => {
    let tensor = canonical.get(original)!;
    if (tensor.kind === "placeholder" || tensor.kind === "constant" || taken.has(tensor)) {
      const axes = tensor.shape.map((_, dim) => variable(`a${dim}`));
      tensor = computeOver("copy", axes, tensor.shape, read(tensor, axes));
      originals.set(tensor, original);
    }
    taken.add(tensor);
    return tensor;
  });
  const sources = new Map<Tensor, readonly Tensor[]>();
  const tensors = tensorsInOrder(outputs, (tensor) => {
    sources.set(tensor, sourcesOf(tensor));
    return sources.get(tensor)!;
  });
  return { tensors, outputs, sources, originals };
}

// Fusion walks the graph from its outputs to its inputs, so that it meets each tensor after all of its readers. By then
// each read sits in some kernel, with subscripts in that kernel's own axes, and the tensor either takes the place of
// those reads or becomes a stage with kernels of its own. Views take the place of any number of reads. Arithmetic
// takes the place of just one, and only where that computes no element twice, so fusion never adds work. A reduction
// joins the light elementwise kernel that reads it, which becomes its epilogue.
import { simplify } from "@residua/arith";
import {
  add,
  binary,
  type Compute,
  constantOf,
  type Expr,
  extentsOf,
  int,
  read,
  reductionOf,
  type Scan,
  type Scatter,
  sub,
  type Tensor,
  TRUE,
  type Variable,
  variablesOf,
} from "@residua/ir-core";
import { Affine } from "../affine.js";
import { isCostly, partsOf } from "../dag.js";
import { estimateCount, sameExtent, times } from "../extent.js";
import { isSplittable } from "../nest/split-axes.js";
import type { GuardedGraph } from "./demanded.js";
import { Draft, type Use } from "./draft.js";
import { readersFirst } from "./overwrites.js";
import { type Piece, piecesOf } from "./pieces.js";
import type { Body, Stage } from "./stage.js";

/** Bounds the depth of a kernel's expression, and so the recursion of every later pass. */
const MOST_NODES = 150;
const MOST_SUBSCRIPT_NODES = 120;
/** Below this many elements, a test in the loop costs less than a kernel for each piece. */
const FEWEST_TO_CUT = 9;

export interface FusionOptions {
  readonly fusion: boolean;
  /** Tensors that are computed before the program runs. */
  readonly folded: (tensor: Tensor) => boolean;
}

const isView = (tensor: Compute): boolean =>
  tensor.body.kind === "read" &&
  ![...partsOf(tensor.body.indices).keys()].some((part) => part.kind === "read" && part.indices.length > 0);

const valuesOf = (axes: readonly Variable[], point: readonly Expr[]) =>
  new Map<Expr, Expr>(axes.map((axis, dim) => [axis, point[dim]!]));

class Fusion {
  private readonly uses = new Map<Tensor, Use[]>();

  constructor(
    private readonly graph: GuardedGraph,
    private readonly options: FusionOptions,
  ) {}

  private draft(tensor: Tensor, extents: readonly Expr[]): Draft {
    return new Draft(tensor, extents, (use) => {
      const uses = this.uses.get(use.tensor);
      if (uses) uses.push(use);
      else this.uses.set(use.tensor, [use]);
    });
  }

  private viewFits(view: Compute, { scope, indices }: Use): boolean {
    if (scope.draft.members.length > MOST_NODES || partsOf(indices).size > MOST_SUBSCRIPT_NODES) return false;
    if (!scope.reducing || scope.steps <= 2 * estimateCount(view.shape)) return true;
    // Each element is read many times, so a copy is cheaper than subscripts that no register tile can follow.
    return isSplittable(scope.draft.subscriptsThrough(view, indices), scope.draft.extents);
  }

  private mayInline(tensor: Compute, uses: readonly Use[]): boolean {
    if (isView(tensor)) return uses.every((use) => this.viewFits(tensor, use));
    if (!this.options.fusion || this.options.folded(tensor)) return false;
    const parts = [...partsOf([tensor.body]).keys()];
    const costly = parts.some(isCostly);
    const reduces = parts.some((part) => part.kind === "reduce");
    const isGenerated = this.graph.sources.get(tensor)!.length === 0 && !costly && !reduces;
    if (isGenerated && uses.every((use) => !use.scope.reducing)) return true;

    const { scope, indices } = uses[0]!;
    const { draft } = scope;
    if (uses.length > 1 || draft.nodes + parts.length > MOST_NODES) return false;
    if (scope.steps > estimateCount(tensor.shape)) return false;
    if (!reduces) return !(costly && draft.hasReduction && !scope.reducing && draft.axes.length > 0);
    return (
      scope === draft.top &&
      !draft.hasReduction &&
      !(draft.costly && draft.axes.length > 0) &&
      !draft.ordered &&
      sameExtent(times(...tensor.shape), times(...extentsOf(draft.axes))) &&
      isSplittable(indices, draft.extents)
    );
  }

  private pieceBody(tensor: Tensor, axes: readonly Variable[], { starts, ends, value }: Piece): () => Body {
    const draft = this.draft(
      tensor,
      ends.map((end, dim) => (constantOf(starts[dim]!) === 0 ? end : simplify(sub(end, starts[dim]!)))),
    );
    const position = draft.point.map((axis, dim) => add(axis, starts[dim]!));
    const absorbed = draft.absorb(value, valuesOf(axes, position));
    return () => draft.finish(position, absorbed);
  }

  private copyBody(tensor: Tensor, source: Tensor, ends: readonly Expr[] = tensor.shape): () => Body {
    const draft = this.draft(tensor, ends);
    const value = draft.absorb(read(source, draft.point), new Map());
    return () => draft.finish(draft.point, value);
  }

  private updateBody(tensor: Scatter): () => Body {
    const draft = this.draft(tensor, extentsOf(tensor.axes));
    draft.ordered = true;
    const values = valuesOf(variablesOf(tensor.axes), draft.point);
    const condition = draft.absorb(tensor.condition, values);
    const scope = condition.kind === "literal" ? draft.top : draft.guardedScope();
    const position = tensor.indices.map((index) => draft.absorb(index, values, scope));
    const update = draft.absorb(tensor.value, values, scope);
    const value =
      tensor.combine === "set"
        ? update
        : binary(reductionOf(tensor.combine, tensor.dtype).op, read(tensor, position), update);
    const independent = position.flatMap((index) => {
      const { strides, isRegular } = new Affine((e) => e.kind === "variable").add(index);
      return isRegular && strides.size === 1 && [...strides.values()][0]!.kind === "literal" ? [...strides.keys()] : [];
    });
    return () => draft.finish(position, value, { condition, independent });
  }

  private scanBodies(tensor: Scan): (() => Body)[] {
    const { source, axis, shape } = tensor;
    const first = simplify(binary("min", shape[axis]!, int(1)));
    const draft = this.draft(tensor, shape.with(axis, simplify(sub(shape[axis]!, first))));
    draft.ordered = true;
    const position = draft.point.with(axis, add(draft.point[axis]!, 1));
    const next = draft.absorb(read(source, position), new Map());
    const value = binary(reductionOf(tensor.reducer, tensor.dtype).op, read(tensor, draft.point), next);
    const independent = draft.axes.map((own) => own.variable).filter((own) => own !== draft.point[axis]);
    return [
      this.copyBody(tensor, source, shape.with(axis, first)),
      () => draft.finish(position, value, { condition: TRUE, independent }),
    ];
  }

  stages(): Stage[] {
    const { order, readers } = readersFirst(this.graph);
    const kept = new Set([...this.graph.outputs, ...readers]);
    const drafted: { tensor: Tensor; bodies: (() => Body)[] }[] = [];
    for (const tensor of order.toReversed()) {
      const uses = this.uses.get(tensor) ?? [];
      if (tensor.kind === "placeholder" || tensor.kind === "constant") continue;
      if (uses.length === 0 && !kept.has(tensor)) continue;
      let bodies: (() => Body)[] = [];
      const isFolded = this.options.folded(tensor) && !kept.has(tensor);
      if (tensor.kind === "compute") {
        const mayCut = tensor.body.kind === "select" && estimateCount(tensor.shape) >= FEWEST_TO_CUT;
        const whole = { starts: tensor.shape.map(() => int(0)), ends: tensor.shape, value: tensor.body };
        const pieces = mayCut && !isFolded ? piecesOf(tensor) : [whole];
        if (pieces.length === 1 && !kept.has(tensor) && this.mayInline(tensor, uses)) {
          for (const use of uses) use.scope.draft.inline(use, tensor.axes, pieces[0]!.value);
          continue;
        }
        if (isFolded) continue;
        bodies = pieces.map((piece) => this.pieceBody(tensor, tensor.axes, piece));
      } else if (isFolded) continue;
      else if (tensor.kind === "scatter") bodies = [this.copyBody(tensor, tensor.base), this.updateBody(tensor)];
      else if (tensor.kind === "scan") bodies = this.scanBodies(tensor);
      else kept.add(tensor.source);
      drafted.push({ tensor, bodies });
    }
    return drafted.reverse().map(({ tensor, bodies }) => ({ tensor, bodies: bodies.map((finish) => finish()) }));
  }
}

/** The stages of a graph, sources first. */
export const fuse = (graph: GuardedGraph, options: FusionOptions): Stage[] => new Fusion(graph, options).stages();

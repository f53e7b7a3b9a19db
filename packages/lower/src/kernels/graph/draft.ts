// A kernel grows by absorbing definitions. Each read in what it absorbs becomes a stand-in variable, and is reported as
// a `Use`. Fusion may later redefine that stand-in as the body of the tensor, whose own reads get stand-ins in turn. So
// nothing is substituted until `finish`, and a chain of operators costs time in proportion to its length.
import { Analyser } from "@residua/arith";
import {
  type Axis,
  type Compute,
  children,
  choice,
  constantOf,
  type Expr,
  ExprMap,
  extentsOf,
  int,
  isComparison,
  type Reduce,
  read,
  reduce,
  somePart,
  substitute,
  type Tensor,
  type Variable,
  variable,
} from "@residua/ir-core";
import { isCostly, rewriter } from "../dag.js";
import { estimateCount } from "../extent.js";
import type { Body, Ordering, Reduction } from "./stage.js";

/** A place in a kernel where values can be shared: its top level, the inside of a reduction, or an arm of a guard. */
export interface Scope {
  readonly draft: Draft;
  readonly guarded: boolean;
  readonly reducing: boolean;
  /** About how often it runs. */
  readonly steps: number;
  readonly uses: ExprMap<Use>;
}

/** A read that may yet be replaced by the tensor's definition. */
export interface Use {
  readonly scope: Scope;
  readonly tensor: Tensor;
  readonly indices: readonly Expr[];
  readonly standIn: Variable;
}

const isIndexArithmetic = (e: Expr) =>
  e.kind === "binary" ? e.a.type === "index" && (e.type === "index" || isComparison(e.op)) : e.type === "index";

/** A kernel that fusion is still growing, from its result towards its sources. */
export class Draft {
  readonly axes: Axis[] = [];
  /** For each extent that it was made with, an axis, or 0 where the extent is 1. */
  readonly point: readonly Expr[];
  readonly top: Scope;
  readonly extents = new Map<Expr, Expr>();
  readonly members: Tensor[];
  nodes = 0;
  costly = false;
  hasReduction = false;
  ordered = false;
  private analyser: Analyser | undefined;
  private readonly definitions = new Map<Expr, Expr>();

  constructor(
    readonly tensor: Tensor,
    extents: readonly Expr[],
    private readonly noteUse: (use: Use) => void,
  ) {
    this.members = [tensor];
    this.point = extents.map((extent) => {
      if (constantOf(extent) === 1) return int(0);
      this.axes.push(this.declare("i", extent));
      return this.axes.at(-1)!.variable;
    });
    this.top = { draft: this, guarded: false, reducing: false, steps: estimateCount(extents), uses: new ExprMap() };
  }

  private declare(prefix: string, extent: Expr): Axis {
    const axis = variable(`${prefix}${this.extents.size}`);
    this.extents.set(axis, extent);
    this.analyser?.bindRange(axis, int(0), extent);
    return { variable: axis, extent };
  }

  private simplify(e: Expr): Expr {
    if (e.kind === "variable" || e.kind === "literal") return e;
    if (!this.analyser) {
      this.analyser = new Analyser();
      for (const [axis, extent] of this.extents) this.analyser.bindRange(axis as Variable, int(0), extent);
    }
    return this.analyser.simplify(e);
  }

  private standInFor(tensor: Tensor, indices: readonly Expr[], scope: Scope): Expr {
    const key = read(tensor, indices);
    const known = scope.uses.get(key);
    if (known) return known.standIn;
    const use = { scope, tensor, indices, standIn: variable(`v${this.definitions.size}`, tensor.dtype) };
    scope.uses.set(key, use);
    this.definitions.set(use.standIn, key);
    this.noteUse(use);
    return use.standIn;
  }

  /** `e` with `values` for its axes, and a stand-in for each read. */
  absorb(e: Expr, values: Map<Expr, Expr>, scope: Scope = this.top): Expr {
    const within = (inner: Expr, change: Partial<Scope>) =>
      this.absorb(inner, values, { ...scope, ...change, uses: new ExprMap() });
    const absorbReduction = (part: Reduce) => {
      const axes = part.axes.map((axis) => {
        const fresh = this.declare("r", absorbPart(axis.extent));
        values.set(axis.variable, fresh.variable);
        return fresh;
      });
      this.hasReduction = true;
      const steps = scope.steps * estimateCount(extentsOf(axes));
      return reduce(part.reducer, axes, within(part.body, { reducing: true, steps }));
    };
    const substituteIndex = rewriter((part) => {
      if (part.kind === "variable") return values.get(part);
      return part.kind === "read" || part.kind === "reduce" || (part.kind === "select" && part.lazy)
        ? absorbValue(part)
        : undefined;
    });
    const absorbValue = (part: Expr): Expr | undefined => {
      this.nodes++;
      this.costly ||= isCostly(part);
      if (part.kind === "read") return this.standInFor(part.tensor, part.indices.map(absorbPart), scope);
      if (part.kind === "reduce") return absorbReduction(part);
      if (part.kind !== "select") return undefined;
      const condition = absorbPart(part.condition);
      if (condition.kind === "literal") return absorbPart(condition.value ? part.ifTrue : part.ifFalse);
      if (!part.lazy) return undefined;
      return choice(condition, within(part.ifTrue, { guarded: true }), within(part.ifFalse, { guarded: true }), true);
    };
    const absorbPart = rewriter((part) =>
      isIndexArithmetic(part) ? this.simplify(substituteIndex(part)) : absorbValue(part),
    );
    return absorbPart(e);
  }

  guardedScope(): Scope {
    return { ...this.top, guarded: true, uses: new ExprMap() };
  }

  /** The subscripts at which a read of `view` at `indices` would reach its source. */
  subscriptsThrough(view: Compute, indices: readonly Expr[]): Expr[] {
    const values = new Map(view.axes.map((axis, dim) => [axis, indices[dim]!]));
    return children(view.body).map((index) => this.simplify(substitute(index, values)));
  }

  /** Replaces a read by the definition of its tensor. */
  inline(use: Use, axes: readonly Variable[], body: Expr): void {
    this.members.push(use.tensor);
    const values = new Map<Expr, Expr>(axes.map((axis, dim) => [axis, use.indices[dim]!]));
    this.definitions.set(use.standIn, this.absorb(body, values, use.scope));
  }

  finish(position: readonly Expr[], value: Expr, ordering?: Ordering): Body {
    const resolve = rewriter((part) => {
      const definition = this.definitions.get(part);
      return definition && resolve(definition);
    });
    let reduction: Reduction | undefined;
    const dependsOnAxes = (axis: Axis) => somePart(axis.extent, (e) => e.kind === "variable" || e.kind === "read");
    const liftReduction = rewriter((part) => {
      if (part.kind === "select" && part.lazy) return part;
      if (part.kind !== "reduce") return undefined;
      if (reduction || part.axes.some(dependsOnAxes)) return part;
      reduction = { reducer: part.reducer, axes: part.axes, term: part.body, result: variable("total", part.type) };
      return reduction.result;
    });
    const resolved = this.hasReduction && !ordering ? liftReduction(resolve(value)) : resolve(value);
    return {
      axes: this.axes,
      position: position.map(resolve),
      value: resolved,
      reduction,
      ordering: ordering && { ...ordering, condition: resolve(ordering.condition) },
      members: this.members,
    };
  }
}

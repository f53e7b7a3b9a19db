// Bounds inference over a graph of tensor expressions. It goes from the outputs to the inputs, so that it meets each
// tensor after all its readers, and by then knows the box that they read and the condition under which any of them
// does. That box, and not the whole shape, is then what bounds the tensor's own reads.
import type { Interval } from "@residua/arith";
import {
  add,
  and,
  children,
  constantOf,
  type Expr,
  exprEquals,
  FALSE,
  int,
  max,
  min,
  not,
  type Read,
  readsTensor,
  type Select,
  somePart,
  sourcesOf,
  sub,
  type Tensor,
  TRUE,
  tensorsInOrder,
  type Variable,
} from "@residua/ir-core";
import { type Box, EVERYTHING, hull, rangeOf, SubscriptBounds } from "./box.js";
import { eitherOf } from "./condition.js";

/** The part of a tensor that is computed, and when. */
export interface Demand {
  /** Absent where it is the whole tensor. */
  readonly window?: { readonly starts: readonly Expr[]; readonly extents: readonly Expr[] } | undefined;
  /** Over sizes and single elements that do not depend on the tensor. */
  readonly condition: Expr;
}

/** A tensor stays whole unless this share of it goes, since a few rows less only make its shape awkward. */
const LEAST_SAVING = 1 / 8;
/** Work on fewer elements than this costs less than the branch that would skip it. */
const FEWEST_WORTH_SKIPPING = 256;

const isStored = (tensor: Tensor) => tensor.kind === "placeholder" || tensor.kind === "constant";
const isSingle = (e: Expr) => e.kind === "read" && e.tensor.shape.every((extent) => constantOf(extent) === 1);
const varies = (e: Expr) => e.kind === "variable" || e.kind === "reduce" || (e.kind === "read" && !isSingle(e));
const countOf = (shape: readonly Expr[]) => shape.reduce((count, e) => count * (constantOf(e) ?? Infinity), 1);

export class DemandAnalysis {
  /** Each tensor comes after all that are fewer steps from the inputs, so none depends on a later one. */
  readonly order: readonly Tensor[];
  readonly demands: Map<Tensor, Demand> = new Map();
  private readonly positions = new Map<Tensor, number>();
  /** Tensors that are worth skipping, for their own sake or that of their sources. */
  private readonly heavy = new Set<Tensor>();
  private readonly wanted = new Map<Tensor, { box: Box; condition: Expr }>();
  /** Axes that run over a size. What they reach is never known to be small, so their subscripts are not analysed. */
  private readonly long = new Set<Expr>();
  /** Extents of windows that mention a size only to be clamped by it. */
  private readonly short = new Set<Expr>();
  private readonly bounds = new SubscriptBounds((part) => !varies(part) && part.kind !== "load");

  constructor(outputs: readonly Tensor[]) {
    const sources = new Map<Tensor, readonly Tensor[]>();
    const depths = new Map<Tensor, number>();
    const tensors = tensorsInOrder(outputs, (tensor) => sources.set(tensor, sourcesOf(tensor)).get(tensor)!);
    for (const tensor of tensors) {
      const from = sources.get(tensor)!;
      depths.set(
        tensor,
        isStored(tensor) ? 0 : 1 + from.reduce((most, source) => Math.max(most, depths.get(source)!), 0),
      );
      const isLarge = ({ shape }: Tensor) => countOf(shape) >= FEWEST_WORTH_SKIPPING;
      if (!isStored(tensor) && (isLarge(tensor) || from.some((source) => isLarge(source) || this.heavy.has(source))))
        this.heavy.add(tensor);
    }
    // Within a depth single elements go first, so that they can decide about the others.
    const rank = (tensor: Tensor) => 2 * depths.get(tensor)! + Number(countOf(tensor.shape) !== 1);
    this.order = tensors.sort((a, b) => rank(a) - rank(b));
    for (const [position, tensor] of this.order.entries()) this.positions.set(tensor, position);
    for (const output of outputs) this.want(output, TRUE);
    for (const tensor of this.order.toReversed()) if (!isStored(tensor)) this.settle(tensor);
  }

  /** Whether a select chooses once for the whole tensor, between arms that are worth skipping. */
  skipsAnArm(e: Select): boolean {
    const readsHeavy = (part: Expr) => part.kind === "read" && this.heavy.has(part.tensor);
    return !somePart(e.condition, varies) && (somePart(e.ifTrue, readsHeavy) || somePart(e.ifFalse, readsHeavy));
  }

  private readonly isLong = (part: Expr): boolean => this.long.has(part);

  private bind(axis: Variable, start: Expr, extent: Expr): void {
    if (extent.kind !== "literal" && !this.short.has(extent) && !somePart(extent, varies)) this.long.add(axis);
    else {
      this.long.delete(axis);
      this.bounds.bind(axis, rangeOf(start, add(start, extent)));
    }
  }

  private want(tensor: Tensor, condition: Expr, read?: Read): void {
    if (isStored(tensor)) return;
    const known = this.wanted.get(tensor);
    const box = tensor.shape.map((extent, axis): Interval => {
      const before = known?.box[axis];
      if (!read || before === EVERYTHING || tensor.kind !== "compute") return EVERYTHING;
      const subscript = read.indices[axis]!;
      if (somePart(subscript, this.isLong)) return EVERYTHING;
      const span = this.bounds.of(subscript);
      const both = before ? hull(before, span) : span;
      const [least, greatest, count] = [both.min, both.max, extent].map((end) => end && constantOf(end));
      return least! <= 0 && greatest! >= count! - 1 ? EVERYTHING : both;
    });
    const isAlways = condition === TRUE || known?.condition === TRUE;
    this.wanted.set(tensor, { box, condition: isAlways ? TRUE : eitherOf(known?.condition ?? FALSE, condition) });
  }

  private isKnownBefore(e: Expr, tensor: Tensor): boolean {
    const position = this.positions.get(tensor)!;
    return !somePart(e, (part) => part.kind === "read" && this.positions.get(part.tensor)! >= position);
  }

  /** The part of one axis that `span` covers, where that is known to be small beside a size. */
  private narrowed(tensor: Tensor, extent: Expr, span: Interval): readonly [start: Expr, extent: Expr] {
    const whole = [int(0), extent] as const;
    if (span === EVERYTHING) return whole;
    const { analyser } = this.bounds;
    const first = span.min ?? int(0);
    const end = span.max ? add(span.max, 1) : extent;
    const start = analyser.simplify(min(max(first, 0), extent));
    const length = analyser.simplify(max(sub(min(end, extent), start), 0));
    const isSmall = length.kind === "literal" || analyser.simplify(sub(end, first)).kind === "literal";
    if (!isSmall || readsTensor(length) || !this.isKnownBefore(start, tensor)) return whole;
    this.short.add(length);
    return [start, length];
  }

  private windowOf(tensor: Tensor, box: Box): Demand["window"] {
    if (box.every((span) => span === EVERYTHING)) return undefined;
    const parts = tensor.shape.map((extent, axis) => this.narrowed(tensor, extent, box[axis]!));
    const extents = parts.map(([, extent]) => extent);
    const shareKept = (extent: Expr, axis: number) =>
      exprEquals(extent, tensor.shape[axis]!)
        ? 1
        : (constantOf(extent) ?? 1) / (constantOf(tensor.shape[axis]!) ?? Infinity);
    const kept = extents.reduce((share, extent, axis) => share * shareKept(extent, axis), 1);
    return kept <= 1 - LEAST_SAVING ? { starts: parts.map(([start]) => start), extents } : undefined;
  }

  private settle(tensor: Tensor): void {
    const wanted = this.wanted.get(tensor)!;
    const window = this.windowOf(tensor, wanted.box);
    const condition = this.isKnownBefore(wanted.condition, tensor) ? wanted.condition : TRUE;
    if (window || condition !== TRUE) this.demands.set(tensor, { window, condition });
    for (const extent of tensor.shape) this.visit(extent, TRUE);
    if (tensor.kind === "compute") {
      for (const [i, axis] of tensor.axes.entries())
        this.bind(axis, window?.starts[i] ?? int(0), (window?.extents ?? tensor.shape)[i]!);
      this.visit(tensor.body, condition);
    } else if (tensor.kind === "scatter") {
      this.want(tensor.base, condition);
      for (const { variable, extent } of tensor.axes) {
        this.visit(extent, condition);
        this.bind(variable, int(0), extent);
      }
      for (const e of [tensor.condition, tensor.value, ...tensor.indices]) this.visit(e, condition);
    } else if (tensor.kind === "scan" || tensor.kind === "argsort") this.want(tensor.source, condition);
  }

  private visit(e: Expr, condition: Expr): void {
    if (e.kind === "select" && this.skipsAnArm(e)) {
      this.visit(e.condition, condition);
      this.visit(e.ifTrue, and(condition, e.condition));
      this.visit(e.ifFalse, and(condition, not(e.condition)));
      return;
    }
    if (e.kind === "read") this.want(e.tensor, condition, e);
    if (e.kind === "reduce") for (const axis of e.axes) this.bind(axis.variable, int(0), axis.extent);
    for (const child of children(e)) this.visit(child, condition);
  }
}

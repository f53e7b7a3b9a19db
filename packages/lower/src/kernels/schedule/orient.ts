// Chooses the axis that lies along the lanes of a vector, which in turn decides how the result is laid out. Nothing here
// knows an operator: an axis gets its role from the strides that it has in each access.
import {
  type Axis,
  constantOf,
  type DType,
  type Expr,
  exprEquals,
  extentsOf,
  somePart,
  type Target,
  type Variable,
} from "@residua/ir-core";
import { isCostly, partsOf } from "../dag.js";
import { estimate, times } from "../extent.js";
import type { Computation } from "../nest/flatten.js";
import {
  type Access,
  allAxes,
  expressionsOfNest,
  factorsOf,
  footprint,
  isPackable,
  isUnitStride,
  stepsOf,
  strideOf,
} from "../nest/nest.js";
import { lanesFor, MOST_ROWS, productTile } from "./register-tile.js";

export type Template = "contraction" | "matrix-vector" | "window" | "row" | "elementwise" | "ordered";

export interface Orientation {
  readonly template: Template;
  /** An axis of the result, or for the `row` and some `matrix-vector` kernels, of the reduction. */
  readonly vectorAxis?: Variable | undefined;
  /** The axis of the result that should have stride 1. */
  readonly innermost?: Variable | undefined;
  /** A factor that must first be copied so that the vector axis has stride 1. */
  readonly transposed?: Access | undefined;
}

const GENTLE = new Set(["add", "sub", "min", "max"]);
const CYCLES_TO_TRANSPOSE = 1;
const CYCLES_TO_SUM_LANES = 5;

/** The read that moves the most memory whose layout is already settled. */
export function dominantRead(nest: Pick<Computation, "axes" | "reduction" | "reads">): Access | undefined {
  const axes = allAxes(nest);
  // A lookup in a table reaches more than its strides tell, and the subscripts that it looks up are the lesser read.
  const looksUp = (read: Access) =>
    !read.regular && read.subscripts?.some((e) => somePart(e, ({ kind }) => kind === "load"));
  const weight = (read: Access) => (looksUp(read) ? stepsOf(axes) : footprint(read, axes)) * (read.inTerm ? 2 : 1);
  return nest.reads
    .filter((read) => !isPackable(read, axes))
    .reduce<Access | undefined>((best, read) => (best && weight(best) >= weight(read) ? best : read), undefined);
}

/** The axes that `access` moves along, from the smallest stride up. */
function byStride(access: Access, axes: readonly Axis[]): Axis[] {
  const distance = (axis: Axis) => Math.abs(estimate(strideOf(access, axis.variable)));
  return axes.filter((axis) => access.strides.has(axis.variable)).sort((a, b) => distance(a) - distance(b));
}

/** Whether an axis of the result and one of the reduction walk over the same elements, as in a convolution. */
export function slides(access: Access, { axes, reduction }: Pick<Computation, "axes" | "reduction">): boolean {
  const reach = (axis: Axis) => Math.abs(estimate(strideOf(access, axis.variable))) * estimate(axis.extent);
  const step = (axis: Axis) => Math.abs(estimate(strideOf(access, axis.variable)));
  return byStride(access, axes).some((a) =>
    byStride(access, reduction!.axes).some((r) => step(r) < reach(a) && step(a) < reach(r)),
  );
}

/** How many elements of `factor` the last axes of the result walk as one, while `other` stays where it is. */
function adjacentRun(factor: Access, other: Access, axes: readonly Axis[]): Expr {
  const [last, ...outer] = axes.toReversed() as [Axis, ...Axis[]];
  let run = last.extent;
  for (const { variable, extent } of outer) {
    if (
      other.strides.has(variable) ||
      !exprEquals(strideOf(factor, variable), times(run, strideOf(factor, last.variable)))
    )
      break;
    run = times(run, extent);
  }
  return run;
}

function orientProduct(
  nest: Computation,
  factors: readonly Access[],
  dtype: DType,
  fixed: Variable | undefined,
  target: Target,
  hasGaps: boolean,
): Orientation | undefined {
  const axes = allAxes(nest);
  const depth = stepsOf(nest.reduction!.axes);
  const outputs = stepsOf(nest.axes);
  const ownAxes = (factor: Access, other: Access) =>
    nest.axes.filter((axis) => factor.strides.has(axis.variable) && !other.strides.has(axis.variable));
  const pairs = [factors, factors.toReversed()] as [Access, Access][];
  if (pairs.every(([factor, other]) => ownAxes(factor, other).length === 0)) return undefined;
  // An axis that both factors run along with stride 1 makes it a window, as in a depthwise convolution.
  const runsAlong = (factor: Access, axis: Axis) =>
    factor.strides.has(axis.variable) && (isUnitStride(factor, axis.variable) || isPackable(factor, axes));
  const isChannel = (axis: Axis) =>
    factors.every((factor) => runsAlong(factor, axis)) && lanesFor(dtype, axis.extent, target) > 1;
  if (nest.axes.some(isChannel)) return undefined;
  // So it is once the factor that does not slide is transposed, as the adjoint in a depthwise gradient may need to be.
  for (const [factor, other] of pairs) {
    const channel = nest.axes.find((axis) => isUnitStride(other, axis.variable) && factor.strides.has(axis.variable));
    if (!channel || lanesFor(dtype, channel.extent, target) === 1 || ownAxes(factor, other).length > 0) continue;
    if (slides(other, nest) && !slides(factor, nest))
      return { template: "window", vectorAxis: channel.variable, innermost: channel.variable, transposed: factor };
  }

  // Results are best laid out along the weights' own axis, since that is what the next convolution reduces over.
  const weights =
    pairs.find(([factor, other]) => slides(other, nest) && !slides(factor, nest))?.[0] ??
    factors.find((factor) => isPackable(factor, axes));
  const isWanted = (axis: Axis, factor: Access) =>
    fixed ? axis.variable === fixed : weights ? factor === weights : axis === nest.axes.at(-1);

  let best: Orientation | undefined;
  let fewest = Number.POSITIVE_INFINITY;
  const consider = (cycles: number, orientation: Orientation) => {
    if (cycles < fewest) [fewest, best] = [cycles, orientation];
  };
  for (const [factor, other] of pairs) {
    const rowExtent = times(...extentsOf(ownAxes(other, factor)));
    for (const axis of ownAxes(factor, other)) {
      const allAreShort = ownAxes(factor, other).every(({ extent }) => lanesFor(dtype, extent, target) === 1);
      const run =
        allAreShort && !fixed && !hasGaps && axis === nest.axes.at(-1)
          ? adjacentRun(factor, other, nest.axes)
          : axis.extent;
      const lanes = lanesFor(dtype, run, target);
      const needsCopy = lanes > 1 && !runsAlong(factor, axis);
      if (needsCopy && slides(factor, nest)) continue;
      const extent = estimate(run);
      const tile = productTile(rowExtent, Math.ceil(extent / lanes), depth, MOST_ROWS, target);
      const cycles =
        (tile.cycles * depth * outputs) / (extent * estimate(rowExtent)) +
        (needsCopy ? footprint(factor, axes) * CYCLES_TO_TRANSPOSE : 0) +
        (isWanted(axis, factor) ? 0 : outputs * CYCLES_TO_TRANSPOSE * (fixed ? 1 : 2));
      consider(cycles, {
        template: constantOf(rowExtent) === 1 ? "matrix-vector" : "contraction",
        vectorAxis: axis.variable,
        innermost: lanes > 1 ? axis.variable : (fixed ?? axis.variable),
        transposed: needsCopy ? factor : undefined,
      });
    }
  }
  for (const axis of nest.reduction!.axes) {
    const lanes = lanesFor(dtype, axis.extent, target);
    const [across, ...more] = factors.filter((factor) => !runsAlong(factor, axis));
    if (lanes === 1 || more.length > 0) continue;
    if (across && (!across.strides.has(axis.variable) || slides(across, nest))) continue;
    const copying = across ? footprint(across, axes) * CYCLES_TO_TRANSPOSE : 0;
    const steps = (depth / estimate(axis.extent)) * Math.ceil(estimate(axis.extent) / lanes);
    const streaming = Math.max(0.7, target.vectorBytes / 32);
    consider(outputs * (steps * streaming + CYCLES_TO_SUM_LANES) + copying, {
      template: "matrix-vector",
      vectorAxis: axis.variable,
      innermost: fixed,
      transposed: across,
    });
  }
  return best;
}

/** Whether vectors along `axis` would spend more on gathering their lanes than they save. */
function gathersInVain(nest: Computation, axis: Variable): boolean {
  if (nest.reads.every((read) => read.regular)) return false;
  const parts = [...partsOf(expressionsOfNest(nest)).keys()];
  const mentionsAxis = (e: Expr) => somePart(e, (part) => part === axis);
  // A subscript that is only clamped or reflected still runs along adjacent elements, away from the borders.
  const isGentle = (e: Expr) =>
    e.kind === "select" ? !mentionsAxis(e.condition) : e.kind === "binary" ? GENTLE.has(e.op) : e.kind === "variable";
  return parts.some((e) => e.type === "index" && !isGentle(e) && mentionsAxis(e)) && !parts.some(isCostly);
}

/** `fixed` is the axis that has stride 1 in the result, where its layout is already settled. Rows with gaps cannot be joined. */
export function orient(
  nest: Computation,
  dtype: DType,
  fixed: Variable | undefined,
  target: Target,
  hasGaps: boolean,
): Orientation {
  const { reduction, ordering } = nest;
  if (ordering) {
    const isSafe = fixed && ordering.independent.includes(fixed) && ordering.condition.kind === "literal";
    return {
      template: "ordered",
      vectorAxis: isSafe && !gathersInVain(nest, fixed) ? fixed : undefined,
      innermost: fixed,
    };
  }
  const factors = factorsOf(nest);
  const product = factors && orientProduct(nest, factors, dtype, fixed, target, hasGaps);
  if (product) return product;

  const dominant = dominantRead(nest);
  const nearest = dominant && byStride(dominant, nest.axes)[0]?.variable;
  const natural = nearest && estimate(strideOf(dominant, nearest)) <= 2 ? nearest : undefined;
  const last = nest.axes.at(-1)?.variable;
  const usable = (axis: Variable | undefined) => (axis && !gathersInVain(nest, axis) ? axis : undefined);
  if (!reduction) {
    const innermost = fixed ?? natural ?? last;
    return { template: "elementwise", vectorAxis: usable(innermost), innermost };
  }
  const along = reduction.axes.find((axis) => !dominant || isUnitStride(dominant, axis.variable));
  if (along && !(natural && dominant && slides(dominant, nest)) && estimate(along.extent) >= 4) {
    return { template: "row", vectorAxis: usable(along.variable), innermost: fixed ?? nearest };
  }
  const innermost = natural ?? fixed ?? nearest ?? last;
  return { template: "window", vectorAxis: usable(innermost), innermost };
}

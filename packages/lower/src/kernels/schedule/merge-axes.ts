import { type Axis, exprEquals, type Variable } from "@residua/ir-core";
import { estimate, times } from "../extent.js";
import { type Access, type Nest, pinnedAxes, strideOf } from "../nest/nest.js";

/** Joins neighbours that every access walks as one. The inner variable stands for the pair. */
function mergeRuns(axes: readonly Axis[], accesses: readonly Access[], apart: (axis: Variable) => boolean): Axis[] {
  const merged: Axis[] = [];
  for (const inner of axes) {
    const outer = merged.at(-1);
    const joins =
      outer &&
      !apart(outer.variable) &&
      !apart(inner.variable) &&
      accesses.every((access) =>
        exprEquals(strideOf(access, outer.variable), times(strideOf(access, inner.variable), inner.extent)),
      );
    if (joins) merged[merged.length - 1] = { variable: inner.variable, extent: times(outer.extent, inner.extent) };
    else merged.push(inner);
  }
  return merged;
}

function withoutStaleStrides(nest: Nest): Nest {
  const live = new Set([...nest.axes, ...(nest.reduction?.axes ?? [])].map((axis) => axis.variable));
  const prune = (access: Access) => ({
    ...access,
    strides: new Map([...access.strides].filter(([axis]) => live.has(axis))),
  });
  return { ...nest, reads: nest.reads.map(prune), output: prune(nest.output) };
}

/** From the largest stride in `access` to the smallest, with `last` at the end. */
export function sortedByStride(axes: readonly Axis[], access: Access, last: Variable | undefined): Axis[] {
  const distance = ({ variable }: Axis) =>
    variable === last ? -1 : access.strides.has(variable) ? Math.abs(estimate(strideOf(access, variable))) : 2 ** 53;
  return axes.toSorted((a, b) => distance(b) - distance(a));
}

/** Puts the result's axes in the order of its memory, unless the nest is ordered, and joins what can be joined. */
export function mergeOutputAxes(nest: Nest, vectorAxis: Variable | undefined): Nest {
  const pinned = pinnedAxes(nest);
  const { ordering } = nest;
  const axes = ordering
    ? nest.axes.toSorted((a, b) => Number(a.variable === vectorAxis) - Number(b.variable === vectorAxis))
    : sortedByStride(nest.axes, nest.output, vectorAxis);
  const apart = (axis: Variable) =>
    pinned.has(axis) || (ordering !== undefined && !ordering.independent.includes(axis));
  return withoutStaleStrides({ ...nest, axes: mergeRuns(axes, [...nest.reads, nest.output], apart) });
}

export function mergeReductionAxes(nest: Nest, keep: Variable | undefined): Nest {
  if (!nest.reduction) return nest;
  const pinned = pinnedAxes(nest);
  const axes = mergeRuns(nest.reduction.axes, nest.reads, (axis) => pinned.has(axis) || axis === keep);
  return withoutStaleStrides({ ...nest, reduction: { ...nest.reduction, axes } });
}

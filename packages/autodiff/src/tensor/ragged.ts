import { type Axis, cast, compute, type Expr, instantiate, lt, max, read, reduce } from "@residua/ir-core";
import { isIndexOnly, mentionsAny, underGuards } from "../graph/scope.js";
import type { Contribution } from "./contributions.js";

/** The largest that `extent` is at any point of `axes` where `guards` hold. It is found at run time. */
function longest(extent: Expr, axes: readonly Axis[], guards: readonly Expr[]): Expr {
  const peak = reduce("max", axes, underGuards(guards, cast("int32", extent)));
  const measured = compute([], () => max(instantiate(peak, new Map()), 0), "longest");
  return cast("index", read(measured, []));
}

/** `part` with each ragged axis, whose length data gives for each row, as long as the longest row and guarded. */
export function withoutRaggedAxes(part: Contribution): Contribution {
  const axes: Axis[] = [];
  let { guards } = part;
  for (const [i, axis] of part.axes.entries()) {
    const { variable, extent } = axis;
    if (isIndexOnly(extent) || !mentionsAny(extent, axes)) {
      axes.push(axis);
      continue;
    }
    const inner = guards.filter((guard) => mentionsAny(guard, part.axes.slice(i)));
    const outer = guards.filter((guard) => !inner.includes(guard));
    axes.push({ variable, extent: longest(extent, [...axes], outer) });
    guards = [...outer, lt(variable, extent), ...inner];
  }
  return { ...part, axes, guards };
}

import { type Axis, constantOf, int, type Target } from "@residua/ir-core";
import { estimate } from "../extent.js";
import { factorsOf, type Nest } from "../nest/nest.js";

import type { Schedule } from "./schedule.js";

/** The vectors lie along the reduction. In a product, a short axis of the other factor shares the loads of the rows. */
export function acrossLanesSchedule(
  nest: Nest,
  base: Schedule,
  vectorCount: number,
  costly: boolean,
  target: Target,
): Schedule {
  const isShort = (axis: Axis) => (constantOf(axis.extent) ?? 5) <= 4;
  const rowAxis = nest.axes.findLast((axis) => !isShort(axis)) ?? nest.axes.at(-1);
  const extent = estimate(rowAxis?.extent ?? int(1));
  const other = rowAxis && factorsOf(nest)?.find((factor) => !factor.strides.has(rowAxis.variable));
  const short = nest.axes.find((axis) => isShort(axis) && other?.strides.has(axis.variable));
  if (short) {
    const columns = estimate(short.extent);
    const rows = Math.min(extent, 6, Math.floor((target.registers - columns - 1) / (columns + 1)));
    return { ...base, rowAxis: rowAxis!.variable, rows, columnAxis: short.variable };
  }
  const rows = Math.min(costly ? 1 : 4, extent);
  const vectors = costly ? 1 : Math.min(rows > 2 ? (target.jit ? 1 : 2) : 4, Math.max(1, vectorCount >> 1));
  return { ...base, rowAxis: rowAxis?.variable, rows, vectors };
}

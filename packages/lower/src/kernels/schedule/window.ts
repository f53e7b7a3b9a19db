import { constantOf, type Target } from "@residua/ir-core";
import { estimate } from "../extent.js";
import { type Nest, strideOf } from "../nest/nest.js";
import { dominantRead } from "./orient.js";

import type { Schedule } from "./schedule.js";

const PIXELS_PER_PANEL = 1024;
/** Every height of a tile divides this, so it favours none. */
const ANY_EXTENT = 840;

export function windowSchedule(nest: Nest, base: Schedule, vectorCount: number, target: Target): Schedule {
  const window = nest.reduction!.axes.at(-1)!;
  const taps = constantOf(window.extent) ?? Number.POSITIVE_INFINITY;
  const rowAxis = nest.axes.at(-2);
  const source = dominantRead(nest);
  const mostAccumulators = target.registers >= 32 ? 8 : 4;
  if (!rowAxis || !source || taps > 11) return { ...base, vectors: Math.min(vectorCount, mostAccumulators) };
  const tapStride = estimate(strideOf(source, window.variable));
  const advance = Math.min(taps, Math.abs(estimate(strideOf(source, rowAxis.variable)) / tapStride) || taps);
  const live = (rows: number) =>
    rows + (rows - 1) * advance + taps * nest.reads.filter((read) => read.inTerm).length + 1;
  // A tile taller than its image falls back on single rows, so a short unknown extent gets a low one.
  const extent = constantOf(rowAxis.extent) ?? (estimate(rowAxis.extent) <= 16 ? 4 : ANY_EXTENT);
  let rows = 1;
  let fewest = Number.POSITIVE_INFINITY;
  for (
    let count = 1;
    count <= Math.min(extent, 8) && (count <= 2 || !target.jit || live(count) <= target.registers);
    count++
  ) {
    const loads = live(count) - count;
    const cycles =
      Math.ceil(extent / count) * Math.max(count * taps, loads, 6 * taps * Number(target.fma)) +
      (extent / count) * (loads / 4 + 2);
    if (cycles < fewest) [rows, fewest] = [count, cycles];
  }
  if (target.jit && live(2) > target.registers && taps > 5) {
    // The loads of a whole row of taps would spill, so each step takes one tap.
    const most = Math.min(extent, (target.registers - 1) >> 1);
    return { ...base, rowAxis: rowAxis.variable, rows: Math.ceil(extent / Math.ceil(extent / most)) };
  }
  // Where the lines under a window overflow the first cache, one vector of channels goes over the whole image at a time.
  const lineBytes =
    taps * (constantOf(rowAxis.extent) ?? Math.min(estimate(rowAxis.extent), 8)) * vectorCount * base.lanes * 4;
  const rowsPerPanel = !target.jit && lineBytes > 1.25 * target.l1Bytes ? PIXELS_PER_PANEL : undefined;
  return { ...base, rowAxis: rowAxis.variable, rows, unrolledAxis: window.variable, rowsPerPanel };
}

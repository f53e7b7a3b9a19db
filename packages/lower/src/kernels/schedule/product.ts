import { type Axis, byteWidth, constantOf, int, type Target } from "@residua/ir-core";
import { estimate, staticFactor } from "../extent.js";
import { type Access, allAxes, factorsOf, footprint, isPackable, type Nest, stepsOf, strideOf } from "../nest/nest.js";
import { fitsRegisters, productTile } from "./register-tile.js";
import type { Schedule } from "./schedule.js";

/** What one core can fetch from main memory without waiting for it. */
const BYTES_PER_CYCLE = 3;

/** Rows whose stride is a multiple of the page size fall in one set of the first-level cache. */
function mostRowsOf(access: Access, axis: Axis): number {
  const stride = constantOf(strideOf(access, axis.variable));
  return stride === undefined || (stride * byteWidth(access.dtype)) % 2048 === 0 ? 8 : 14;
}

export function productSchedule(nest: Nest, base: Schedule, vectorCount: number, target: Target): Schedule {
  const factors = factorsOf(nest)!;
  const [wide, narrow] = factors[0].strides.has(base.vectorAxis!) ? factors : [factors[1], factors[0]];
  const depth = stepsOf(nest.reduction!.axes);
  let tile = productTile(int(1), vectorCount, depth, 1, target);
  let rowAxis: Axis | undefined;
  const isOpen = ({ extent }: Axis) => extent.kind !== "literal" && staticFactor(extent) === 1;
  const mayBeFew = (axis: Axis) => isOpen(axis) && nest.axes.length === 2;
  const isShort = (axis: Axis) => isOpen(axis) && estimate(axis.extent) <= 16;
  const candidates = nest.axes.filter(({ variable }) => !wide.strides.has(variable));
  for (const axis of candidates) {
    // A batch that is known only at run time is often 1, and then only a wide tile keeps the processor busy.
    const fewestVectors = mayBeFew(axis) ? (target.registers >= 32 ? 6 : 4) : 1;
    const candidate = productTile(
      axis.extent,
      vectorCount,
      depth,
      isShort(axis) ? 4 : mostRowsOf(narrow, axis),
      target,
      fewestVectors,
    );
    const risk = axis.extent.kind === "size" && candidates.some(({ extent }) => extent.kind === "literal") ? 1.3 : 1;
    const cycles = (risk * candidate.cycles) / estimate(axis.extent);
    // An inner axis wins a near tie, since its rows are closer together.
    if (cycles <= tile.cycles * 1.1) [tile, rowAxis] = [{ ...candidate, cycles }, axis];
  }
  // Where one axis is too short to keep the processor busy, as in the gradient of a small filter, a second joins it.
  const columnAxis = nest.axes.findLast(({ variable, extent }) => {
    if (wide.strides.has(variable) || !rowAxis || variable === rowAxis.variable || tile.rows * tile.vectors >= 6)
      return false;
    return extent.kind === "literal" && fitsRegisters(tile.rows * estimate(extent), tile.vectors, target);
  });
  const width = byteWidth(wide.dtype);
  const wideBytes = depth * vectorCount * base.lanes * width;
  const streamed = wideBytes > target.l2Bytes / (isPackable(wide, allAxes(nest)) ? 32 : 4);
  const rowBytes =
    Math.min(depth, 1.5 * estimate(strideOf(narrow, rowAxis?.variable ?? base.vectorAxis!)) || depth) * width;
  const rowsPerPanel = streamed ? Math.ceil(target.l2Bytes / 2 / Math.max(rowBytes, 256)) : undefined;
  const lines = nest.axes.filter((axis) => axis !== rowAxis && axis !== columnAxis && !wide.strides.has(axis.variable));
  const tiles = stepsOf(lines) * Math.ceil(estimate(rowAxis?.extent ?? int(1)) / tile.rows);
  const tap = nest.reduction!.axes.at(-1)!;
  // A narrow tile is bound by its loads, and the steps of a window share most of theirs.
  const advance = rowAxis && estimate(strideOf(narrow, rowAxis.variable)) / estimate(strideOf(narrow, tap.variable));
  const taps = constantOf(tap.extent) ?? Number.POSITIVE_INFINITY;
  const isShortTap =
    !target.jit &&
    advance !== undefined &&
    advance < taps &&
    taps <= 9 &&
    tile.rows * tile.vectors + (tile.rows - 1) * advance + Math.min(taps, 3) + tile.vectors <= target.registers;

  // Threads that split the rows keep their data to themselves, but each must stream all the weights.
  const splitsBlocks =
    streamed &&
    (2 * target.vectorBytes * target.threads) / (tiles * tile.rows) > BYTES_PER_CYCLE &&
    footprint(wide, allAxes(nest)) * width >
      stepsOf(nest.axes.filter(({ variable }) => narrow.strides.has(variable))) * rowBytes;
  const prefetches = rowsPerPanel && tiles > 1 && base.lanes > 1 && isPackable(wide, allAxes(nest));
  return {
    ...base,
    turns: prefetches
      ? Math.ceil(Math.min(tiles / (splitsBlocks ? 1 : target.threads), rowsPerPanel / tile.rows))
      : undefined,
    rows: tile.rows,
    exactRows: base.exact || (rowAxis !== undefined && (mayBeFew(rowAxis) || isShort(rowAxis))),
    vectors: tile.vectors,
    rowAxis: rowAxis?.variable,
    columnAxis: columnAxis?.variable,
    rowsPerPanel,
    unrolledAxis: isShortTap ? tap.variable : undefined,
    splitsBlocks,
    // A single row gains less from threads, since all of it must reach each of them and come back.
    cyclesPerStep: (tile.cycles / (vectorCount * base.lanes)) * (rowAxis ? 1 : 0.7),
  };
}

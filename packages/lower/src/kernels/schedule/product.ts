// The schedule of a sum of products. One factor is loaded as vectors (the wide one), and the other a row at a time.
import { type Axis, byteWidth, constantOf, int, type Target } from "@residua/ir-core";
import { estimate, staticFactor } from "../extent.js";
import { type Access, allAxes, factorsOf, footprint, isPackable, type Nest, stepsOf, strideOf } from "../nest/nest.js";
import { fitsRegisters, MOST_ROWS, productTile, type RegisterTile } from "./register-tile.js";
import type { Schedule } from "./schedule.js";

interface Product {
  readonly nest: Nest;
  readonly wide: Access;
  readonly narrow: Access;
  readonly depth: number;
  readonly vectorCount: number;
}

interface Tiling extends RegisterTile {
  readonly rowAxis?: Axis | undefined;
  readonly columnAxis?: Axis | undefined;
}

/** Rows that lie a multiple of this apart share so few sets of the first cache that fewer of them fit. */
const CONFLICTING = { bytes: 2048, rows: 8 };
/** An unknown extent that is likely to be this short gets a low tile, and its remainder gets tiles of its own. */
const SHORT = { extent: 16, rows: 4 };
/** An inner axis wins a near tie, since its rows are closer together. */
const NEAR_TIE = 1.1;
/** A size may turn out to be 1, so it must promise this much more than a known extent. */
const RISK_OF_A_SIZE = 1.3;
const FEWEST_ACCUMULATORS = 6;
const MOST_TAPS_TO_UNROLL = 9;
/** The share of the second cache past which the wide factor is taken one panel at a time. */
const STREAMED_SHARE = { constant: 1 / 32, computed: 1 / 4 };
const FEWEST_BYTES_IN_ROW = 256;
/** What one core can fetch from main memory without waiting for it. */
const BYTES_PER_CYCLE = 3;
/** A single row gains less from threads, since all of it must reach each of them and come back. */
const WORTH_OF_SINGLE_ROW = 0.7;

const isOpen = ({ extent }: Axis) => extent.kind !== "literal" && staticFactor(extent) === 1;
const isShort = (axis: Axis) => isOpen(axis) && estimate(axis.extent) <= SHORT.extent;
/** A batch that is known only at run time is often 1, and then only a wide tile keeps the processor busy. */
const isOpenBatch = (axis: Axis, nest: Nest) => isOpen(axis) && nest.axes.length === 2;

function mostRowsOf(access: Access, axis: Axis): number {
  if (isShort(axis)) return SHORT.rows;
  const stride = constantOf(strideOf(access, axis.variable)) ?? 0;
  return (stride * byteWidth(access.dtype)) % CONFLICTING.bytes === 0 ? CONFLICTING.rows : MOST_ROWS;
}

/** The tile that takes the fewest cycles for each row. */
function tilingOf({ nest, wide, narrow, depth, vectorCount }: Product, target: Target): Tiling {
  const candidates = nest.axes.filter(({ variable }) => !wide.strides.has(variable));
  const someAreKnown = candidates.some(({ extent }) => extent.kind === "literal");
  const wideTile = target.registers >= 32 ? 6 : 4;
  // Weights that stay near the core serve one row at a time almost as fast, in a third of the code.
  const isLight = depth * vectorCount * target.vectorBytes <= target.l1Bytes * (target.jit ? 1.5 : 0.5);

  let best: Tiling = productTile(int(1), vectorCount, depth, 1, target);
  for (const rowAxis of candidates) {
    const isBatch = isOpenBatch(rowAxis, nest);
    const mostRows = isBatch && isLight ? 1 : mostRowsOf(narrow, rowAxis);
    const tile = productTile(rowAxis.extent, vectorCount, depth, mostRows, target, isBatch ? wideTile : 1);
    const risk = rowAxis.extent.kind === "size" && someAreKnown ? RISK_OF_A_SIZE : 1;
    const cycles = (risk * tile.cycles) / estimate(rowAxis.extent);
    if (cycles <= best.cycles * NEAR_TIE) best = { ...tile, cycles, rowAxis };
  }
  if (!best.rowAxis || best.rows * best.vectors >= FEWEST_ACCUMULATORS) return best;
  // Where one axis is too short to keep the processor busy, as in the gradient of a small filter, a second joins it.
  const fits = ({ extent }: Axis) =>
    extent.kind === "literal" && fitsRegisters(best.rows * estimate(extent), best.vectors, target);
  return { ...best, columnAxis: candidates.findLast((axis) => axis !== best.rowAxis && fits(axis)) };
}

/** A narrow tile is bound by its loads, and the steps of a window share most of theirs once they are written out. */
function tapToUnroll({ nest, narrow }: Product, { rowAxis, rows, vectors }: Tiling, target: Target): Axis | undefined {
  if (target.jit || !rowAxis) return undefined;
  const tap = nest.reduction!.axes.at(-1)!;
  const taps = constantOf(tap.extent) ?? Number.POSITIVE_INFINITY;
  const advance = estimate(strideOf(narrow, rowAxis.variable)) / estimate(strideOf(narrow, tap.variable));
  const live = rows * vectors + (rows - 1) * advance + Math.min(taps, 3) + vectors;
  return advance < taps && taps <= MOST_TAPS_TO_UNROLL && live <= target.registers ? tap : undefined;
}

/** The order in which tiles and threads go over a wide factor that is too large to stay near the core. */
function streamingOf(
  { nest, wide, narrow, depth, vectorCount }: Product,
  { rowAxis, columnAxis, rows }: Tiling,
  base: Schedule,
  target: Target,
): Partial<Schedule> {
  const width = byteWidth(wide.dtype);
  const isConstant = isPackable(wide, allAxes(nest));
  const share = isConstant ? STREAMED_SHARE.constant : STREAMED_SHARE.computed;
  if (depth * vectorCount * base.lanes * width <= share * target.l2Bytes) return {};
  // Neighbouring windows overlap, so a row brings in little more than its stride.
  const stride = estimate(strideOf(narrow, rowAxis?.variable ?? base.vectorAxis!));
  const rowBytes = Math.min(depth, 1.5 * stride || depth) * width;
  const rowsPerPanel = Math.ceil(target.l2Bytes / 2 / Math.max(rowBytes, FEWEST_BYTES_IN_ROW));
  const lines = nest.axes.filter((axis) => axis !== rowAxis && axis !== columnAxis && !wide.strides.has(axis.variable));
  const tiles = stepsOf(lines) * Math.ceil(estimate(rowAxis?.extent ?? int(1)) / rows);
  const narrowBytes = stepsOf(nest.axes.filter(({ variable }) => narrow.strides.has(variable))) * rowBytes;
  // Threads that split the rows keep their data to themselves, but each must stream all the weights.
  const splitsBlocks =
    (2 * target.vectorBytes * target.threads) / (tiles * rows) > BYTES_PER_CYCLE &&
    footprint(wide, allAxes(nest)) * width > narrowBytes;
  const turns = Math.ceil(Math.min(tiles / (splitsBlocks ? 1 : target.threads), rowsPerPanel / rows));
  return { rowsPerPanel, splitsBlocks, turns: isConstant && tiles > 1 && base.lanes > 1 ? turns : undefined };
}

export function productSchedule(nest: Nest, base: Schedule, vectorCount: number, target: Target): Schedule {
  const factors = factorsOf(nest)!;
  const [wide, narrow] = factors[0].strides.has(base.vectorAxis!) ? factors : [factors[1], factors[0]];
  const product = { nest, wide, narrow, depth: stepsOf(nest.reduction!.axes), vectorCount };
  const tiling = tilingOf(product, target);
  const { rowAxis, columnAxis, rows, vectors, cycles } = tiling;
  return {
    ...base,
    ...streamingOf(product, tiling, base, target),
    rows,
    vectors,
    rowAxis: rowAxis?.variable,
    columnAxis: columnAxis?.variable,
    unrolledAxis: tapToUnroll(product, tiling, target)?.variable,
    exactRows: base.exact || (rowAxis !== undefined && (isOpenBatch(rowAxis, nest) || isShort(rowAxis))),
    cyclesPerStep: (cycles / (vectorCount * base.lanes)) * (rowAxis ? 1 : WORTH_OF_SINGLE_ROW),
  };
}

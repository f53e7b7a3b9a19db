import { type Axis, byteWidth, constantOf, type Expr, int, type Target, type Variable } from "@residua/ir-core";
import { isCostly, partsOf } from "../dag.js";
import { estimate, staticFactor } from "../extent.js";
import {
  type Access,
  allAxes,
  expressionsOfNest,
  factorsOf,
  footprint,
  isPackable,
  isUnitStride,
  type Nest,
  pinnedAxes,
  stepsOf,
  strideOf,
} from "../nest/nest.js";
import { dominantRead, type Orientation, type Template } from "./orient.js";
import { lanesFor, productTile } from "./register-tile.js";

/** How a nest runs. A tile is `rows` steps of one axis by `vectors` vectors of another. */
export interface Schedule {
  readonly template: Template;
  readonly vectorAxis: Variable | undefined;
  readonly lanes: number;
  readonly vectors: number;
  readonly rowAxis: Variable | undefined;
  readonly rows: number;
  /** A short axis that lies whole in each tile. */
  readonly columnAxis?: Variable | undefined;
  /** An axis of the reduction whose steps are written out, so that neighbouring rows share their loads. */
  readonly unrolledAxis: Variable | undefined;
  /** Whether each element must be written exactly once. If not, a last tile may step back over its neighbour. */
  readonly exact: boolean;
  /** The same for rows alone. */
  readonly exactRows: boolean;
  /** Set where one block of vectors should pass over many rows before the next starts: how many, to stay in cache. */
  readonly rowsPerPanel: number | undefined;
  /** Set where each panel of constants is prefetched: how many tiles pass over the one before. */
  readonly turns: number | undefined;
  /** Whether threads should share out the blocks of vectors rather than the rows. */
  readonly splitsBlocks: boolean;
  /** Estimated cycles for each point of the nest and its reduction. */
  readonly cyclesPerStep: number;
}

const extentOf = (axes: readonly Axis[], variable: Variable | undefined): Expr =>
  axes.find((axis) => axis.variable === variable)?.extent ?? int(1);

/** Rows whose stride is a multiple of the page size fall in one set of the first-level cache. */
function mostRowsOf(access: Access, axis: Axis): number {
  const stride = constantOf(strideOf(access, axis.variable));
  return stride === undefined || (stride * byteWidth(access.dtype)) % 2048 === 0 ? 8 : 14;
}

function productSchedule(nest: Nest, base: Schedule, vectorCount: number, target: Target): Schedule {
  const factors = factorsOf(nest)!;
  const [wide, narrow] = factors[0].strides.has(base.vectorAxis!) ? factors : [factors[1], factors[0]];
  const depth = stepsOf(nest.reduction!.axes);
  let tile = productTile(int(1), vectorCount, depth, 1, target);
  let rowAxis: Axis | undefined;
  const mayBeFew = ({ extent }: Axis) =>
    nest.axes.length === 2 && extent.kind !== "literal" && staticFactor(extent) === 1;
  for (const axis of nest.axes.filter(({ variable }) => !wide.strides.has(variable))) {
    // A batch that is known only at run time is often 1, and then only a wide tile keeps the processor busy.
    const fewestVectors = mayBeFew(axis) ? (target.registers >= 32 ? 6 : 4) : 1;
    const candidate = productTile(axis.extent, vectorCount, depth, mostRowsOf(narrow, axis), target, fewestVectors);
    const cycles = candidate.cycles / estimate(axis.extent);
    // An inner axis wins a near tie, since its rows are closer together.
    if (cycles <= tile.cycles * 1.1) [tile, rowAxis] = [{ ...candidate, cycles }, axis];
  }
  const width = byteWidth(wide.dtype);
  const wideBytes = depth * vectorCount * base.lanes * width;
  const streamed = wideBytes > target.l2Bytes / (isPackable(wide, allAxes(nest)) ? 32 : 4);
  const rowBytes =
    Math.min(depth, 1.5 * estimate(strideOf(narrow, rowAxis?.variable ?? base.vectorAxis!)) || depth) * width;
  const rowsPerPanel = streamed ? Math.ceil(target.l2Bytes / 2 / Math.max(rowBytes, 256)) : undefined;
  const lines = nest.axes.filter((axis) => axis !== rowAxis && !wide.strides.has(axis.variable));
  const tiles = stepsOf(lines) * Math.ceil(estimate(rowAxis?.extent ?? int(1)) / tile.rows);
  const tap = nest.reduction!.axes.at(-1)!;
  // A narrow tile is bound by its loads, and the steps of a window share most of theirs.
  const isShortTap =
    !target.jit &&
    tile.vectors <= 2 &&
    (constantOf(tap.extent) ?? 99) <= 9 &&
    rowAxis !== undefined &&
    estimate(strideOf(narrow, rowAxis.variable)) < estimate(tap.extent) * estimate(strideOf(narrow, tap.variable));
  const prefetches = rowsPerPanel && tiles > 1 && base.lanes > 1 && isPackable(wide, allAxes(nest));
  return {
    ...base,
    turns: prefetches ? Math.min(tiles, Math.ceil(rowsPerPanel / tile.rows)) : undefined,
    rows: tile.rows,
    exactRows: base.exact || (rowAxis !== undefined && mayBeFew(rowAxis)),
    vectors: tile.vectors,
    rowAxis: rowAxis?.variable,
    rowsPerPanel,
    unrolledAxis: isShortTap ? tap.variable : undefined,
    splitsBlocks:
      streamed &&
      footprint(wide, allAxes(nest)) * width >
        stepsOf(nest.axes.filter(({ variable }) => narrow.strides.has(variable))) * rowBytes,
    cyclesPerStep: tile.cycles / (vectorCount * base.lanes),
  };
}

function windowSchedule(nest: Nest, base: Schedule, vectorCount: number, target: Target): Schedule {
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
  const extent = constantOf(rowAxis.extent) ?? 840;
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
  return { ...base, rowAxis: rowAxis.variable, rows, unrolledAxis: window.variable };
}

/** The vectors lie along the reduction. In a product, a short axis of the other factor shares the loads of the rows. */
function acrossLanesSchedule(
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

/** Where each step waits for the one before, as in a running sum, a few independent rows go along together. */
function chainsSchedule(nest: Nest, base: Schedule): Schedule {
  const [row, chain] = nest.axes.slice(-2);
  const isIndependent = (axis: Axis) => nest.ordering!.independent.includes(axis.variable);
  if (base.vectorAxis || !chain || isIndependent(chain) || !isIndependent(row!)) return base;
  return { ...base, vectorAxis: chain.variable, rowAxis: row!.variable, rows: Math.min(4, estimate(row!.extent)) };
}

/** Where the innermost axis is too short for a vector, its steps become the rows of a tile along the next axis. */
function interleavedSchedule(nest: Nest, base: Schedule, target: Target): Schedule | undefined {
  const [along, short] = nest.axes.slice(-2);
  const rows = short && constantOf(short.extent);
  if (!rows || rows > 3 || !isUnitStride(nest.output, short.variable)) return undefined;
  const { variable, extent } = along!;
  const lanes = lanesFor(nest.output.dtype, extent, target);
  const fits = constantOf(strideOf(nest.output, variable)) === rows;
  if (lanes === 1 || !fits || pinnedAxes(nest).has(variable)) return undefined;
  return { ...base, vectorAxis: variable, lanes, rowAxis: short.variable, rows, cyclesPerStep: base.cyclesPerStep / 2 };
}

/** `exact` asks that no element be written twice. */
export function chooseSchedule(
  nest: Nest,
  { template, vectorAxis }: Orientation,
  exact: boolean,
  target: Target,
): Schedule {
  const extent = extentOf(allAxes(nest), vectorAxis);
  const parts = [...partsOf(expressionsOfNest(nest)).keys()];
  const type = nest.reduction?.term.type ?? nest.output.dtype;
  const lanes = vectorAxis ? lanesFor(type, extent, target) : 1;
  const vectorCount = Math.max(1, Math.ceil(estimate(extent) / lanes));
  const costly = parts.filter(isCostly).length;
  const base: Schedule = {
    template,
    vectorAxis,
    lanes,
    vectors: 1,
    rowAxis: undefined,
    rows: 1,
    unrolledAxis: undefined,
    exact: exact || template === "ordered",
    exactRows: exact || template === "ordered",
    rowsPerPanel: undefined,
    turns: undefined,
    splitsBlocks: false,
    cyclesPerStep: (1 + parts.length / 6 + 8 * costly) / lanes + (0.06 * (nest.reads.length + 1) * byteWidth(type)) / 4,
  };
  const reducesLanes = nest.reduction?.axes.some((axis) => axis.variable === vectorAxis);
  if (reducesLanes) return acrossLanesSchedule(nest, base, vectorCount, costly > 0, target);

  if (vectorAxis && (template === "contraction" || template === "matrix-vector")) {
    return productSchedule(nest, base, vectorCount, target);
  }
  if (vectorAxis && template === "window" && lanes > 1 && !costly)
    return windowSchedule(nest, base, vectorCount, target);
  if (template === "ordered") return chainsSchedule(nest, base);
  const interleaved = template === "elementwise" && lanes === 1 && interleavedSchedule(nest, base, target);
  if (interleaved) return interleaved;

  const [rows = 5, steps = 5] = nest.axes.slice(-2).map((axis) => constantOf(axis.extent));
  if (lanes === 1 && vectorAxis && steps <= 4 && parts.length <= 4) {
    // Loops this short would cost more than their bodies.
    return { ...base, vectors: steps, rowAxis: nest.axes.at(-2)!.variable, rows: rows <= 4 ? rows : 1 };
  }

  const source = dominantRead(nest);
  const across = source && nest.axes.find(({ variable }) => variable !== vectorAxis && isUnitStride(source, variable));
  const line = 64 / byteWidth(type);
  const isTransposition = across && vectorAxis && source.strides.has(vectorAxis);
  const side = isTransposition && parts.length <= 16 ? Math.min(lanes, lanesFor(type, across.extent, target)) : 1;
  if (isTransposition && side > 1 && byteWidth(source.dtype) === byteWidth(type) && byteWidth(type) >= 4) {
    // The vectoriser loads a square tile along its rows, and turns it with shuffles.
    const vectors = side <= 4 && vectorCount > 1 ? 2 : 1;
    return { ...base, lanes: side, rows: side, rowAxis: across.variable, vectors, cyclesPerStep: 0.5 };
  }
  if (isTransposition && vectorCount * lanes > 8 * line) {
    // A transposition: finish with the cache lines that one block of columns reads before moving on.
    const vectors = Math.min(vectorCount, 4, Math.max(1, line / lanes));
    return { ...base, rowAxis: across.variable, vectors, rowsPerPanel: 256, cyclesPerStep: 1 };
  }
  const isLight = parts.length <= 16 && !costly && lanes > 1 && extent.kind === "literal";
  const vectors = target.jit && isLight ? ([4, 2].find((count) => vectorCount % count === 0) ?? 1) : 1;
  return { ...base, vectors, rowAxis: nest.axes.at(vectorAxis ? -2 : -1)?.variable };
}

/** Limits serve only on the outermost loop of a reduction, and where they are the same over a whole tile. */
export function withUsableLimits(nest: Nest, { vectorAxis, rowAxis, columnAxis, unrolledAxis }: Schedule): Nest {
  const { reduction } = nest;
  if (!reduction?.limits) return nest;
  const { axis, from, to } = reduction.limits;
  const mentioned = partsOf([axis, from, to]);
  const isUsable =
    reduction.axes[0]!.variable === axis &&
    ![vectorAxis, rowAxis, columnAxis, unrolledAxis].some((own) => mentioned.has(own!));
  return isUsable ? nest : { ...nest, reduction: { ...reduction, limits: undefined } };
}

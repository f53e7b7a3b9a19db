// The loops around the register tile. The result is cut into strips: one point of the outer axes (a line), a chunk of
// the tiles along the row axis, and a chunk of the blocks along the vector axis. Strips are numbered in the order that
// suits the cache, and a thread takes a range of numbers, so the cut never changes a result.
import {
  add,
  ceilDiv,
  constantOf,
  div,
  type Expr,
  type ExprLike,
  FALSE,
  gt,
  int,
  lift,
  max,
  min,
  mod,
  mul,
  productOf,
  type StatementBuilder,
  select,
  sub,
  type Variable,
} from "@residua/ir-core";
import { allAxes, type Nest, stepsOf } from "../nest/nest.js";
import type { Schedule } from "../schedule/schedule.js";
import { coverRows, coverVectors, type Run, SINGLE, tilesOf } from "./cover.js";
import type { KernelBuilder } from "./tasks.js";
import { TileEmitter } from "./tile.js";

const STRIPS_PER_THREAD = 16;
/** Finding a line from its number takes a few divisions, so a shorter one takes in the axes around it. */
const FEWEST_CYCLES_IN_LINE = 200;
const TASKS_PER_THREAD = 2;
/** With less work than this, or only stores to do, a slow first run costs less than compiling a second function. */
const CYCLES_WORTH_OUTLINING = 400_000;

type Range = readonly [from: Expr, to: Expr] | "all";

/** Visits the tiles of `runs` whose numbers lie in `range`. */
export function forTiles(
  code: StatementBuilder,
  name: string,
  runs: readonly Run[],
  range: Range,
  visit: (run: Run, start: Expr, tile: Expr) => void,
): void {
  let first: Expr = int(0);
  for (const run of runs) {
    const before = first;
    const emit = (tile: Expr) => visit(run, code.let(`${name}Start`, run.start(tile)), add(before, tile));
    if (range === "all") code.for(name, run.count, emit);
    else if (runs.length === 1) code.range(name, range[0], range[1], emit);
    else code.range(name, max(sub(range[0], before), 0), min(sub(range[1], before), run.count), emit);
    first = add(first, run.count);
  }
}

/** The digits of `number` in a mixed radix, most significant first. */
export function digitsOf(code: StatementBuilder, number: Expr, radices: readonly Expr[]): Expr[] {
  let rest = number;
  const digits = radices.toReversed().map((radix, i, all) => {
    if (all.slice(i + 1).every((outer) => constantOf(outer) === 1)) {
      const digit = constantOf(radix) === 1 ? int(0) : rest;
      if (constantOf(radix) !== 1) rest = int(0);
      return digit;
    }
    const digit = code.let("digit", mod(rest, radix));
    rest = code.let("rest", div(rest, radix));
    return digit;
  });
  return digits.reverse();
}

export function emitLoops(kernel: KernelBuilder, nest: Nest, schedule: Schedule): void {
  const { code, target } = kernel;
  const { rowAxis, vectorAxis, exact, rowsPerPanel, turns } = schedule;
  const extentOf = (variable: Variable | undefined) => nest.axes.find((axis) => axis.variable === variable)?.extent;
  const [rowExtent, vectorExtent] = [extentOf(rowAxis), extentOf(vectorAxis)];
  const rowRuns = rowExtent ? coverRows(rowExtent, schedule.rows, schedule.exactRows) : SINGLE;
  const vectorRuns = vectorExtent ? coverVectors(vectorExtent, schedule.vectors, schedule.lanes, exact) : SINGLE;
  const outerAxes = nest.axes.filter((axis) => ![rowAxis, vectorAxis, schedule.columnAxis].includes(axis.variable));
  const lineAxes = [...outerAxes];
  const cyclesOfLine = () => stepsOf(allAxes(nest).filter((axis) => !lineAxes.includes(axis))) * schedule.cyclesPerStep;
  while (lineAxes.length > 1 && cyclesOfLine() < FEWEST_CYCLES_IN_LINE) lineAxes.pop();
  const tiles = new TileEmitter(code, nest, schedule);
  // Single rows beside a taller tile are a fallback, which had better be short than fast.
  const fallback =
    schedule.unrolledAxis && schedule.rows > 1 && rowExtent?.kind !== "literal"
      ? new TileEmitter(code, nest, { ...schedule, unrolledAxis: undefined })
      : tiles;

  const emitStrip = (line: readonly Expr[], rowRange: Range, blockRange: Range): void => {
    const axis = outerAxes[line.length];
    if (axis) code.for(axis.variable.name, axis.extent, (step) => emitStrip([...line, step], rowRange, blockRange));
    else emitTiles(line, rowRange, blockRange);
  };
  const emitTiles = (line: readonly Expr[], rowRange: Range, blockRange: Range) =>
    forTiles(code, "row", rowRuns, rowRange, (rows, row, rowTile) =>
      forTiles(code, "block", vectorRuns, blockRange, (vectors, column, block) => {
        const origin = new Map(outerAxes.map((axis, i) => [axis.variable, line[i]!]));
        if (rowExtent) origin.set(rowAxis!, row);
        if (vectorExtent) origin.set(vectorAxis!, column);
        const before = outerAxes.reduce<Expr>((sum, axis, i) => add(mul(sum, axis.extent), line[i]!), int(0));
        const turn = turns === undefined ? undefined : mod(add(mul(before, tilesOf(rowRuns)), rowTile), turns);
        (rows.offsets.length > 1 ? tiles : fallback).emit({ origin, rows, vectors, block, turn });
      }),
    );

  const axes = allAxes(nest);
  // A fill of unknown size is most often a border.
  const isBorder =
    nest.reads.length === 0 && nest.value.kind === "literal" && axes.some(({ extent }) => extent.kind !== "literal");
  const shared =
    nest.ordering || isBorder
      ? FALSE
      : kernel.isShared(
          axes.map((axis) => axis.extent),
          schedule.cyclesPerStep,
        );
  const isSerial = shared.kind === "literal" && !shared.value;
  const isOutlined =
    target.jit &&
    !nest.ordering &&
    nest.reads.length > 0 &&
    stepsOf(axes) * schedule.cyclesPerStep >= CYCLES_WORTH_OUTLINING;
  if (isSerial && !isOutlined && rowsPerPanel === undefined) {
    emitStrip([], "all", "all");

    return;
  }

  const wanted = isSerial && !isOutlined ? 1 : STRIPS_PER_THREAD * target.threads;
  const named = (name: string, value: ExprLike) => code.let(name, lift(value));
  const lines = named("lines", productOf(lineAxes.map((axis) => axis.extent)));
  const [rowTiles, blocks] = [named("rowTiles", tilesOf(rowRuns)), named("blocks", tilesOf(vectorRuns))];
  const chunksOf = (count: Expr, others: Expr, fewest: ExprLike = 1) =>
    named("chunks", max(min(count, max(ceilDiv(wanted, max(others, 1)), fewest)), 1));
  const tilesPerPanel = Math.ceil((rowsPerPanel ?? 1) / schedule.rows);
  const sharers = isSerial || schedule.splitsBlocks ? 1 : target.threads;
  const rowChunks = rowsPerPanel
    ? chunksOf(rowTiles, mul(lines, blocks), max(ceilDiv(rowTiles, tilesPerPanel), ceilDiv(sharers, max(lines, 1))))
    : chunksOf(rowTiles, lines);
  const pieces = named("pieces", mul(lines, rowChunks));
  const fewChunks = chunksOf(blocks, pieces);
  const blockChunks = rowsPerPanel
    ? named("chunks", select(gt(mul(lines, rowTiles), 1), blocks, fewChunks))
    : fewChunks;
  const panels = mul(ceilDiv(ceilDiv(mul(lines, rowTiles), tilesPerPanel), sharers), sharers);
  const piecesPerPanel = rowsPerPanel ? named("piecesPerPanel", ceilDiv(pieces, max(panels, 1))) : int(1);
  const rangeOf = (chunk: Expr, chunks: Expr, count: Expr): Range => {
    if (constantOf(chunks) === 1) return "all";
    const bound = (at: Expr) => named("bound", chunks === count ? at : div(mul(at, count), chunks));
    return [bound(chunk), bound(add(chunk, 1))];
  };

  kernel.share(mul(pieces, blockChunks), shared, TASKS_PER_THREAD, (from, to) =>
    code.range("strip", from, to, (strip) => {
      const [panel, within] = digitsOf(code, strip, [pieces, mul(piecesPerPanel, blockChunks)]) as [Expr, Expr];
      const first = named("first", mul(panel, piecesPerPanel));
      const height =
        constantOf(piecesPerPanel) === 1 ? int(1) : named("height", min(piecesPerPanel, sub(pieces, first)));
      const [blockChunk, piece] = digitsOf(code, within, [blockChunks, height]) as [Expr, Expr];
      const digits = digitsOf(code, named("piece", add(first, piece)), [
        ...lineAxes.map((axis) => axis.extent),
        rowChunks,
      ]);
      const rowRange = rangeOf(digits.at(-1)!, rowChunks, rowTiles);
      const blockRange = rangeOf(blockChunk, blockChunks, blocks);
      const emit = () => emitStrip(digits.slice(0, -1), rowRange, blockRange);
      if (isOutlined) kernel.hot(emit);
      else emit();
    }),
  );
}

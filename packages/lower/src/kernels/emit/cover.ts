// How tiles cover one axis. Most are alike and share a loop; the end is covered by a tile that steps back over its
// neighbour, or by narrower ones.

import { add, ceilDiv, constantOf, div, type Expr, ge, int, lt, min, mod, mul, select, sub } from "@residua/ir-core";
import { staticFactor } from "../extent.js";
import { overlapIsCheap } from "../schedule/register-tile.js";

/** Tiles of one shape. */
export interface Run {
  readonly count: Expr;
  /** Where the run's tile number `tile` starts. */
  readonly start: (tile: Expr) => Expr;
  /** Where each row or vector starts within a tile. */
  readonly offsets: readonly number[];
  readonly lanes: number;
}

export const SINGLE: readonly Run[] = [{ count: int(1), start: () => int(0), offsets: [0], lanes: 1 }];

export const evenly = (count: number, step: number): number[] => Array.from({ length: count }, (_, i) => i * step);

function run(count: Expr, parts: number, lanes: number, start: (tile: Expr) => Expr): Run[] {
  return constantOf(count) === 0 ? [] : [{ count, start, offsets: evenly(parts, lanes), lanes }];
}

/** Tiles side by side, each shape taking over where the wider one no longer fits. */
function exactly(extent: Expr, shapes: readonly (readonly [parts: number, lanes: number])[]): Run[] {
  let left = extent;
  return shapes.flatMap(([parts, lanes]) => {
    const size = parts * lanes;
    const from = sub(extent, left);
    const start = left === extent ? int(0) : from;
    const runs = run(div(left, size), parts, lanes, (tile) => add(start, mul(tile, size)));
    left = mod(left, size);
    return runs;
  });
}

/** The widest shape that fits covers all of `extent`, its last tile stepping back. */
function overlapping(extent: Expr, shapes: readonly (readonly [parts: number, lanes: number])[]): Run[] {
  return shapes.flatMap(([parts, lanes], i) => {
    const size = parts * lanes;
    const wider = shapes[i - 1];
    let count = size === 1 ? extent : select(ge(extent, size), ceilDiv(extent, size), 0);
    if (wider) count = select(lt(extent, wider[0] * wider[1]), count, 0);
    const divides = constantOf(mod(extent, size)) === 0;
    return run(count, parts, lanes, (tile) => (divides ? mul(tile, size) : min(mul(tile, size), sub(extent, size))));
  });
}

function narrowing(parts: number, lanes: number): [number, number][] {
  const shapes: [number, number][] = [[parts, lanes]];
  if (parts > 1 && lanes > 1) shapes.push([1, lanes]);
  return parts * lanes > 1 ? [...shapes, [1, 1]] : shapes;
}

export function coverRows(extent: Expr, rows: number, exact: boolean): Run[] {
  const known = constantOf(extent);
  if (staticFactor(extent) % rows === 0) return run(div(extent, rows), rows, 1, (tile) => mul(tile, rows));
  if (known === undefined && !exact) return overlapping(extent, narrowing(rows, 1));
  if (known === undefined) {
    const heights = [rows, ...[3, 2, 1].filter((fewer) => fewer < rows)];
    return exactly(
      extent,
      heights.map((height) => [height, 1]),
    );
  }

  if (!exact && overlapIsCheap(known, rows)) return overlapping(extent, [[rows, 1]]);
  return exactly(extent, [
    [rows, 1],
    [known % rows || 1, 1],
  ]);
}

/** Where each vector of a static axis starts: only the last steps back. */
export const vectorStarts = (extent: number, lanes: number): number[] =>
  evenly(Math.ceil(extent / lanes), lanes).map((start) => Math.min(start, extent - lanes));

export function coverVectors(extent: Expr, vectors: number, lanes: number, exact: boolean): Run[] {
  const known = constantOf(extent);
  const size = vectors * lanes;
  if (staticFactor(extent) % size === 0) return run(div(extent, size), vectors, lanes, (tile) => mul(tile, size));
  if (known === undefined) return (exact ? exactly : overlapping)(extent, narrowing(vectors, lanes));
  if (exact && known % lanes !== 0) return exactly(extent, narrowing(vectors, lanes));
  if (vectors === 1) return overlapping(extent, [[1, lanes]]);
  const whole = run(int(Math.floor(known / size)), vectors, lanes, (tile) => mul(tile, size));
  const rest = known % size;

  const starts = evenly(Math.ceil(rest / lanes), lanes).map((at) => Math.min(known - rest + at, known - lanes));
  return [
    ...whole,
    { count: int(1), start: () => int(starts[0]!), offsets: starts.map((at) => at - starts[0]!), lanes },
  ];
}

/** Covers an axis of a reduction, where no element may count twice. Halved vectors take what whole ones leave. */
export function coverTerms(extent: Expr, vectors: number, lanes: number): Run[] {
  if ((constantOf(extent) ?? 0) % lanes === 0) return coverVectors(extent, vectors, lanes, true);
  const halves = [lanes / 2, lanes / 4].filter((width) => width >= 4).map((width): [number, number] => [1, width]);
  return exactly(extent, narrowing(vectors, lanes).toSpliced(-1, 0, ...halves));
}

export const tilesOf = (runs: readonly Run[]): Expr => runs.reduce<Expr>((sum, { count }) => add(sum, count), int(0));

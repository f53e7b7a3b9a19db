// Chooses the block of results that stays in registers while a reduction runs, by estimating cycles on a core that
// starts two vector operations and two loads in each.
import { byteWidth, constantOf, type Expr, type ScalarType, type Target } from "@residua/ir-core";
import { estimate, staticFactor } from "../extent.js";

export interface RegisterTile {
  readonly rows: number;
  readonly vectors: number;
  /** For one step of the reduction over all rows and vectors of the output. */
  readonly cycles: number;
}

export const MOST_ROWS = 14;
const NARROWEST_VECTOR_BYTES = 16;
/** More than this, and C compilers start to spill. */
const MOST_ACCUMULATORS = 24;

/** The widest vector that fits in `extent`, or 1. */
export function lanesFor(type: ScalarType, extent: Expr, target: Target): number {
  const width = Math.max(4, byteWidth(type));
  const available = constantOf(extent) ?? Number.POSITIVE_INFINITY;
  for (let bytes = target.vectorBytes; bytes >= NARROWEST_VECTOR_BYTES; bytes /= 2) {
    if (bytes / width <= available) return bytes / width;
  }
  return 1;
}

/** Whether a last tile that steps back over its neighbour wastes so little that a narrower one is not worth its code. */
export const overlapIsCheap = (extent: number, size: number): boolean =>
  extent >= size && Math.ceil(extent / size) * size <= extent * 1.025;

export function fitsRegisters(rows: number, vectors: number, target: Target): boolean {
  // A JIT may start all the loads of a step before any of its arithmetic.
  const operands = target.jit ? rows + vectors : rows === 1 ? 1 : vectors + 1;
  // A single row may multiply into the register that it loaded.
  const product = rows === 1 || (target.fma && !target.jit) ? 0 : 1;
  return rows * vectors <= MOST_ACCUMULATORS && rows * vectors + operands + product <= target.registers;
}

function stepCycles(rows: number, vectors: number, depth: number, target: Target): number {
  const accumulators = rows * vectors;
  const loads = rows + vectors;
  const latency = target.fma ? 4 : 2.5;
  // A panel that overflows the second cache comes more slowly.
  const streaming =
    (vectors * target.vectorBytes) / (depth * vectors * target.vectorBytes > target.l2Bytes / 2 && rows > 1 ? 16 : 32);
  const busiest = Math.max(accumulators / 2, Math.ceil(loads / 2), latency, streaming);
  return busiest + 0.06 * loads + 0.2 + (accumulators + 8) / depth;
}

/** The tile for a product of `rowExtent` rows by `vectorCount` vectors, summed over `depth` steps. */
export function productTile(
  rowExtent: Expr,
  vectorCount: number,
  depth: number,
  mostRows: number,
  target: Target,
  fewestVectors = 1,
): RegisterTile {
  const known = constantOf(rowExtent);
  const factor = staticFactor(rowExtent);
  // A symbolic extent is often a batch of one times what is known, so the tile should suit that.
  const extent = known ?? (factor > 4 ? factor : estimate(rowExtent));
  let best: RegisterTile = { rows: 1, vectors: 1, cycles: Number.POSITIVE_INFINITY };
  for (let vectors = Math.min(fewestVectors, vectorCount); vectors <= Math.min(8, vectorCount); vectors++) {
    const across = (rows: number) =>
      Math.floor(vectorCount / vectors) * stepCycles(rows, vectors, depth, target) +
      (vectorCount % vectors === 0 ? 0 : 1.02 * stepCycles(rows, vectorCount % vectors, depth, target));
    for (let rows = 1; rows <= Math.min(mostRows, extent) && fitsRegisters(rows, vectors, target); rows++) {
      const overlaps = known === undefined || overlapIsCheap(extent, rows);
      const cycles = overlaps
        ? Math.ceil(extent / rows) * across(rows)
        : 1.01 * (Math.floor(extent / rows) * across(rows) + across(extent % rows));
      if (cycles < best.cycles) best = { rows, vectors, cycles };
    }
  }
  return { ...best, cycles: best.cycles * (estimate(rowExtent) / extent) };
}

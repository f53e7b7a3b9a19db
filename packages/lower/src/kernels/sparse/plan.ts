// Decides whether a product of rectified values and constant weights should skip the zeros. Each row then has nonzeros
// of its own, so rows cannot share a load of weights: a step costs more, and there are half as many.
import { constantOf, type Target, type Variable } from "@residua/ir-core";
import { estimate } from "../extent.js";
import { allAxes, dataAndWeights, isPackable, isUnitStride, type Nest, stepsOf } from "../nest/nest.js";
import { lanesFor } from "../schedule/register-tile.js";

export interface SparsePlan {
  readonly vectorAxis: Variable;
  readonly lanes: number;
  readonly vectors: number;
  /** How many steps of the reduction's last axis use one piece of the weights, which stays in the first cache. */
  readonly span: number;
  /** How many rows are listed at a time. */
  readonly batch: number;
}

const DENSITY = 0.52;
const CYCLES = { denseVector: 0.53, sparseVector: 0.64, listing: 1.5, loopExit: 20 };
const [FEWEST_ROWS, MOST_ROWS] = [16, 96];
/** Each needs an accumulator and a register to load into. */
const MOST_VECTORS = 7;

export function planSparse(nest: Nest, vectorAxis: Variable, target: Target): SparsePlan | undefined {
  // With wider vectors, a piece of weights that fits the cache is too short to pay for its loop.
  if (target.vectorBytes > 16) return undefined;
  const [data, weights] = dataAndWeights(nest) ?? [];
  if (!data?.rectified || !weights || data.dtype !== "float32" || !isPackable(weights, allAxes(nest))) return undefined;
  const { axes } = nest.reduction!;
  const rows = nest.axes.filter((axis) => axis.variable !== vectorAxis);
  if (rows.some((axis) => weights.strides.has(axis.variable)) || data.strides.has(vectorAxis)) return undefined;
  if (!axes.every((axis) => weights.strides.has(axis.variable)) || stepsOf(rows) < FEWEST_ROWS) return undefined;
  const { extent } = nest.axes.find((axis) => axis.variable === vectorAxis)!;
  const length = constantOf(axes.at(-1)!.extent);
  if (!length || !weights.strides.has(vectorAxis) || !isUnitStride(data, axes.at(-1)!.variable)) return undefined;

  const lanes = lanesFor("float32", extent, target);
  const count = Math.ceil(estimate(extent) / lanes);
  const blocks = Math.ceil(count / MOST_VECTORS);
  const vectors = Math.ceil(count / blocks);
  let span = Math.min(length, Math.floor((0.75 * target.l1Bytes) / (vectors * lanes * 4)));
  while (length % span !== 0) span--;
  const step = Math.max(vectors * CYCLES.sparseVector, target.fma ? 4 : 3);
  const cycles = blocks * (DENSITY * step + (CYCLES.loopExit + (span < stepsOf(axes) ? vectors : 0)) / span);
  if (cycles + CYCLES.listing > count * CYCLES.denseVector) return undefined;
  const mostRows = Math.max(FEWEST_ROWS, Math.min(MOST_ROWS, Math.floor(target.l2Bytes / 8 / stepsOf(axes))));
  const batches = Math.ceil(stepsOf(rows) / mostRows);
  return { vectorAxis, lanes, vectors, span, batch: Math.ceil(stepsOf(rows) / batches) };
}

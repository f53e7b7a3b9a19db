// Finds the products that are 3x3 convolutions of stride 1 with constant filters, and decides by estimated cycles
// whether Winograd's algorithm beats the direct one. It saves multiplications, but adds two transforms and makes the
// filters up to four times as large, which costs most where they must come from main memory for a small image.
import { type Axis, constantOf, exprEquals, int, type Target, type Variable } from "@residua/ir-core";
import { estimate } from "../extent.js";
import { allAxes, dataAndWeights, isPackable, isUnitStride, type Nest, stepsOf, strideOf } from "../nest/nest.js";
import { lanesFor, productTile } from "../schedule/register-tile.js";
import { OUTPUT_SIZES, type OutputSize } from "./transforms.js";

export interface WinogradPlan {
  readonly size: OutputSize;
  /** The two axes of the image, then the axes of the window that slide along them. */
  readonly spatial: readonly [Variable, Variable, Variable, Variable];
  readonly inputChannel: Variable;
  readonly outputChannel: Variable;
  /** How many tiles are transformed and multiplied at a time. */
  readonly batch: number;
  readonly lanes: number;
  /** How many output channels are multiplied at a time. */
  readonly width: number;
}

const CYCLES_TO_TRANSFORM_A_VECTOR = 2.6;
const BYTES_PER_CYCLE = { cache: 24, memory: 8 };

/** `filtersStream` says that the program's weights do not stay in the last cache from run to run. */
export function planWinograd(
  nest: Nest,
  outputChannel: Variable,
  filtersStream: boolean,
  target: Target,
): WinogradPlan | undefined {
  const [image, filter] = dataAndWeights(nest) ?? [];
  if (!image || !filter || image.dtype !== "float32" || nest.reduction!.axes.length !== 3) return undefined;
  const slidesAlong = (tap: Axis) =>
    constantOf(tap.extent) === 3
      ? nest.axes.find((axis) => exprEquals(strideOf(image, axis.variable), strideOf(image, tap.variable)))
      : undefined;
  const taps = nest.reduction!.axes.filter(slidesAlong);
  const channel = nest.reduction!.axes.find((axis) => !taps.includes(axis));
  const filters = nest.axes.find((axis) => axis.variable === outputChannel);
  if (taps.length !== 2 || !channel || !filters || !isUnitStride(image, channel.variable)) return undefined;
  const [down, across] = taps.map(slidesAlong) as [Axis, Axis];
  const others = nest.axes.filter((axis) => axis !== filters);
  if (down === across || !isPackable(filter, allAxes(nest)) || !filter.strides.has(outputChannel)) return undefined;
  if (others.some((axis) => filter.strides.has(axis.variable)) || image.strides.has(outputChannel)) return undefined;
  if (filters.extent.kind !== "literal" || channel.extent.kind !== "literal") return undefined;

  const [depth, count] = [estimate(channel.extent), estimate(filters.extent)];
  const lanes = lanesFor("float32", filters.extent, target);
  const inputVectors = Math.ceil(depth / lanesFor("float32", channel.extent, target));
  // A symbolic batch is taken as one, for which the choice matters most.
  const images = stepsOf(others.filter((axis) => axis !== down && axis !== across && axis.extent.kind === "literal"));
  const withStreaming = (cycles: number, points: number, passes: number) => {
    const bytes = points * depth * count * 4;
    const again = bytes > target.l2Bytes / 2 ? ((passes - 1) * bytes) / BYTES_PER_CYCLE.cache : 0;
    const streaming = bytes / (filtersStream ? BYTES_PER_CYCLE.memory : BYTES_PER_CYCLE.cache) + again;
    return Math.max(cycles, streaming) + 0.4 * Math.min(cycles, streaming);
  };
  const direct = productTile(across.extent, Math.ceil(count / lanes), 9 * depth, 14, target).cycles;
  let fewest = 0.9 * withStreaming(direct * 9 * depth * images * estimate(down.extent), 9, 1);
  let best: WinogradPlan | undefined;
  for (const size of OUTPUT_SIZES) {
    const points = (size + 2) ** 2;
    const tiles = images * Math.ceil(estimate(down.extent) / size) * Math.ceil(estimate(across.extent) / size);
    const mostInCache = Math.max(16, Math.min(32, target.l2Bytes / 1.5 / (points * depth * 4)));
    for (let batch = Math.min(tiles, 4); batch <= Math.min(tiles, mostInCache); batch++) {
      const batches = Math.ceil(tiles / batch);
      if (Math.ceil(tiles / batches) !== batch && tiles < 400) continue;
      for (let vectors = 1; vectors <= 4 && vectors * lanes <= count; vectors++) {
        const blocks = Math.ceil(count / (vectors * lanes));
        const tile = productTile(int(batch), vectors, depth, 14, target);
        const spilled = Math.min(1, (points * batch * (depth + vectors * lanes) * 4) / (4 * target.l1Bytes));
        const transformed = batches * batch * points * (inputVectors + blocks * vectors);
        const cycles =
          withStreaming(batches * blocks * points * depth * tile.cycles, points, batches) +
          transformed * (CYCLES_TO_TRANSFORM_A_VECTOR + (spilled * target.vectorBytes) / 64);
        if (cycles >= fewest) continue;
        fewest = cycles;
        const spatial = [down.variable, across.variable, taps[0]!.variable, taps[1]!.variable] as const;
        best = { size, spatial, inputChannel: channel.variable, outputChannel, batch, lanes, width: vectors * lanes };
      }
    }
  }
  return best;
}

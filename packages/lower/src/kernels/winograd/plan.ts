// Finds the products that are convolutions of stride 1 with constant filters, and decides by estimated cycles whether
// Winograd's algorithm beats the direct one, and with which tile. It saves multiplications, but adds two transforms and
// makes the filters several times as large, which costs most where they must come from main memory for a small image.
import { type Axis, constantOf, int, type Target, type Variable } from "@residua/ir-core";
import { divideExactly, estimate } from "../extent.js";
import {
  type Access,
  allAxes,
  dataAndWeights,
  isPackable,
  isUnitStride,
  type Nest,
  stepsOf,
  strideOf,
} from "../nest/nest.js";
import { lanesFor, MOST_ROWS, productTile } from "../schedule/register-tile.js";
import { MOST_OUTPUTS_AROUND, MOST_POINTS } from "./transforms.js";

/** One direction of the image. An image that has only one gets a second with no axes and one point. */
export interface Side {
  readonly line?: Variable;
  readonly tap?: Variable;
  readonly taps: number;
  readonly dilation: number;
  /** The outputs of one tile. */
  readonly size: number;
}

export interface WinogradPlan {
  /** The direction whose steps are closer in memory, and the other. */
  readonly near: Side;
  readonly far: Side;
  readonly outputChannel: Variable;
  /** How many tiles are transformed and multiplied at a time. */
  readonly batch: number;
  readonly lanes: number;
  /** How many output channels are multiplied at a time. */
  readonly width: number;
}

const FLAT: Side = { taps: 1, dilation: 1, size: 1 };
/** Of computing and fetching filters, this much of the shorter is not hidden behind the longer. */
const SHARE_NOT_OVERLAPPED = 0.3;
/** A smaller gain is not worth the larger filters. */
const MOST_OF_DIRECT = 0.9;
const CYCLES_TO_FIND_A_TILE = 20;
/** With this many, an uneven last batch hardly matters. */
const MANY_TILES = 400;
const SIGNAL_OVER_SIDE = 16;
const EXPECTED_OVERHANG = 0.4;
const BYTES_PER_CYCLE = { cache: 24, memory: 8 };
/** Large filters take time and memory to prepare, so they grow only this much, and less where few tiles use them. */
const GROWTH = { times: 4, fewTiles: 8, timesIfFew: 2, bytes: 13 << 20 };

export const pointsOf = ({ size, taps }: Side): number => size + taps - 1;

/** The axes of the reduction that are summed after the transform, with the channels last. */
export const channelAxesOf = (nest: Nest, { near, far }: Pick<WinogradPlan, "near" | "far">): Axis[] =>
  nest.reduction!.axes.filter(({ variable }) => variable !== near.tap && variable !== far.tap);

/** Further axes of the result that choose a filter, as the phases of a transposed convolution do. */
export const phaseAxesOf = (nest: Nest, image: Access, outputChannel: Variable): Axis[] =>
  nest.axes.filter(({ variable }) => variable !== outputChannel && !image.strides.has(variable));

/** The directions in which a window slides over `image`, nearest first. */
function sidesOf(nest: Nest, image: Access): Side[] {
  const lines = nest.axes
    .filter(({ variable }) => image.strides.has(variable))
    .sort((a, b) => estimate(strideOf(image, b.variable)) - estimate(strideOf(image, a.variable)));
  const sides = nest.reduction!.axes.toReversed().flatMap(({ variable: tap, extent }) => {
    const taps = constantOf(extent) ?? MOST_POINTS;
    if (taps >= MOST_POINTS || isUnitStride(image, tap)) return [];
    for (const { variable: line, extent: length } of lines) {
      const dilation = constantOf(divideExactly(strideOf(image, tap), strideOf(image, line)) ?? int(0)) ?? 0;
      if (dilation > 0 && 2 * dilation <= estimate(length)) return [{ line, tap, taps, dilation, size: 1 }];
    }
    return [];
  });
  return sides.filter((side, i) => sides.findIndex((other) => other.line === side.line) === i);
}

const sizesOf = (side: Side): Side[] =>
  side === FLAT ? [FLAT] : Array.from({ length: MOST_POINTS - side.taps }, (_, i) => ({ ...side, size: i + 2 }));

/** For one vector at one point, in one direction. */
const cyclesToTransform = (side: Side, { fma }: Target) =>
  side === FLAT ? 0 : 0.7 + pointsOf(side) * (fma ? 0.09 : 0.11);

/** `filtersStream` says that the program's weights do not stay in the last cache from run to run. */
export function planWinograd(
  nest: Nest,
  outputChannel: Variable,
  filtersStream: boolean,
  target: Target,
): WinogradPlan | undefined {
  const [image, filter] = dataAndWeights(nest) ?? [];
  if (image?.dtype !== "float32" || !filter || nest.reduction!.axes.length < 2) return undefined;
  const extentOf = (axis: Variable | undefined) => nest.axes.find((own) => own.variable === axis)?.extent ?? int(1);
  const pixels = nest.axes.filter(({ variable }) => image.strides.has(variable));
  const isShared = (axis: Axis) => filter.strides.has(axis.variable) && image.strides.has(axis.variable);
  if (!nest.reduction!.axes.every(isShared) || pixels.some(isShared) || !isPackable(filter, allAxes(nest)))
    return undefined;
  const phases = phaseAxesOf(nest, image, outputChannel);
  if (![outputChannel, ...phases.map((axis) => axis.variable)].every((axis) => filter.strides.has(axis)))
    return undefined;
  const [across, down = FLAT] = sidesOf(nest, image);
  const channel = nest.reduction!.axes.at(-1)!;
  if (!across || !isUnitStride(image, channel.variable)) return undefined;

  const count = estimate(extentOf(outputChannel));
  const terms = stepsOf(nest.reduction!.axes);
  const depth = terms / (across.taps * down.taps);
  const lanes = lanesFor("float32", extentOf(outputChannel), target);
  const channels = estimate(channel.extent);
  const inputVectors = (depth / channels) * Math.ceil(channels / lanesFor("float32", channel.extent, target));
  // A symbolic batch is taken as one, for which the choice matters most.
  const images = stepsOf(
    pixels.filter(
      ({ variable, extent }) => variable !== across.line && variable !== down.line && extent.kind === "literal",
    ),
  );
  const bytesPerPoint = depth * count * stepsOf(phases) * 4;
  const withStreaming = (cycles: number, points: number, passes: number) => {
    const bytes = points * bytesPerPoint;
    const again = bytes > target.l2Bytes / 2 ? ((passes - 1) * bytes) / BYTES_PER_CYCLE.cache : 0;
    const streaming = bytes / (filtersStream ? BYTES_PER_CYCLE.memory : BYTES_PER_CYCLE.cache) + again;
    return Math.max(cycles, streaming) + SHARE_NOT_OVERLAPPED * Math.min(cycles, streaming);
  };
  // A signal of unknown length is far longer than the side of an image.
  const isSignal = down === FLAT && extentOf(across.line).kind !== "literal";
  const lengthOf = (line: Variable | undefined) => estimate(extentOf(line)) * (isSignal && line ? SIGNAL_OVER_SIDE : 1);
  const tilesAlong = ({ line, size, dilation }: Side) => {
    const length = lengthOf(line);
    // Whether a tile divides a length that is only a guess says nothing, so the average is taken.
    const isGuess = extentOf(line).kind !== "literal" && length > 8;
    return (
      (isGuess ? length / (size * dilation) + EXPECTED_OVERHANG : Math.ceil(length / (size * dilation))) * dilation
    );
  };
  const steps = new Map<number, number>();
  const cyclesPerStep = (batch: number, vectors: number) => {
    const key = batch * 8 + vectors;
    if (!steps.has(key)) steps.set(key, productTile(int(batch), vectors, depth, MOST_ROWS, target).cycles);
    return steps.get(key)!;
  };

  const direct = productTile(int(lengthOf(across.line)), Math.ceil(count / lanes), terms, MOST_ROWS, target).cycles;
  const lines = images * stepsOf(phases) * estimate(extentOf(down.line));
  let fewest = MOST_OF_DIRECT * withStreaming(direct * terms * lines, across.taps * down.taps, 1);
  let best: WinogradPlan | undefined;
  for (const near of sizesOf(across)) {
    for (const far of sizesOf(down)) {
      if (near.size + far.size > MOST_OUTPUTS_AROUND) continue;
      const points = pointsOf(near) * pointsOf(far);

      const tiles = Math.ceil(images * tilesAlong(near) * tilesAlong(far));
      const growth = tiles < GROWTH.fewTiles ? GROWTH.timesIfFew : GROWTH.times;
      if (points > growth * near.taps * far.taps && points * bytesPerPoint > GROWTH.bytes) continue;
      const perVector = cyclesToTransform(near, target) + cyclesToTransform(far, target);
      const mostInCache = Math.max(16, Math.min(32, Math.floor(target.l2Bytes / 1.5 / (points * depth * 4))));
      for (let batch = Math.min(tiles, 4); batch <= Math.min(tiles, mostInCache); batch++) {
        const batches = Math.ceil(tiles / batch);
        if (Math.ceil(tiles / batches) !== batch && tiles < MANY_TILES) continue;
        for (let vectors = 1; vectors <= 4 && vectors * lanes <= count; vectors++) {
          const blocks = Math.ceil(count / (vectors * lanes)) * stepsOf(phases);
          const spilled = Math.min(1, (points * batch * (depth + vectors * lanes) * 4) / (4 * target.l1Bytes));
          const transformed = batches * batch * points * (inputVectors + blocks * vectors);
          const cycles =
            withStreaming(batches * blocks * points * depth * cyclesPerStep(batch, vectors), points, batches) +
            transformed * (perVector + (spilled * target.vectorBytes) / 64) +
            tiles * (blocks + 1) * CYCLES_TO_FIND_A_TILE;
          if (cycles >= fewest) continue;
          fewest = cycles;
          best = { near, far, outputChannel, batch, lanes, width: vectors * lanes };
        }
      }
    }
  }
  return best;
}

import { type Axis, int, type Variable } from "@residua/ir-core";
import { asWords, describeStrides, gather, offsetTable } from "../constants/pack.js";
import type { ConstantPool } from "../constants/pool.js";
import { estimate } from "../extent.js";
import { allAxes, dataAndWeights, type Nest, stepsOf, strideOf } from "../nest/nest.js";
import { channelAxesOf, phaseAxesOf, pointsOf, type Side, type WinogradPlan } from "./plan.js";
import { filterPoints } from "./transforms.js";

const asFloats = (bytes: Uint8Array) => new Float32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);

type Mix = (from: Float32Array, start: number, to: Float32Array, at: number, length: number) => void;

/** A function that turns a plane of `length` elements for each tap, one after another, into a plane for each point. */
function mixer(side: Side): Mix {
  const { taps } = side;
  const points = filterPoints(pointsOf(side));
  // Opposite points share their even and odd parts, and their scales differ at most in sign.
  const mixPair = (row: number, from: Float32Array, start: number, to: Float32Array, at: number, length: number) => {
    const { point, scale } = points[row]!;
    const sign = points[row + 1]!.scale / scale;
    const [b, c] = [scale * point, taps > 2 ? scale * point * point : 0];
    const third = taps > 2 ? 2 * length : 0;
    for (let i = start, out = at; i < start + length; i++, out++) {
      const even = scale * from[i]! + c * from[i + third]!;
      const odd = b * from[i + length]!;
      to[out] = even + odd;
      to[out + length] = sign * (even - odd);
    }
    for (let tap = 3; tap < taps; tap++) {
      const [plus, minus] = [scale * point ** tap, sign * scale * (-point) ** tap];
      for (let i = 0; i < length; i++) {
        to[at + i]! += plus * from[start + tap * length + i]!;
        to[at + length + i]! += minus * from[start + tap * length + i]!;
      }
    }
  };
  return (from, start, to, at, length) => {
    points.forEach(({ point, scale }, row) => {
      if (point > 0) mixPair(row, from, start, to, at + row * length, length);
      if (point === 0) for (let i = 0; i < length; i++) to[at + i] = scale * from[start + i]!;
    });
    to.set(from.subarray(start + (taps - 1) * length, start + taps * length), at + points.length * length);
  };
}

/** Replaces the filters by their transforms, laid out as [phase][block of outputs][point][channel][output in block]. */
export function transformFilters(nest: Nest, plan: WinogradPlan, pool: ConstantPool): Nest {
  const [image, filter] = dataAndWeights(nest)!;
  if (filter.buffer.kind !== "constant") throw new Error("Winograd needs constant filters");
  const { near, far, width, outputChannel } = plan;
  const axesOf = (variable: Variable | undefined): Axis[] => allAxes(nest).filter((axis) => axis.variable === variable);
  const [channels, phases] = [channelAxesOf(nest, plan), phaseAxesOf(nest, image, outputChannel)];
  const window = [...axesOf(far.tap), ...axesOf(near.tap), ...channels];
  const count = stepsOf(axesOf(outputChannel));
  const plane = stepsOf(channels) * width;
  const blocks = Math.ceil(count / width);
  const [columns, rows] = [pointsOf(near), pointsOf(far)];
  const key = `winograd ${columns} ${rows} ${width} ${describeStrides(filter, [...phases, ...axesOf(outputChannel), ...window])}`;
  const elements = stepsOf(phases) * blocks * rows * columns * plane;
  const address = pool.add(filter.buffer.tensor, key, elements, (source, destination) => {
    const to = asFloats(destination);
    const [mixNear, mixFar] = [mixer(near), mixer(far)];
    const terms = offsetTable(filter, window);
    const stride = estimate(strideOf(filter, outputChannel));
    const line = near.taps * plane;
    const [taps, half] = [new Float32Array(far.taps * line), new Float32Array(rows * line)];
    let at = 0;
    for (const phase of offsetTable(filter, phases)) {
      for (let block = 0; block < blocks; block++) {
        const first = estimate(filter.offset) + phase + Math.min(block * width, count - width) * stride;
        const outputs = Int32Array.from({ length: width }, (_, i) => first + i * stride);
        gather(asWords(source, 4), new Int32Array(taps.buffer), 0, terms, outputs);
        mixFar(taps, 0, half, 0, line);
        for (let row = 0; row < rows; row++, at += columns * plane) mixNear(half, row * line, to, at, plane);
      }
    }
  });
  const transformed = { ...filter, buffer: { kind: "address", address } as const, offset: int(0), strides: new Map() };
  return { ...nest, reads: nest.reads.map((read) => (read === filter ? transformed : read)) };
}

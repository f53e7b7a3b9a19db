import { type Axis, int, type Variable } from "@residua/ir-core";
import { asWords, describeStrides, gather, offsetTable } from "../constants/pack.js";
import type { ConstantPool } from "../constants/pool.js";
import { estimate } from "../extent.js";
import { allAxes, dataAndWeights, type Nest, strideOf } from "../nest/nest.js";
import type { WinogradPlan } from "./plan.js";
import { filterMatrix } from "./transforms.js";

const asFloats = (bytes: Uint8Array) => new Float32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);

/** Applies `matrix` to three planes of `length` elements, `apart` from each other, and writes planes `step` apart. */
function mixPlanes(
  matrix: Float64Array,
  from: Float32Array,
  start: number,
  apart: number,
  to: Float32Array,
  at: number,
  step: number,
  length: number,
): void {
  for (let row = 0; row < matrix.length / 3; row++) {
    const [a, b, c] = [matrix[3 * row]!, matrix[3 * row + 1]!, matrix[3 * row + 2]!];
    const out = at + row * step;
    for (let i = 0; i < length; i++) {
      to[out + i] = a * from[start + i]! + b * from[start + apart + i]! + c * from[start + 2 * apart + i]!;
    }
  }
}

/** Replaces the filters by their transforms, laid out as [block of outputs][point][input channel][output in block]. */
export function transformFilters(nest: Nest, plan: WinogradPlan, pool: ConstantPool): Nest {
  const [, filter] = dataAndWeights(nest)!;
  if (filter.buffer.kind !== "constant") throw new Error("Winograd needs constant filters");
  const axisOf = (variable: Variable): Axis => allAxes(nest).find((axis) => axis.variable === variable)!;
  const [outputs, ...window] = [plan.outputChannel, plan.spatial[2], plan.spatial[3], plan.inputChannel].map(
    axisOf,
  ) as [Axis, ...Axis[]];
  const { width, size } = plan;
  const side = size + 2;
  const count = estimate(outputs.extent);
  const plane = estimate(window[2]!.extent) * width;
  const blocks = Math.ceil(count / width);
  const key = `winograd ${size} ${width} ${describeStrides(filter, [outputs, ...window])}`;
  const address = pool.add(filter.buffer.tensor, key, blocks * side * side * plane, (source, destination) => {
    const to = asFloats(destination);
    const matrix = filterMatrix(size);
    const rows = offsetTable(filter, window);
    const stride = estimate(strideOf(filter, outputs.variable));
    const [taps, half] = [new Float32Array(9 * plane), new Float32Array(3 * side * plane)];
    for (let block = 0; block < blocks; block++) {
      const first = estimate(filter.offset) + Math.min(block * width, count - width) * stride;
      gather(
        asWords(source, 4),
        new Int32Array(taps.buffer),
        0,
        rows,
        Int32Array.from({ length: width }, (_, i) => first + i * stride),
      );
      mixPlanes(matrix, taps, 0, 3 * plane, half, 0, 3 * plane, 3 * plane);
      for (let row = 0; row < side; row++) {
        mixPlanes(matrix, half, 3 * row * plane, plane, to, (block * side + row) * side * plane, plane, plane);
      }
    }
  });
  const transformed = { ...filter, buffer: { kind: "address", address } as const, offset: int(0), strides: new Map() };
  return { ...nest, reads: nest.reads.map((read) => (read === filter ? transformed : read)) };
}

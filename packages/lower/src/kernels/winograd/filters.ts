import { type Axis, int, type Variable } from "@residua/ir-core";
import { asWords, describeStrides, gather, offsetTable } from "../constants/pack.js";
import type { ConstantPool } from "../constants/pool.js";
import { estimate } from "../extent.js";
import { allAxes, dataAndWeights, type Nest, strideOf } from "../nest/nest.js";
import type { WinogradPlan } from "./plan.js";
import { filterMatrix } from "./transforms.js";

const asFloats = (bytes: Uint8Array) => new Float32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);

/**
 * Applies `matrix` to three planes of `length` elements that lie one after another, and writes a plane for each of its
 * rows. The rows of opposite points share their even and odd parts.
 */
function mixPlanes(
  matrix: Float64Array,
  from: Float32Array,
  start: number,
  to: Float32Array,
  at: number,
  length: number,
): void {
  const last = matrix.length / 3 - 1;
  const scale = matrix[0]!;
  for (let row = 1; row < last; row += 2) {
    const [a, b, c] = [matrix[3 * row]!, matrix[3 * row + 1]!, matrix[3 * row + 2]!];
    for (let i = start, out = at + row * length; i < start + length; i++, out++) {
      const even = a * from[i]! + c * from[i + 2 * length]!;
      const odd = b * from[i + length]!;
      to[out] = even + odd;
      to[out + length] = even - odd;
    }
  }
  for (let i = 0; i < length; i++) to[at + i] = scale * from[start + i]!;
  to.set(from.subarray(start + 2 * length, start + 3 * length), at + last * length);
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
      mixPlanes(matrix, taps, 0, half, 0, 3 * plane);
      for (let row = 0; row < side; row++) {
        mixPlanes(matrix, half, 3 * row * plane, to, (block * side + row) * side * plane, plane);
      }
    }
  });
  const transformed = { ...filter, buffer: { kind: "address", address } as const, offset: int(0), strides: new Map() };
  return { ...nest, reads: nest.reads.map((read) => (read === filter ? transformed : read)) };
}

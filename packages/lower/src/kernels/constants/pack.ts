// Stores each constant in the order that its kernel reads it, so that the inner loop walks straight through memory.
import { type Axis, byteWidth, extentsOf, int, type Variable } from "@residua/ir-core";
import { vectorStarts } from "../emit/cover.js";
import { denseStrides, estimate } from "../extent.js";
import { type Access, allAxes, isPackable, type Nest, stepsOf, strideOf } from "../nest/nest.js";
import type { Schedule } from "../schedule/schedule.js";
import type { ConstantPool } from "./pool.js";

type Panels = Pick<Schedule, "vectorAxis" | "lanes" | "vectors">;
/** A wider destination is written a row at a time, since its columns would not stay in cache. */
const WIDEST_PANEL = 128;

type Words = Int8Array | Int16Array | Int32Array | BigInt64Array;

/** Elements are moved as integers of their width, which keeps every bit of a NaN. */
export function asWords({ buffer, byteOffset, byteLength }: Uint8Array, width: number): Words {
  const Words = width === 4 ? Int32Array : width === 8 ? BigInt64Array : width === 2 ? Int16Array : Int8Array;
  return new Words(buffer as ArrayBuffer, byteOffset, byteLength / width);
}

/** The offset of each point of `axes`, in row-major order. */
export function offsetTable(access: Access, axes: readonly Axis[]): Int32Array {
  const table = new Int32Array(stepsOf(axes));
  let filled = 1;
  for (const axis of axes.toReversed()) {
    const stride = estimate(strideOf(access, axis.variable));
    const total = filled * estimate(axis.extent);
    for (let i = filled; i < total; i++) table[i] = table[i - filled]! + stride;
    filled = total;
  }
  return table;
}

/** Writes, from `start` on, the element at each sum of a row's offset and a column's. */
export function gather(source: Words, destination: Words, start: number, rows: Int32Array, columns: Int32Array): void {
  const width = columns.length;
  let column = 0;
  for (; width <= WIDEST_PANEL && column + 4 <= width; column += 4)
    gatherFour(source, destination, start + column, rows, columns, column);
  if (column === width) return;
  for (let row = 0; row < rows.length; row++) {
    const base = rows[row]!;
    const at = start + row * width;
    for (let rest = column; rest < width; rest++) destination[at + rest] = source[base + columns[rest]!]!;
  }
}

/** Four columns whose offsets stay in registers, in a function small enough for the engine to optimise at once. */
function gatherFour(
  source: Words,
  destination: Words,
  start: number,
  rows: Int32Array,
  columns: Int32Array,
  first: number,
): void {
  const width = columns.length;
  const a = columns[first]!;
  const b = columns[first + 1]!;
  const c = columns[first + 2]!;
  const d = columns[first + 3]!;
  for (let row = 0, at = start; row < rows.length; row++, at += width) {
    const base = rows[row]!;
    destination[at] = source[base + a]!;
    destination[at + 1] = source[base + b]!;
    destination[at + 2] = source[base + c]!;
    destination[at + 3] = source[base + d]!;
  }
}

/** The steps of the vector axis that each panel holds. */
function panelColumns(extent: number, lanes: number, vectors: number): number[][] {
  const starts = vectorStarts(extent, lanes);
  return Array.from({ length: Math.ceil(starts.length / vectors) }, (_, panel) =>
    starts
      .slice(panel * vectors, (panel + 1) * vectors)
      .flatMap((start) => Array.from({ length: lanes }, (_, lane) => start + lane)),
  ).map((columns) => Array.from({ length: vectors * lanes }, (_, i) => columns[i] ?? 0));
}

export const describeStrides = (access: Access, axes: readonly Axis[]): string =>
  `${estimate(access.offset)} ${axes.map((axis) => `${estimate(axis.extent)}*${estimate(strideOf(access, axis.variable))}`)}`;

function packed(read: Access, nest: Nest, schedule: Panels, pool: ConstantPool): Access {
  if (read.buffer.kind !== "constant") return read;
  const { tensor } = read.buffer;
  const all = allAxes(nest);
  const own = all.filter((axis) => read.strides.has(axis.variable));
  const along = own.find((axis) => axis.variable === schedule.vectorAxis);
  const order = along ? [...own.filter((axis) => axis !== along), along] : own;
  const inPanels = along !== undefined && read.inTerm && nest.axes.includes(along) && schedule.lanes > 1;
  const isInOrder = () =>
    denseStrides(extentsOf(order)).every(
      (stride, i) => estimate(stride) === estimate(strideOf(read, order[i]!.variable)),
    );
  if (!isPackable(read, all) || (!inPanels && isInOrder())) {
    return { ...read, buffer: { kind: "address", address: pool.dense(tensor) } };
  }

  const [outer, last] = [order.slice(0, -1), order.at(-1)!];
  const extent = estimate(last.extent);
  const width = inPanels ? schedule.lanes * schedule.vectors : extent;
  const panelSize = stepsOf(outer) * width;
  const panelCount = Math.ceil(extent / width);
  const key = `${describeStrides(read, order)} ${inPanels ? `${schedule.lanes}x${schedule.vectors}` : ""}`;
  const address = pool.add(tensor, key, panelCount * panelSize, (source, destination) => {
    const [from, to] = [source, destination].map((bytes) => asWords(bytes, byteWidth(read.dtype)));
    const rows = offsetTable(read, outer);
    const columns = offsetTable(read, [last]).map((at) => at + estimate(read.offset));
    const panels = inPanels
      ? panelColumns(extent, schedule.lanes, schedule.vectors).map((steps) =>
          Int32Array.from(steps, (step) => columns[step]!),
        )
      : [columns];
    panels.forEach((panel, i) => {
      gather(from!, to!, i * panelSize, rows, panel);
    });
  });
  const strides = denseStrides([...extentsOf(outer), int(width)]);
  return {
    ...read,
    buffer: { kind: "address", address },
    offset: int(0),
    strides: new Map(order.map((axis, i): [Variable, (typeof strides)[number]] => [axis.variable, strides[i]!])),
    panelStride: inPanels ? panelSize : undefined,
  };
}

/** Gives each constant that `nest` reads an address. */
export function packConstants(nest: Nest, schedule: Panels, pool: ConstantPool): Nest {
  return { ...nest, reads: nest.reads.map((read) => packed(read, nest, schedule, pool)) };
}

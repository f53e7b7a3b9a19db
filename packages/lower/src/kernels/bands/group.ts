// Finds chains of nests that can run a band of rows at a time, so that the tensors between them never leave the cache:
// the layers around a depthwise convolution, the passes of a softmax or a norm, attention with its scores.
//
// A group grows backwards from its last nest, one buffer at a time. A buffer becomes internal once all of its readers
// are in the group, and then its writers join. When the last nest is at its rows [a, b), every other nest and buffer is
// at rows [scale * a + first, scale * b + end). A later band need only compute from `scale * a + next`, since the rows
// that it shares with the band before are kept.
import { byteWidth, constantOf, type Expr, exprEquals, int, type Target, type Variable } from "@residua/ir-core";
import { Affine } from "../affine.js";
import { estimate } from "../extent.js";
import { type Access, allAxes, type Buffer, footprint, type Nest, type Owned } from "../nest/nest.js";
import type { PlacedNest } from "../nest/place.js";
import { sortedByStride } from "../schedule/merge-axes.js";

export interface Rows {
  readonly scale: number;
  readonly first: number;
  readonly next: number;
  readonly end: number;
}

export interface Member {
  readonly placed: PlacedNest;
  /** Its axes that stand for the group's outer ones. */
  readonly outer: readonly Variable[];
  /** Absent from a nest that writes one row. */
  readonly axis: Variable | undefined;
  /** The rows of the buffer that it writes, and the one that its first step writes. */
  readonly rows: Rows;
  readonly shift: Expr;
}

export interface Window extends Rows {
  /** The first row that a later band reads. */
  readonly kept: number;
  /** The elements in one row. */
  readonly stride: Expr;
}

export interface Group {
  /** In the order that they run. */
  readonly members: readonly Member[];
  readonly windows: ReadonlyMap<Buffer, Window>;
  /** Rows of the last nest in one band. */
  readonly height: number;
}

/** Who touches each buffer. A nest that must stay where it is, or any other step, appears as undefined. */
export interface Traffic {
  readonly readers: ReadonlyMap<Buffer, readonly (PlacedNest | undefined)[]>;
  readonly writers: ReadonlyMap<Buffer, readonly (PlacedNest | undefined)[]>;
  readonly order: ReadonlyMap<PlacedNest, number>;
}

const MOST_MEMBERS = 40;
/** The share of the second-level cache that a band may fill. */
const CACHE_SHARE = 0.6;
/** With threads a smaller buffer is worth it, since a band also saves a barrier and keeps its rows on one core. */
const leastWorthKeeping = ({ l2Bytes, threads }: Target) => l2Bytes / (threads > 1 ? 16 : 4);

/** The dimensions of a buffer from the outermost in memory, without those of extent 1. */
function dimensionsOf({ shape, strides }: Owned): number[] {
  const dims = shape.map((_, dim) => dim).filter((dim) => constantOf(shape[dim]!) !== 1);
  return dims.sort((a, b) => estimate(strides[b]!) - estimate(strides[a]!));
}

const subscriptOf = (access: Access, dim: number) =>
  new Affine((e) => e.kind === "variable" || e.kind === "load").add(access.subscripts![dim]!);

/** The rows that one step of `member` reads through `access`, as `stride * step + [from, to)`. */
function rowsRead({ placed: { nest }, outer, axis }: Member, access: Access, dims: readonly number[]) {
  if (!axis || !access.subscripts || access.guarded) return undefined;
  if (!outer.every((own, i) => access.subscripts![dims[i]!] === own)) return undefined;
  const { strides, offset, isRegular } = subscriptOf(access, dims[outer.length]!);
  const stride = constantOf(strides.get(axis) ?? int(0));
  let [from, to] = [constantOf(offset) ?? Number.NaN, (constantOf(offset) ?? Number.NaN) + 1];
  for (const [other, step] of strides) {
    if (other === axis) continue;
    const extent = outer.includes(other) ? undefined : allAxes(nest).find((own) => own.variable === other)?.extent;
    const reach = (constantOf(step) ?? Number.NaN) * (((extent && constantOf(extent)) ?? Number.NaN) - 1);
    [from, to] = [from + Math.min(reach, 0), to + Math.max(reach, 0)];
  }
  return isRegular && stride && stride > 0 && !Number.isNaN(from + to) ? { stride, from, to } : undefined;
}

function windowOf(buffer: Owned, readers: readonly Member[]): Window | undefined {
  const dims = dimensionsOf(buffer);
  const level = readers[0]!.outer.length;
  if (dims.length <= level) return undefined;
  let [scale, first, kept, end] = [0, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const member of readers) {
    const shift = constantOf(member.shift);
    for (const access of member.placed.nest.reads.filter((read) => read.buffer === buffer)) {
      const read = rowsRead(member, access, dims);
      if (!read || shift === undefined || (scale !== 0 && scale !== member.rows.scale * read.stride)) return undefined;
      scale = member.rows.scale * read.stride;
      first = Math.min(first, (member.rows.first - shift) * read.stride + read.from);
      kept = Math.min(kept, (member.rows.next - shift) * read.stride + read.from);
      end = Math.max(end, (member.rows.end - shift - 1) * read.stride + read.to);
    }
  }
  return { scale, first, kept, end, next: Math.max(end, kept), stride: buffer.strides[dims[level]!]! };
}

const movesConstants = (nest: Nest, axes: readonly (Variable | undefined)[]) =>
  nest.reads.some(
    (read) => read.inTerm && read.buffer.kind === "constant" && axes.some((axis) => axis && read.strides.has(axis)),
  );

function writerOf(placed: PlacedNest, buffer: Owned, rows: Rows, level: number): Member | undefined {
  const { nest, orientation } = placed;
  const dims = dimensionsOf(buffer);
  if (!nest.output.subscripts) return undefined;
  const outer = dims.slice(0, level).map((dim) => {
    const axis = nest.axes.find((own) => own.variable === nest.output.subscripts![dim]);
    return axis && exprEquals(axis.extent, buffer.shape[dim]!) ? axis.variable : undefined;
  });
  const { strides, offset: shift, isRegular } = subscriptOf(nest.output, dims[level]!);
  const [[axis, stride] = [undefined, int(1)]] = strides;
  if (!outer.every((own) => own !== undefined) || !isRegular || strides.size > 1 || constantOf(stride) !== 1)
    return undefined;
  if (movesConstants(nest, [...outer, axis]) || [...outer, axis].includes(orientation.vectorAxis ?? nest.output.handle))
    return undefined;
  return { placed, outer, axis, rows, shift };
}

const bytesOf = (access: Access, nest: Nest) =>
  footprint(access, access.inTerm && access.buffer.kind === "constant" ? allAxes(nest) : nest.axes) *
  byteWidth(access.dtype);

const weightBytes = ({ nest }: PlacedNest) =>
  nest.reads.reduce((sum, read) => sum + (read.buffer.kind === "constant" ? bytesOf(read, nest) : 0), 0);

const sizeOf = (buffer: Buffer) => (buffer.kind === "allocation" ? estimate(buffer.allocation.bytes) : 0);

function grow(last: Member, traffic: Traffic, target: Target): (Group & { saved: number }) | undefined {
  const { nest } = last.placed;
  const extent = estimate(nest.axes.find((axis) => axis.variable === last.axis)!.extent);
  const members = new Map([[last.placed, last]]);
  const windows = new Map<Buffer, Window>();
  const budget = target.l2Bytes * CACHE_SHARE;
  const rowBytes = (buffer: Owned, window: Window) => estimate(window.stride) * byteWidth(buffer.dtype);
  // What a band holds in cache: a part that grows with its height, and a part that does not.
  let perRow = 2 * estimate(nest.output.strides.get(last.axis!) ?? int(1)) * byteWidth(nest.output.dtype);
  let fixed = weightBytes(last.placed);
  let saved = 0;
  // A band must be tall enough for the register tiles, which it is at once where a row has many points.
  const isImage = nest.axes.length > last.outer.length + 2;
  const lowest = Math.min(extent, isImage ? 1 : 24);

  const pending = nest.reads.map((read) => read.buffer);
  for (const buffer of pending) {
    if (buffer.kind !== "allocation" || windows.has(buffer) || members.size >= MOST_MEMBERS) continue;
    const readers = traffic.readers.get(buffer)!.map((reader) => reader && members.get(reader));
    const window = readers.every((reader) => reader !== undefined) ? windowOf(buffer, readers) : undefined;
    if (!window) continue;
    const writers = (traffic.writers.get(buffer) ?? [undefined]).map(
      (writer) => writer && writerOf(writer, buffer, window, last.outer.length),
    );
    if (!writers.every((writer) => writer !== undefined)) continue;
    const sources = writers.flatMap(({ placed }) => placed.nest.reads.map((read) => read.buffer));
    const summarises = writers.some(({ placed }) => placed.orientation.template === "row");
    const touched = Math.max(sizeOf(buffer), ...(summarises ? sources.map(sizeOf) : []));
    const overlap = Math.max(0, window.end - window.first);
    // Each thread computes the overlap before its first band again.
    if (touched < leastWorthKeeping(target) || overlap * 4 * Math.max(2, target.threads) > extent * window.scale)
      continue;
    const grown = perRow + window.scale * rowBytes(buffer, window);
    const held =
      fixed + overlap * rowBytes(buffer, window) + writers.reduce((sum, { placed }) => sum + weightBytes(placed), 0);
    if (held + grown * lowest > budget) continue;
    [perRow, fixed] = [grown, held];
    saved += sizeOf(buffer);
    windows.set(buffer, window);
    for (const writer of writers) members.set(writer.placed, writer);
    pending.push(...sources);
  }
  if (windows.size === 0) return undefined;
  const inOrder = [...members.values()].sort((a, b) => traffic.order.get(a.placed)! - traffic.order.get(b.placed)!);
  const height = Math.max(lowest, Math.min(extent, Math.floor((budget - fixed) / perRow / 1.5)));
  return { members: inOrder, windows, height, saved };
}

/** The group that ends with `placed`, if there is one worth having. */
export function groupEndingAt(placed: PlacedNest, traffic: Traffic, target: Target): Group | undefined {
  const { nest, orientation } = placed;
  const isLarge = (read: Access) => sizeOf(read.buffer) >= leastWorthKeeping(target);
  if (!nest.reads.some(isLarge)) return undefined;
  const axes = sortedByStride(nest.axes, nest.output, undefined).map((axis) => axis.variable);
  let best: ReturnType<typeof grow>;
  for (let level = 0; level < Math.min(3, axes.length) && axes[level] !== orientation.vectorAxis; level++) {
    if (movesConstants(nest, [axes[level]])) break;
    const rows = { scale: 1, first: 0, next: 0, end: 0 };
    const group = grow(
      { placed, outer: axes.slice(0, level), axis: axes[level], rows, shift: int(0) },
      traffic,
      target,
    );
    if (group && group.saved >= (best?.saved ?? 0)) best = group;
  }
  return best;
}

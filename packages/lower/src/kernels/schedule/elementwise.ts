import { type Axis, byteWidth, constantOf, type Target } from "@residua/ir-core";
import { LINE_BYTES } from "../caches.js";
import { estimate } from "../extent.js";
import { isUnitStride, type Nest, pinnedAxes, stepsOf, strideOf } from "../nest/nest.js";
import { dominantRead } from "./orient.js";
import { lanesFor } from "./register-tile.js";
import type { Schedule } from "./schedule.js";

const MANY_ELEMENTS = 1 << 15;

/** Where each step waits for the one before, as in a running sum, a few independent rows go along together. */
export function chainsSchedule(nest: Nest, base: Schedule): Schedule {
  const [row, chain] = nest.axes.slice(-2);
  const isIndependent = (axis: Axis) => nest.ordering!.independent.includes(axis.variable);
  if (base.vectorAxis || !chain || isIndependent(chain) || !isIndependent(row!)) return base;
  return { ...base, vectorAxis: chain.variable, rowAxis: row!.variable, rows: Math.min(4, estimate(row!.extent)) };
}

/** Where the innermost axis is too short for a vector, its steps become the rows of a tile along the next axis. */
function interleavedSchedule(nest: Nest, base: Schedule, target: Target): Schedule | undefined {
  const [along, short] = nest.axes.slice(-2);
  const rows = short && constantOf(short.extent);
  if (!rows || rows > 3 || !isUnitStride(nest.output, short.variable)) return undefined;
  const { variable, extent } = along!;
  const lanes = lanesFor(nest.output.dtype, extent, target);
  const fits = constantOf(strideOf(nest.output, variable)) === rows;
  if (lanes === 1 || !fits || pinnedAxes(nest).has(variable)) return undefined;
  return { ...base, vectorAxis: variable, lanes, rowAxis: short.variable, rows, cyclesPerStep: base.cyclesPerStep / 2 };
}

/** `nodes` is the size of the nest's expression. */
export function elementwiseSchedule(
  nest: Nest,
  base: Schedule,
  vectorCount: number,
  nodes: number,
  costly: boolean,
  target: Target,
): Schedule {
  const { template, vectorAxis, lanes } = base;
  const type = nest.reduction?.term.type ?? nest.output.dtype;
  const interleaved = template === "elementwise" && lanes === 1 && interleavedSchedule(nest, base, target);
  if (interleaved) return interleaved;

  const [rows = 5, steps = 5] = nest.axes.slice(-2).map((axis) => constantOf(axis.extent));
  if (lanes === 1 && vectorAxis && steps <= 4 && nodes <= 4) {
    // Loops this short would cost more than their bodies.
    return { ...base, vectors: steps, rowAxis: nest.axes.at(-2)!.variable, rows: rows <= 4 ? rows : 1 };
  }

  const source = dominantRead(nest);
  const across = source && nest.axes.find(({ variable }) => variable !== vectorAxis && isUnitStride(source, variable));
  const line = LINE_BYTES / byteWidth(type);
  const isTransposition = across && vectorAxis && source.strides.has(vectorAxis);
  const side = isTransposition && nodes <= 16 ? Math.min(lanes, lanesFor(type, across.extent, target)) : 1;
  if (isTransposition && side > 1 && byteWidth(source.dtype) === byteWidth(type) && byteWidth(type) >= 4) {
    // The vectoriser loads a square tile along its rows, and turns it with shuffles.
    const vectors = side <= 4 && vectorCount > 1 ? 2 : 1;
    return { ...base, lanes: side, rows: side, rowAxis: across.variable, vectors, cyclesPerStep: 0.5 };
  }
  if (isTransposition && vectorCount * lanes > 8 * line) {
    // A transposition: finish with the cache lines that one block of columns reads before moving on.
    const vectors = Math.min(vectorCount, 4, Math.max(1, line / lanes));
    return { ...base, rowAxis: across.variable, vectors, rowsPerPanel: 256, cyclesPerStep: 1 };
  }
  // A JIT neither unrolls such a loop nor keeps its constants in registers.
  const isWorthCode = costly ? stepsOf(nest.axes) >= MANY_ELEMENTS : nodes <= 16;
  const unrolls = target.jit && isWorthCode && lanes > 1 && nest.axes.at(-1)?.extent.kind === "literal";
  const vectors = unrolls ? ([4, 2].find((count) => vectorCount % count === 0) ?? 1) : 1;

  const [near, far] = nest.axes.slice(0, vectorAxis ? -1 : undefined).reverse();
  // A loop of two or three steps around a short one would cost more than its body.
  if (far && lanes > 1 && !nest.reduction && !costly && (constantOf(near!.extent) ?? 4) <= 3 && vectorCount <= 8)
    return { ...base, vectors, rowAxis: far.variable, columnAxis: near!.variable };
  return { ...base, vectors, rowAxis: near?.variable };
}

// A batch of rows is first turned into lists of its nonzeros, each with the place of its weights in a panel. Every
// block of outputs then walks those lists. The reduction is cut into pieces, and all rows use one piece of a panel
// before the next is touched, since the skips leave a prefetcher nothing to follow.

import {
  add,
  bitcast,
  cast,
  ceilDiv,
  type Expr,
  eq,
  extentsOf,
  ge,
  int,
  literal,
  load,
  lt,
  min,
  mul,
  mulAdd,
  offset,
  or,
  productOf,
  sub,
  TRUE,
  type Variable,
} from "@residua/ir-core";
import { alignUp } from "@residua/runtime";
import type { ConstantPool } from "../constants/pool.js";
import { coverVectors, type Run, SINGLE } from "../emit/cover.js";
import { digitsOf, forTiles } from "../emit/loops.js";
import { type KernelBuilder, scratchStride } from "../emit/tasks.js";
import { addressOf, pastFloats, TileEmitter } from "../emit/tile.js";
import { estimate } from "../extent.js";
import { dataAndWeights, distanceTo, factorsOf, type Nest, stepsOf } from "../nest/nest.js";
import type { SparsePlan } from "./plan.js";

/** A value, and the distance in bytes from the start of a panel to its weights. */
const ENTRY_BYTES = 8;

function scratchLayout(nest: Nest, { batch, span, lanes, vectors }: SparsePlan) {
  const depth = stepsOf(nest.reduction!.axes);
  const ends = alignUp(batch * lanes * vectors * 4);
  const entries = ends + alignUp(((batch * depth) / span) * 4);
  return { ends, entries, bytes: entries + alignUp((batch * depth + 1) * ENTRY_BYTES) };
}

export const sparseScratchBytes = (nest: Nest, plan: SparsePlan): number => scratchLayout(nest, plan).bytes;

/** The address of the least bit pattern that is listed: 1, or 0 where a weight is not finite, so that zero times it is NaN. */
export function leastListed(nest: Nest, pool: ConstantPool): Expr {
  const { buffer } = dataAndWeights(nest)![1];
  if (buffer.kind !== "constant") throw new Error("only constant weights are checked for infinities");
  return pool.add(buffer.tensor, "finite", 1, (source, destination) => {
    const words = new Int32Array(source.buffer, source.byteOffset, source.length / 4);
    // Adding one to a full exponent carries into the sign.
    let carries = 0;
    for (let i = 0; i < words.length; i++) carries |= (words[i]! & 0x7f800000) + 0x00800000;
    new Int32Array(destination.buffer, destination.byteOffset, 1)[0] = carries < 0 ? 0 : 1;
  });
}

export function emitSparse(kernel: KernelBuilder, nest: Nest, plan: SparsePlan, scratch: Expr, least: Expr): void {
  const { code, target } = kernel;
  const { vectorAxis, lanes, vectors, span, batch } = plan;
  const factors = factorsOf(nest)!;
  const [data, weights] = factors[0].strides.has(vectorAxis) ? [factors[1], factors[0]] : factors;
  const { axes } = nest.reduction!;
  const rowAxes = nest.axes.filter((axis) => axis.variable !== vectorAxis);
  const { extent } = nest.axes.find((axis) => axis.variable === vectorAxis)!;
  const runs = coverVectors(extent, vectors, lanes, false);
  const width = vectors * lanes;
  const blocks = Math.ceil(estimate(extent) / width);
  const pieces = stepsOf(axes) / span;
  const layout = scratchLayout(nest, plan);
  const rows = code.let("rows", productOf(extentsOf(rowAxes)));
  const pointOf = (row: Expr) => {
    const digits = digitsOf(code, code.let("row", row), extentsOf(rowAxes));
    return new Map(rowAxes.map((axis, i) => [axis.variable, digits[i]!]));
  };
  const endsIn = (memory: Expr) => offset(memory, int(layout.ends));
  const entriesIn = (memory: Expr) => offset(memory, int(layout.entries));

  const listNonzeros = (first: Expr, count: Expr, memory: Expr) => {
    const threshold = code.let("least", load("uint32", least, int(0)));
    const entry = code.mutable("entry", entriesIn(memory));
    const together = [4, 2].find((steps) => span % steps === 0) ?? 1;
    code.for("piece", pieces, (piece) => {
      const steps = digitsOf(code, code.let("step", mul(piece, span)), extentsOf(axes));
      const start = distanceTo(
        data,
        axes.map((axis, i) => [axis.variable, steps[i]!]),
      );

      const corner = code.let("corner", pastFloats(addressOf(data), start));
      code.range("slot", 0, count, (slot) => {
        const within = distanceTo(data, pointOf(add(first, slot)));

        const from = code.mutable("from", pastFloats(corner, within));
        const place = code.mutable("place", cast("int32", mul(piece, span * width * 4)));
        code.for("k", span / together, () => {
          for (let i = 0; i < together; i++) {
            const bits = code.let("bits", load("uint32", from, int(i)));
            code.store(entry, 0, bits);
            code.store(entry, 1, add(place, i * width * 4));
            code.assign(entry, offset(entry, mul(cast("index", ge(bits, threshold)), ENTRY_BYTES)));
          }
          code.assign(from, pastFloats(from, together));
          code.assign(place, add(place, together * width * 4));
        });
        const used = sub(bitcast("index", entry), bitcast("index", memory));
        code.store(endsIn(memory), add(mul(piece, batch), slot), cast("int32", used));
      });
    });
  };

  const epilogue = new TileEmitter(code, nest, {
    ...plan,
    template: "contraction",
    rowAxis: undefined,
    unrolledAxis: undefined,
  });
  const multiply = (first: Expr, count: Expr, memory: Expr, run: Run, column: Expr, block: Expr) => {
    const panel = code.let("panel", pastFloats(addressOf(weights), mul(block, weights.panelStride!)));
    const start = code.mutable("start", entriesIn(memory));
    code.for("piece", pieces, (piece) =>
      code.range("slot", 0, count, (slot) => {
        const used = load("int32", endsIn(memory), add(mul(piece, batch), slot));
        const end = code.let("end", offset(memory, cast("index", used)));
        const partial = code.let("partial", pastFloats(memory, mul(slot, width)));
        const emitLane = (lane: Expr) => {
          const inPanel = (vector: number) => add(lane, vector * lanes);
          const sums: Variable[] = run.offsets.map(() => code.mutable("sum", literal("float32", 0)));
          code.if(lt(0, piece), () => {
            for (const [i, sum] of sums.entries()) code.assign(sum, load("float32", partial, inPanel(i)));
          });
          const entry = code.mutable("entry", start);
          code.while(lt(bitcast("index", entry), bitcast("index", end)), () => {
            const value = code.let("value", load("float32", entry, int(0)));
            const row = code.let("weights", offset(panel, cast("index", load("int32", entry, int(1)))));
            for (const [i, sum] of sums.entries())
              code.assign(sum, mulAdd(value, load("float32", row, inPanel(i)), sum));
            code.assign(entry, offset(entry, int(ENTRY_BYTES)));
          });
          code.if(
            pieces === 1 ? TRUE : eq(piece, pieces - 1),
            () => {
              const origin = pointOf(add(first, slot)).set(vectorAxis, column);
              epilogue.finishTile({ origin, rows: SINGLE[0]!, vectors: run, block }, lane, sums);
            },
            () => {
              for (const [i, sum] of sums.entries()) code.store(partial, inPanel(i), sum);
            },
          );
        };
        code.for("lane", lanes, emitLane, "vector");
        code.assign(start, end);
      }),
    );
  };

  const batches = code.let("batches", ceilDiv(rows, batch));
  const shared = kernel.isShared([rows], (pieces * span * blocks * vectors) / 3);
  // A task that starts in the middle of a batch lists it again, so where batches are few, so are tasks.
  const tasksPerThread = estimate(batches) >= 8 * target.threads ? 4 : 1;
  kernel.share(mul(batches, blocks), shared, tasksPerThread, (from, to, thread) => {
    const memory = code.let("memory", offset(scratch, mul(thread, scratchStride(layout.bytes, target))));
    code.range("item", from, to, (item) => {
      const [number, block] = digitsOf(code, item, [batches, int(blocks)]) as [Expr, Expr];
      const first = code.let("first", mul(number, batch));
      const count = code.let("count", min(batch, sub(rows, first)));
      code.if(or(eq(item, from), eq(block, 0)), () => kernel.hot(() => listNonzeros(first, count, memory)));
      kernel.hot(() =>
        forTiles(code, "block", runs, [block, add(block, 1)], (run, column, tile) =>
          multiply(first, count, memory, run, column, tile),
        ),
      );
    });
  });
}

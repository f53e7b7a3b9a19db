// A batch of tiles is transformed into scratch memory, multiplied with the filters one block of output channels at a
// time, and transformed back straight into the epilogue, so that nothing but the image and the result leaves the cache.
import {
  add,
  ceilDiv,
  type Expr,
  type ExprLike,
  eq,
  int,
  load,
  lt,
  min,
  mul,
  offset,
  or,
  productOf,
  sub,
  TRUE,
  type Variable,
} from "@residua/ir-core";
import { coverVectors, evenly, SINGLE } from "../emit/cover.js";
import { digitsOf, emitLoops } from "../emit/loops.js";
import type { KernelBuilder } from "../emit/tasks.js";
import { scratchStride } from "../emit/tasks.js";
import { addressOf, pastFloats, TileEmitter } from "../emit/tile.js";
import { estimate, staticFactor, times } from "../extent.js";
import { type Access, distanceTo, extentAlong, factorsOf, type Nest, stepsOf, strideOf } from "../nest/nest.js";
import { chooseSchedule } from "../schedule/choose.js";
import { lanesFor } from "../schedule/register-tile.js";
import { channelAxesOf, phaseAxesOf, pointsOf, type Side, type WinogradPlan } from "./plan.js";
import { LINE, productNest, type ScratchLayout, scratchLayout } from "./products.js";
import { transformInput, transformOutput } from "./transforms.js";

type Corner = ReadonlyMap<Variable, Expr>;

/** Emits the two transforms. Each takes one pass over a tile in each direction, with `half` holding what lies between. */
class TransformEmitter {
  readonly tiles: Expr;
  readonly image: Access;
  private readonly outer: readonly Variable[];
  private readonly grid: readonly Expr[];

  constructor(
    private readonly kernel: KernelBuilder,
    private readonly nest: Nest,
    private readonly plan: WinogradPlan,
    private readonly layout: ScratchLayout,
  ) {
    const { near, far } = plan;
    this.image = factorsOf(nest)!.find((factor) => factor.strides.size > 0)!;
    this.outer = nest.axes
      .map((axis) => axis.variable)
      .filter((axis) => this.image.strides.has(axis) && axis !== near.line && axis !== far.line);
    this.grid = [
      ...this.outer.map((axis) => this.extentOf(axis)),
      ...[far, near].flatMap(({ line, size, dilation }) => [
        kernel.code.let("tiles", ceilDiv(this.extentOf(line), size * dilation)),
        int(dilation),
      ]),
    ];
    this.tiles = kernel.code.let("tiles", productOf(this.grid));
  }

  extentOf(axis: Variable | undefined): Expr {
    return extentAlong(this.nest.axes, axis);
  }

  private isWhole({ line, size, dilation }: Side): boolean {
    return staticFactor(this.extentOf(line)) % (size * dilation) === 0;
  }

  private loadLine(from: Expr, lane: Expr, places: readonly ExprLike[]): Expr[] {
    return places.map((at) => this.name(load("float32", from, add(lane, at))));
  }

  private readonly name = (value: Expr) => this.kernel.code.let("w", value);

  /** Visits the tiles of a batch with the position of each one's corner. */
  private forTiles(first: Expr, visit: (slot: Expr, corner: Corner) => void): void {
    const { code } = this.kernel;
    code.range("slot", 0, min(this.plan.batch, sub(this.tiles, first)), (slot) => {
      const digits = digitsOf(code, code.let("tile", add(first, slot)), this.grid);
      const corner = new Map(this.outer.map((axis) => [axis, digits.shift()!]));
      for (const { line, size, dilation } of [this.plan.far, this.plan.near]) {
        const start = add(mul(digits.shift()!, size * dilation), digits.shift()!);
        if (line) corner.set(line, code.let("corner", start));
      }
      visit(slot, corner);
    });
  }

  private pass(
    lines: number,
    lanes: number,
    source: (line: Expr) => Expr,
    places: readonly ExprLike[],
    transform: (values: Expr[]) => Expr[],
    destination: (line: Expr) => Expr,
    apart: number,
  ): void {
    const { code } = this.kernel;
    code.for("line", lines, (line) => {
      const [from, to] = [code.let("from", source(line)), code.let("to", destination(line))];
      const emitLane = (lane: Expr) => {
        for (const [at, value] of transform(this.loadLine(from, lane, places)).entries())
          code.store(to, add(lane, at * apart), value);
      };
      code.for("lane", lanes, emitLane, "vector");
    });
  }

  transformImage(first: Expr, inputs: Expr, half: Expr): void {
    const { code, target } = this.kernel;
    const { image, plan } = this;
    const { depth, inputPlane } = this.layout;
    const [columns, rows] = [pointsOf(plan.near), pointsOf(plan.far)];
    const others = channelAxesOf(this.nest, plan);
    const { extent: channels } = others.pop()!;
    const [run] = coverVectors(channels, 1, lanesFor("float32", channels, target), false);

    const transform = (data: Expr[]) => transformInput(data, this.name);
    this.forTiles(first, (slot, corner) => {
      const pixels = code.let("pixels", pastFloats(addressOf(image), distanceTo(image, corner)));
      // A tile that overhangs the image repeats its edge, and the outputs that this spoils are never stored.
      const step = (side: Side, at: ExprLike) => {
        const { line, taps, dilation } = side;
        if (!line) return int(0);
        const isInside = this.isWhole(side) || (typeof at === "number" && at < taps && dilation === 1);
        const last = sub(add(this.extentOf(line), (taps - 1) * dilation - 1), corner.get(line)!);
        return mul(isInside ? mul(at, dilation) : min(mul(at, dilation), last), strideOf(image, line));
      };
      const places = Array.from({ length: columns }, (_, column) => code.let("column", step(plan.near, column)));
      code.for("other", stepsOf(others), (other) => {
        const digits = digitsOf(
          code,
          other,
          others.map((axis) => axis.extent),
        );
        const start = code.let(
          "start",
          pastFloats(
            pixels,
            distanceTo(
              image,
              others.map((axis, i) => [axis.variable, digits[i]!]),
            ),
          ),
        );
        code.for("vector", run!.count, (vector) => {
          const channel = code.let("channel", run!.start(vector));
          const to = code.let("to", pastFloats(inputs, add(add(mul(slot, depth), mul(other, channels)), channel)));
          const row = (at: Expr) => pastFloats(start, add(step(plan.far, at), channel));
          if (rows === 1) return this.pass(1, run!.lanes, row, places, transform, () => to, inputPlane);
          this.pass(rows, run!.lanes, row, places, transform, (at) => pastFloats(half, mul(at, columns * LINE)), LINE);
          const [from, into] = [LINE, inputPlane].map(
            (apart, i) => (at: Expr) => pastFloats([half, to][i]!, mul(at, apart)),
          );
          this.pass(columns, run!.lanes, from!, evenly(rows, columns * LINE), transform, into!, columns * inputPlane);
        });
      });
    });
  }

  /** `block` holds the first output channel, and the phase. */
  transformProducts(first: Expr, block: Corner, products: Expr, half: Expr): void {
    const { code } = this.kernel;
    const { near, far, lanes, width, outputChannel } = this.plan;
    const { productPlane } = this.layout;
    const [columns, rows] = [pointsOf(near), pointsOf(far)];
    const schedule = { vectorAxis: outputChannel, rowAxis: near.line, unrolledAxis: undefined, lanes, vectors: 1 };
    const epilogue = new TileEmitter(code, this.nest, { ...schedule, template: "contraction" });
    const outputs = { ...SINGLE[0]!, offsets: evenly(near.size, near.dilation) };
    this.forTiles(first, (slot, corner) =>
      code.for("vector", width / lanes, (vector) => {
        const source = code.let("source", pastFloats(products, add(mul(slot, width), mul(vector, lanes))));
        const left = (side: Side) => sub(this.extentOf(side.line), corner.get(side.line!)!);
        if (rows > 1) {
          const [from, into] = [productPlane, LINE].map(
            (apart, i) => (at: Expr) => pastFloats([source, half][i]!, mul(at, apart)),
          );
          const transform = (values: Expr[]) => transformOutput(far.size, values, this.name);
          this.pass(columns, lanes, from!, evenly(rows, columns * productPlane), transform, into!, columns * LINE);
        }
        code.for("row", this.isWhole(far) ? far.size : min(far.size, ceilDiv(left(far), far.dilation)), (row) => {
          const from = rows > 1 ? code.let("from", pastFloats(half, mul(row, columns * LINE))) : source;
          const origin = new Map([...corner, ...block]).set(
            outputChannel,
            add(block.get(outputChannel)!, mul(vector, lanes)),
          );
          if (far.line) origin.set(far.line, add(corner.get(far.line)!, mul(row, far.dilation)));
          const exists = (column: number) =>
            this.isWhole(near) || (column === 0 && near.dilation === 1) ? TRUE : lt(column * near.dilation, left(near));
          const emitLane = (lane: Expr) => {
            const line = this.loadLine(from, lane, evenly(columns, rows > 1 ? LINE : productPlane));
            const tile = { origin, rows: outputs, vectors: SINGLE[0]!, block: int(0) };
            epilogue.finishTile(tile, lane, transformOutput(near.size, line, this.name), exists);
          };
          code.for("lane", lanes, emitLane, "vector");
        });
      }),
    );
  }
}

export function emitWinograd(kernel: KernelBuilder, nest: Nest, plan: WinogradPlan, scratch: Expr): void {
  const { code, target } = kernel;
  const { batch, width, outputChannel } = plan;
  const layout = scratchLayout(nest, plan);
  const { depth, points, inputPlane } = layout;
  const transforms = new TransformEmitter(kernel, nest, plan, layout);
  const filter = factorsOf(nest)!.find((factor) => factor !== transforms.image)!;
  const count = estimate(transforms.extentOf(outputChannel));
  const phases = phaseAxesOf(nest, transforms.image, outputChannel);
  const blocks = stepsOf(phases) * Math.ceil(count / width);
  const floatsPerBlock = points * depth * width;

  const streams = 4 * blocks * floatsPerBlock > target.l2Bytes / 2;
  // A JIT's prefetch is a load that holds up the arithmetic behind it, so it is better to wait for many lines at once.
  const fetchesAtOnce = streams && target.jit && 4 * floatsPerBlock <= 1.25 * target.l2Bytes;
  const batches = code.let("batches", ceilDiv(transforms.tiles, batch));
  const shared = kernel.isShared([transforms.tiles], (blocks * floatsPerBlock) / plan.lanes / 2);
  // A task that starts in the middle of a batch transforms it again, so where batches are few, so are tasks.
  const tasksPerThread = estimate(batches) >= 16 * target.threads ? 2 : 1;
  kernel.share(mul(batches, blocks), shared, tasksPerThread, (from, to, thread) => {
    const half = code.let("half", offset(scratch, mul(thread, scratchStride(layout.bytes, target))));
    const inputs = code.let("inputs", pastFloats(half, points * LINE));
    const products = code.let("products", pastFloats(inputs, points * inputPlane));
    code.range("item", from, to, (item) => {
      const [number, block] = digitsOf(code, item, [batches, int(blocks)]) as [Expr, Expr];
      const first = code.let("first", mul(number, batch));
      code.if(or(eq(item, from), eq(block, 0)), () => kernel.hot(() => transforms.transformImage(first, inputs, half)));
      const filters = code.let("filters", pastFloats(addressOf(filter), mul(block, floatsPerBlock)));
      if (fetchesAtOnce) {
        const fetchLine = (line: Expr) =>
          code.emit({ kind: "prefetch", address: offset(filters, mul(line, 4 * LINE)) });
        kernel.hot(() => code.for("line", Math.floor(floatsPerBlock / LINE), fetchLine));
      }
      const product = productNest(plan, layout, inputs, filters, products);
      const orientation = { template: "contraction", vectorAxis: product.axes[2]!.variable } as const;
      const schedule = chooseSchedule(product, orientation, false, target);
      const turns = streams && !fetchesAtOnce ? Math.ceil(batch / schedule.rows) : undefined;
      // The last batch may be far from full.
      const used = code.let("used", ceilDiv(min(batch, sub(transforms.tiles, first)), schedule.rows));
      const shrinks = transforms.tiles.kind !== "literal" && batch % schedule.rows === 0;
      const axes = shrinks
        ? product.axes.with(1, { ...product.axes[1]!, extent: times(used, schedule.rows) })
        : product.axes;
      kernel.hot(() =>
        emitLoops(kernel.within(), { ...product, axes }, { ...schedule, rowsPerPanel: undefined, turns }),
      );
      const digits = digitsOf(code, block, [...phases.map((axis) => axis.extent), int(Math.ceil(count / width))]);
      const place = new Map(phases.map((axis, i) => [axis.variable, digits[i]!]));
      place.set(outputChannel, code.let("channel", min(mul(digits.at(-1)!, width), count - width)));
      kernel.hot(() => transforms.transformProducts(first, place, products, half));
    });
  });
}

// A batch of tiles is transformed into scratch memory, multiplied with the filters one block of output channels at a
// time, and transformed back straight into the epilogue, so that nothing but the image and the result leaves the cache.
import {
  type Axis,
  add,
  ceilDiv,
  constantOf,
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
  variable,
} from "@residua/ir-core";
import { coverVectors } from "../emit/cover.js";
import { digitsOf, emitLoops } from "../emit/loops.js";
import type { KernelBuilder } from "../emit/tasks.js";
import { scratchStride } from "../emit/tasks.js";
import { addressOf, TileEmitter } from "../emit/tile.js";
import { estimate } from "../extent.js";
import { type Access, allAxes, factorsOf, type Nest, strideOf } from "../nest/nest.js";
import { lanesFor } from "../schedule/register-tile.js";
import { chooseSchedule } from "../schedule/schedule.js";
import type { WinogradPlan } from "./plan.js";
import { transformInput, transformOutput } from "./transforms.js";

const floats = (address: Expr, elements: ExprLike) => offset(address, mul(elements, 4));
/** An odd number of cache lines, so that the planes of the points fall in different cache sets. */
const planeOf = (elements: number) => (Math.ceil(elements / 16) | 1) * 16;

function scratchLayout(nest: Nest, { size, batch, width, inputChannel }: WinogradPlan) {
  const depth = estimate(allAxes(nest).find((axis) => axis.variable === inputChannel)!.extent);
  const points = (size + 2) ** 2;
  const [inputPlane, productPlane] = [planeOf(batch * depth), planeOf(batch * width)];
  return { depth, points, inputPlane, productPlane, floats: points * (inputPlane + productPlane + 16) };
}

export const scratchBytesPerThread = (nest: Nest, plan: WinogradPlan): number => 4 * scratchLayout(nest, plan).floats;

/** The nest `products[point, tile, output] = sum of inputs[point, tile, channel] * filters[point, channel, output]`. */
function productNest(
  plan: WinogradPlan,
  layout: ReturnType<typeof scratchLayout>,
  inputs: Expr,
  filters: Expr,
  products: Expr,
): Nest {
  const { depth, points, inputPlane, productPlane } = layout;
  const axis = (name: string, extent: number): Axis => ({ variable: variable(name), extent: int(extent) });
  const [point, tile, output, channel] = [
    axis("point", points),
    axis("tile", plan.batch),
    axis("output", plan.width),
    axis("channel", depth),
  ];
  const access = (name: string, address: Expr, strides: readonly (readonly [Axis, number])[]): Access => ({
    handle: variable(name, "address"),
    buffer: { kind: "address", address },
    dtype: "float32",
    offset: int(0),
    strides: new Map(strides.map(([{ variable }, stride]) => [variable, int(stride)])),
    regular: true,
    guarded: false,
    inTerm: address !== products,
  });
  const reads = [
    access("inputs", inputs, [
      [point, inputPlane],
      [tile, depth],
      [channel, 1],
    ]),
    access("filters", filters, [
      [point, depth * plan.width],
      [channel, plan.width],
      [output, 1],
    ]),
  ];
  const [a, b] = reads.map((read) => load("float32", read.handle, int(0)));
  const result = variable("total", "float32");
  return {
    axes: [point, tile, output],
    reduction: { reducer: "sum", axes: [channel], term: mul(a!, b!), result },
    value: result,
    reads,
    output: access("products", products, [
      [point, productPlane],
      [tile, plan.width],
      [output, 1],
    ]),
    outputRest: int(0),
  };
}

export function emitWinograd(kernel: KernelBuilder, nest: Nest, plan: WinogradPlan, scratch: Expr): void {
  const { code, target } = kernel;
  const { size, batch, width, outputChannel } = plan;
  const side = size + 2;
  const layout = scratchLayout(nest, plan);
  const { depth, points, inputPlane, productPlane } = layout;
  const factors = factorsOf(nest)!;
  const [image, filter] = factors[0].strides.size > 0 ? factors : [factors[1], factors[0]];
  const extentOf = (axis: Variable) => nest.axes.find((own) => own.variable === axis)!.extent;
  const [down, across] = plan.spatial;
  const outer = nest.axes.map((axis) => axis.variable).filter((axis) => ![down, across, outputChannel].includes(axis));
  const count = estimate(extentOf(outputChannel));
  const blocks = Math.ceil(count / width);
  const grid = [
    ...outer.map(extentOf),
    ...[down, across].map((axis) => code.let("tiles", ceilDiv(extentOf(axis), size))),
  ];
  const tiles = code.let("tiles", productOf(grid));
  const name = (value: Expr) => code.let("w", value);
  const isWhole = (axis: Variable) => (constantOf(extentOf(axis)) ?? 1) % size === 0;

  /** Visits the tiles of a batch with the position of each one's corner. */
  const forTiles = (first: Expr, visit: (slot: Expr, corner: Map<Variable, Expr>) => void) =>
    code.range("slot", 0, min(batch, sub(tiles, first)), (slot) => {
      const digits = digitsOf(code, code.let("tile", add(first, slot)), grid);
      const scaled = digits.map((digit, i) => (i < outer.length ? digit : code.let("corner", mul(digit, size))));
      visit(slot, new Map([...outer, down, across].map((axis, i) => [axis, scaled[i]!])));
    });

  const transformImage = (first: Expr, inputs: Expr, half: Expr) =>
    forTiles(first, (slot, corner) => {
      const start = [...corner].reduce<Expr>((sum, [axis, at]) => add(sum, mul(at, strideOf(image, axis))), int(0));
      const pixels = code.let("pixels", floats(addressOf(image), start));
      // A tile that overhangs the image repeats its edge, and the outputs that this spoils are never stored.
      const step = (axis: Variable, at: ExprLike) => {
        const mayOverhang = !isWhole(axis) && (typeof at !== "number" || at > 2);
        return mul(mayOverhang ? min(at, sub(add(extentOf(axis), 1), corner.get(axis)!)) : at, strideOf(image, axis));
      };
      const rows = Array.from({ length: side }, (_, row) => code.let("row", step(down, row)));
      const [run] = coverVectors(int(depth), 1, lanesFor("float32", int(depth), target), false);
      code.for("vector", run!.count, (vector) => {
        const channel = code.let("channel", run!.start(vector));
        const pass = (
          source: (line: Expr) => Expr,
          read: (at: number) => ExprLike,
          destination: (line: Expr) => Expr,
          apart: number,
        ) =>
          code.for("line", side, (line) => {
            const [from, to] = [code.let("from", source(line)), code.let("to", destination(line))];
            const emitLane = (lane: Expr) => {
              const data = Array.from({ length: side }, (_, at) => name(load("float32", from, add(read(at), lane))));
              transformInput(size, data, name).forEach((value, at) => {
                code.store(to, add(lane, at * apart), value);
              });
            };
            code.for("lane", run!.lanes, emitLane, "vector");
          });
        const slotStart = code.let("slotStart", floats(inputs, add(mul(slot, depth), channel)));
        pass(
          (column) => floats(pixels, add(step(across, column), channel)),
          (row) => rows[row]!,
          (column) => floats(half, mul(column, 16)),
          side * 16,
        );
        pass(
          (row) => floats(half, mul(row, side * 16)),
          (column) => column * 16,
          (row) => floats(slotStart, mul(row, side * inputPlane)),
          inputPlane,
        );
      });
    });

  const epilogue = new TileEmitter(code, nest, {
    template: "contraction",
    vectorAxis: outputChannel,
    rowAxis: across,
    unrolledAxis: undefined,
    lanes: plan.lanes,
    vectors: 1,
  });
  const transformProducts = (first: Expr, channel: Expr, products: Expr, half: Expr) =>
    forTiles(first, (slot, corner) =>
      code.for("vector", width / plan.lanes, (vector) => {
        const source = code.let("source", floats(products, add(mul(slot, width), mul(vector, plan.lanes))));
        const transformLine = (from: Expr, apart: number, lane: Expr) =>
          transformOutput(
            size,
            Array.from({ length: side }, (_, at) => name(load("float32", from, add(lane, at * apart)))),
            name,
          );
        code.for("column", side, (column) => {
          const [from, to] = [
            code.let("from", floats(source, mul(column, productPlane))),
            code.let("to", floats(half, mul(column, 16))),
          ];
          const emitLane = (lane: Expr) =>
            transformLine(from, side * productPlane, lane).forEach((value, row) => {
              code.store(to, add(lane, row * side * 16), value);
            });
          code.for("lane", plan.lanes, emitLane, "vector");
        });
        const left = (axis: Variable) => sub(extentOf(axis), corner.get(axis)!);
        code.for("row", isWhole(down) ? size : min(size, left(down)), (row) => {
          const from = code.let("from", floats(half, mul(row, side * 16)));
          const origin = new Map(corner)
            .set(down, add(corner.get(down)!, row))
            .set(outputChannel, add(channel, mul(vector, plan.lanes)));
          const exists = (column: number) => (isWhole(across) || column === 0 ? TRUE : lt(column, left(across)));
          code.for(
            "lane",
            plan.lanes,
            (lane) => epilogue.finishRow(origin, lane, transformLine(from, 16, lane), exists),
            "vector",
          );
        });
      }),
    );

  const batches = code.let("batches", ceilDiv(tiles, batch));
  const shared = kernel.isShared([tiles], (points * depth * count) / plan.lanes / 2);
  // A task that starts in the middle of a batch transforms it again, so where batches are few, so are tasks.
  const tasksPerThread = estimate(batches) >= 16 * target.threads ? 4 : 1;
  kernel.share(mul(batches, blocks), shared, tasksPerThread, (from, to, thread) => {
    const half = code.let("half", offset(scratch, mul(thread, scratchStride(4 * layout.floats, target))));
    const inputs = code.let("inputs", floats(half, points * 16));
    const products = code.let("products", floats(inputs, points * inputPlane));
    code.range("item", from, to, (item) => {
      const [number, block] = digitsOf(code, item, [batches, int(blocks)]) as [Expr, Expr];
      const first = code.let("first", mul(number, batch));
      code.if(or(eq(item, from), eq(block, 0)), () => kernel.hot(() => transformImage(first, inputs, half)));
      const filters = code.let("filters", floats(addressOf(filter), mul(block, points * depth * width)));
      const product = productNest(plan, layout, inputs, filters, products);
      const orientation = { template: "contraction", vectorAxis: product.axes[2]!.variable } as const;
      const schedule = chooseSchedule(product, orientation, false, target);
      const turns = points * depth * count * 4 > target.l2Bytes / 2 ? Math.ceil(batch / schedule.rows) : undefined;
      kernel.hot(() => emitLoops(kernel.within(), product, { ...schedule, rowsPerPanel: undefined, turns }));

      const channel = code.let("channel", min(mul(block, width), count - width));
      kernel.hot(() => transformProducts(first, channel, products, half));
    });
  });
}

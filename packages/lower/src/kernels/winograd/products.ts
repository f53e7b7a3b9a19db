import { type Axis, type Expr, int, load, mul, variable } from "@residua/ir-core";
import { type Access, type Nest, stepsOf } from "../nest/nest.js";
import { channelAxesOf, pointsOf, type WinogradPlan } from "./plan.js";

/** One thread's scratch memory: a vector for each point, then a plane of inputs and one of products for each. */
export interface ScratchLayout {
  readonly depth: number;
  readonly points: number;
  readonly inputPlane: number;
  readonly productPlane: number;
  readonly bytes: number;
}

/** The floats in a cache line, which holds the widest vector. */
export const LINE = 16;

/** An odd number of cache lines, so that the planes of the points fall in different cache sets. */
const planeOf = (elements: number) => (Math.ceil(elements / LINE) | 1) * LINE;

export function scratchLayout(nest: Nest, plan: WinogradPlan): ScratchLayout {
  const depth = stepsOf(channelAxesOf(nest, plan));
  const points = pointsOf(plan.near) * pointsOf(plan.far);
  const [inputPlane, productPlane] = [planeOf(plan.batch * depth), planeOf(plan.batch * plan.width)];
  return { depth, points, inputPlane, productPlane, bytes: 4 * points * (inputPlane + productPlane + LINE) };
}

/** The nest `products[point, tile, output] = sum of inputs[point, tile, channel] * filters[point, channel, output]`. */
export function productNest(
  plan: WinogradPlan,
  layout: ScratchLayout,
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

import { type Attributes, add, mul, productOf, refuse, sub } from "@residua/ir-core";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { power } from "./arithmetic.js";
import { inRange } from "./indexing.js";
import { autoPadOf, spatialRank, statedWindow, WINDOW_ATTRIBUTES, windowOver, withSameExtents } from "./windows.js";

const kernelOf = (node: Node) => node.ints("kernel_shape") ?? refuse("the attribute kernel_shape is missing");

function pool(node: Node, op: string, x: Value, attrs: Attributes = {}): Value {
  const window = windowOver(node, x, kernelOf(node));
  const ceil_mode = node.flag("ceil_mode") && autoPadOf(node) === "NOTSET";
  return withSameExtents(
    node,
    x,
    x.op(op, { ...window, pool_size: kernelOf(node), ceil_mode, ...attrs }),
    window.strides,
  );
}

/** The place of each maximum in the whole input. */
function maxPoolIndices(node: Node, x: Value): Value {
  const [rowMajor, extents] = [pool(node, "nn.max_pool_indices", x).cast("int64"), x.shape.slice(2)];
  const columnMajor = () =>
    extents
      .map((extent, axis) => {
        const coordinate = rowMajor.div(productOf(extents.slice(axis + 1))).binary("mod", extent);
        return coordinate.mul(productOf(extents.slice(0, axis)));
      })
      .reduce((a, b) => a.add(b));
  const planes = node.graph
    .arange(productOf(x.shape.slice(0, 2)), "int64")
    .reshape(x.shape.map((extent, axis) => (axis < 2 ? extent : 1)));
  return planes.mul(productOf(extents)).add(node.flag("storage_order") ? columnMajor() : rowMajor);
}

function maxUnpool(node: Node): Value {
  const [x, kernel] = [node.input(0), kernelOf(node)];
  const { strides, padding } = statedWindow(node, spatialRank(x));
  if (kernel.length !== strides.length) refuse(`expected a kernel of ${strides.length} axes, got ${kernel.length}`);
  const extents = strides.map((stride, axis) => {
    const covered = add(mul(sub(x.extent(axis + 2), 1), stride), kernel[axis]!);
    return sub(covered, add(padding[axis]!, padding[axis + strides.length]!));
  });
  const shape = node.integers("output_shape", 2) ?? [...x.shape.slice(0, 2), ...extents];
  const places = inRange(node.input(1).mergeAxes(0), productOf(shape));
  return node.graph
    .full(x.dtype, [productOf(shape)], 0)
    .op("scatter_elements", {}, places, x.mergeAxes(0))
    .reshape(shape);
}

/** The `p`-norm that `sum` makes of the powers of `x`. */
export function normOf(x: Value, p: number, sum: (powers: Value) => Value): Value {
  if (!(p > 0)) refuse(`expected a positive p, got ${p}`);
  return power(sum(power(p === 2 ? x : x.abs(), x.lift(p))), x.lift(1 / p));
}

const overSpace = (name: string, x: Value) => x.reduce(name, x.axes(2), true);
const POOL = `${WINDOW_ATTRIBUTES} ceil_mode`;

export const POOLING: Converters = {
  MaxPool: converter(`${POOL} storage_order`, (node) => {
    const x = node.input(0);
    return [pool(node, "nn.max_pool", x), node.wants(1) ? maxPoolIndices(node, x) : undefined];
  }),
  AveragePool: converter(`${POOL} count_include_pad`, (node) =>
    pool(node, "nn.avg_pool", node.input(0), { count_include_pad: node.flag("count_include_pad") }),
  ),
  LpPool: converter(`${POOL} p`, (node) =>
    normOf(node.input(0), node.int("p", 2), (x) => pool(node, "nn.sum_pool", x)),
  ),
  GlobalMaxPool: converter("", (node) => overSpace("max", node.input(0))),
  GlobalAveragePool: converter("", (node) => overSpace("mean", node.input(0))),
  GlobalLpPool: converter("p", (node) => normOf(node.input(0), node.int("p", 2), (x) => overSpace("sum", x))),
  MaxUnpool: converter("kernel_shape pads strides", maxUnpool),
};

import { constantOf, floorDiv, refuse } from "@residua/ir-core";
import { elementTypeOf } from "../file/element-types.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { normOf } from "./pooling.js";

const epsilonOf = (node: Node) => node.float("epsilon", 1e-5);

/** It centres before it squares, so a large mean costs no precision. */
function momentsOf(x: Value, axes: readonly number[]): { mean: Value; centred: Value; variance: Value } {
  const mean = x.reduce("mean", axes, true);
  const centred = x.sub(mean);
  return { mean, centred, variance: centred.mul(centred).reduce("mean", axes, true) };
}

function standardised(x: Value, axes: readonly number[], epsilon: number): Value {
  const { centred, variance } = momentsOf(x, axes);
  return centred.mul(variance.add(epsilon).op("rsqrt"));
}

const perChannel = (x: Value, scale: Value, bias: Value) => x.mul(scale.along(1, x.rank)).add(bias.along(1, x.rank));

function batchNorm(node: Node): Value[] {
  const x = node.input(0);
  const [scale, bias, mean, variance] = [1, 2, 3, 4].map((i) => node.input(i).cast(x.dtype).mergeAxes(0)) as [
    Value,
    Value,
    Value,
    Value,
  ];
  const rows = x.rank === 1 ? x.unsqueeze(1) : node.flag("spatial", true) ? x : x.mergeAxes(1);
  const normalise = (...statistics: Value[]) =>
    rows.op("nn.batch_norm", { epsilon: epsilonOf(node) }, scale, bias, ...statistics).reshape(x.shape);
  if (!(node.opset < 14 ? node.wants(1) : node.flag("training_mode"))) return [normalise(mean, variance)];
  const batch = momentsOf(rows, rows.axes().toSpliced(1, 1));
  const [batchMean, batchVariance, momentum] = [
    batch.mean.mergeAxes(0),
    batch.variance.mergeAxes(0),
    node.float("momentum", 0.9),
  ];
  const running = (old: Value, latest: Value) => old.mul(momentum).add(latest.mul(1 - momentum));
  return [normalise(batchMean, batchVariance), running(mean, batchMean), running(variance, batchVariance)];
}

export function layerNorm(x: Value, first: number, scale: Value, bias: Value | undefined, epsilon: number): Value {
  const axes = x.axes(x.axis(first));
  const isPerColumn = (vector: Value | undefined) => !vector || vector.hasShape([x.extent(-1)]);
  if (axes.length === 1 && isPerColumn(scale) && isPerColumn(bias))
    return x.op("nn.layer_norm", { epsilon, center: bias !== undefined }, scale, bias ?? scale);
  const scaled = standardised(x, axes, epsilon).mul(scale);
  return bias ? scaled.add(bias) : scaled;
}

function layerNormWithStatistics(node: Node): Value[] {
  const [x, first] = [node.input(0), node.int("axis", -1)];
  const y = layerNorm(x, first, node.input(1), node.optional(2), epsilonOf(node));
  if (!node.wants(1) && !node.wants(2)) return [y];
  const { mean, variance } = momentsOf(x, x.axes(x.axis(first)));
  const stash = node.elementType("stash_type", elementTypeOf("float32"));
  return [
    y,
    ...[mean, variance.add(epsilonOf(node)).op("rsqrt")].map((each) => each.cast(stash.computed).typed(stash)),
  ];
}

export function rmsNorm(x: Value, first: number, scale: Value, epsilon: number): Value {
  const meanSquare = x.mul(x).reduce("mean", x.axes(x.axis(first)), true);
  return x.mul(meanSquare.add(epsilon).op("rsqrt")).cast(scale.dtype).mul(scale);
}

function groupNorm(node: Node): Value {
  const [x, groups, scale, bias] = [node.input(0), node.int("num_groups"), node.input(1), node.input(2)];
  if (groups < 1) refuse(`expected a positive num_groups, got ${groups}`);
  const grouped = x.reshape([x.extent(0), groups, floorDiv(x.extent(1), groups), ...x.shape.slice(2)]);
  const y = standardised(grouped, grouped.axes(2), epsilonOf(node));
  // Opset 18 has a scale and a bias for each group, and opset 21 for each channel.
  if (constantOf(scale.extent(0)) === groups) return perChannel(y, scale, bias).reshape(x.shape);
  return perChannel(y.reshape(x.shape), scale, bias);
}

function localResponseNorm(node: Node): Value {
  const [x, size] = [node.input(0), node.int("size")];
  const rest = x.axes(2).map(() => 0);
  const padding = [Math.floor((size - 1) / 2), ...rest, Math.ceil((size - 1) / 2), ...rest];
  const sums = x
    .mul(x)
    .unsqueeze(1)
    .op("nn.sum_pool", { pool_size: [size, ...rest.map(() => 1)], padding })
    .squeeze(1);
  const base = sums.mul(node.float("alpha", 1e-4) / size).add(node.float("bias", 1));
  return x.mul(base.binary("power", -node.float("beta", 0.75)));
}

function lpNorm(node: Node): Value {
  const x = node.input(0);
  const norm = normOf(x, node.int("p", 2), (powers) => powers.reduce("sum", [node.int("axis", -1)], true));
  return x.lift(0).where(norm.eq(0), x.div(norm));
}

export const NORMALISATION: Converters = {
  BatchNormalization: converter(
    "epsilon is_test momentum spatial training_mode",
    batchNorm,
    "the saved mean and variance of opsets before 14",
  ),
  LayerNormalization: converter("axis epsilon stash_type", layerNormWithStatistics),
  RMSNormalization: converter("axis epsilon stash_type", (node) =>
    rmsNorm(node.input(0), node.int("axis", -1), node.input(1), epsilonOf(node)),
  ),
  InstanceNormalization: converter("epsilon", (node) => {
    const x = node.input(0);
    return perChannel(standardised(x, x.axes(2), epsilonOf(node)), node.input(1), node.input(2));
  }),
  GroupNormalization: converter("epsilon num_groups stash_type", groupNorm),
  MeanVarianceNormalization: converter("axes", (node) => {
    const { centred, variance } = momentsOf(node.input(0), node.ints("axes") ?? [0, 2, 3]);
    return centred.div(variance.op("sqrt").add(1e-9));
  }),
  LRN: converter("alpha beta bias size", localResponseNorm),
  LpNormalization: converter("axis p", lpNorm),
};

import {
  add,
  arithmeticType,
  cast,
  div,
  type Expr,
  eq,
  floorDiv,
  floorMod,
  int,
  literal,
  max,
  mul,
  sub,
  type Tensor,
  unary,
} from "@residua/ir-core";
import { flag, integer, list, orElse, positive, real } from "../attributes.js";
import { operator } from "../define.js";
import { constantIn, element, fold, type Index, mapElements, tabulate } from "../elements.js";
import { axesOf, axisIn, distinctAxes, type Need } from "../extents.js";
import { floats, rankFrom } from "../operands.js";
import type { Operator } from "../operator.js";
import { type Margin, padded } from "./joining.js";
import { vectorAxis } from "./layers.js";
import { Reduction, squared } from "./reduction.js";
import { reshaped } from "./reshaping.js";

const NORM = { epsilon: orElse(real, 1e-5), center: orElse(flag, true), scale: orElse(flag, true) };

const inverseDeviation = (variance: Tensor, epsilon: number | bigint) =>
  mapElements("inverse_deviation", variance, (value) =>
    div(1, unary("sqrt", add(value, constantIn(variance.dtype, epsilon)))),
  );

const batchNorm = operator(
  "nn.batch_norm",
  { x: floats, gamma: floats, beta: floats, mean: floats, variance: floats },
  { axis: orElse(integer, 1), ...NORM },
  ({ x, gamma, beta, mean, variance, ...args }, need) => {
    const axis = vectorAxis(x, args.axis, { gamma, beta, mean, variance }, need);
    const inverse = inverseDeviation(variance, args.epsilon);
    const gain = args.scale
      ? tabulate("gain", gamma.shape, (c) => mul(element(inverse, c), element(gamma, c)))
      : inverse;
    const y = tabulate("batch_norm", x.shape, (index) => {
      const channel = [index[axis]!];
      const scaled = mul(sub(element(x, index), element(mean, channel)), element(gain, channel));
      return args.center ? add(scaled, element(beta, channel)) : scaled;
    });
    return [y, mean, variance];
  },
);

interface Affine {
  readonly gamma: Tensor;
  readonly beta: Tensor;
  readonly epsilon: number | bigint;
  readonly center: boolean;
  readonly scale: boolean;
}

/** `x` with mean 0 and variance 1 over `axes`, then scaled and shifted by the channel of each element. */
function standardised(x: Tensor, axes: readonly number[], args: Affine, channelOf: (index: Index) => Expr): Tensor {
  const row = new Reduction(x.shape, axes);
  const mean = row.average((index) => element(x, index));
  const centred = (index: Index) => sub(element(x, index), element(mean, row.groupOf(index)));
  const inverse = inverseDeviation(
    row.average((index) => squared(centred(index))),
    args.epsilon,
  );
  return tabulate("layer_norm", x.shape, (index) => {
    const standard = mul(centred(index), element(inverse, row.groupOf(index)));
    const scaled = args.scale ? mul(standard, element(args.gamma, [channelOf(index)])) : standard;
    return args.center ? add(scaled, element(args.beta, [channelOf(index)])) : scaled;
  });
}

const AFFINE = { x: floats, gamma: floats, beta: floats };
const BATCHED = { ...AFFINE, x: rankFrom(floats, 2) };
const CHANNELS = { axis: orElse(integer, 1), ...NORM };

const channelAxis = ({ x, axis, gamma, beta }: Affine & { x: Tensor; axis: number }, need: Need) =>
  vectorAxis(x, axis, { gamma, beta }, need);
const withinItem = (x: Tensor, kept: number) => axesOf(x.shape).filter((axis) => axis !== 0 && axis !== kept);

const layerNorm = operator("nn.layer_norm", AFFINE, { axis: orElse(integer, -1), ...NORM }, (args, need) => {
  const axis = channelAxis(args, need);
  return standardised(args.x, [axis], args, (index) => index[axis]!);
});

const instanceNorm = operator("nn.instance_norm", BATCHED, CHANNELS, (args, need) => {
  const axis = channelAxis(args, need);
  return standardised(args.x, withinItem(args.x, axis), args, (index) => index[axis]!);
});

const groupNorm = operator("nn.group_norm", BATCHED, { num_groups: positive, ...CHANNELS }, (args, need) => {
  const [{ x, num_groups }, axis] = [args, channelAxis(args, need)];
  need(eq(floorMod(x.shape[axis]!, num_groups), 0), () => `the channels do not divide into ${num_groups} groups`);
  const width = floorDiv(x.shape[axis]!, num_groups);
  const grouped = reshaped(x, x.shape.toSpliced(axis, 1, int(num_groups), width), need);
  const channelOf = (index: Index) => add(mul(index[axis]!, width), index[axis + 1]!);
  return reshaped(standardised(grouped, withinItem(grouped, axis), args, channelOf), x.shape, need);
});

const localResponseNorm = operator(
  "nn.lrn",
  { x: floats },
  {
    size: orElse(positive, 5),
    axis: orElse(integer, 1),
    bias: orElse(real, 2),
    alpha: orElse(real, 1e-4),
    beta: orElse(real, 0.75),
  },
  ({ x, size, bias, alpha, beta, ...args }) => {
    const axis = axisIn(x.shape.length, args.axis);
    const margins = x.shape.map((): Margin => [int(0), int(0)]).with(axis, [int(size >> 1), int((size - 1) >> 1)]);
    const source = padded(x, margins, literal(x.dtype, 0));
    const energy = tabulate("energy", x.shape, (index) =>
      fold("sum", [int(size)], ([tap]) => squared(element(source, index.with(axis, add(index[axis]!, tap!))))),
    );
    return tabulate("lrn", x.shape, (index) => {
      const damping = add(
        mul(cast(arithmeticType(x.dtype), element(energy, index)), Number(alpha) / size),
        Number(bias),
      );
      // The base is positive and the exponent small, so a power needs none of the care that makes `pow` slow.
      return mul(element(x, index), cast(x.dtype, unary("exp", mul(unary("log", damping), -Number(beta)))));
    });
  },
);

const l2Normalise = operator(
  "nn.l2_normalize",
  { x: floats },
  { eps: real, axis: orElse(list(integer), []) },
  ({ x, eps, axis }) => {
    const row = new Reduction(x.shape, axis.length > 0 ? distinctAxes(x.shape.length, axis) : axesOf(x.shape));
    const energy = row.apply("sum", (index) => squared(element(x, index)));
    const length = mapElements("length", energy, (value) => unary("sqrt", max(value, constantIn(x.dtype, eps))));
    return tabulate("l2_normalize", x.shape, (index) => div(element(x, index), element(length, row.groupOf(index))));
  },
);

export const NORMALISATION: readonly Operator[] = [
  batchNorm,
  layerNorm,
  instanceNorm,
  groupNorm,
  localResponseNorm,
  l2Normalise,
];

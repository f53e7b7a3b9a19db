import type { Value } from "../graph/value.js";
import { type Converter, type Converters, converter, type Node } from "../node.js";

export interface Activation {
  /** Its attributes, in order, with their defaults. */
  readonly defaults: Readonly<Record<string, number>>;
  readonly apply: (x: Value, ...parameters: number[]) => Value;
}

const activation = (defaults: Activation["defaults"], apply: Activation["apply"]): Activation => ({ defaults, apply });

/** The exponential sees no positive value, so it cannot overflow on the side that is not chosen. */
const elu = (x: Value, alpha: number, scale = 1) => x.where(x.gt(0), x.min(0).div(scale).op("expm1").mul(alpha));
const hardSigmoid = (x: Value, alpha: number, beta: number) => x.mul(alpha).add(beta).clip(0, 1);

function softplus(x: Value): Value {
  // A choice in place of abs and max keeps the slope at 0.
  const isPositive = x.gt(0);
  return x.where(isPositive, 0).add(x.op("negative").where(isPositive, x).op("exp").op("log1p"));
}

/** Those that a recurrent layer may name, too. */
export const ACTIVATION_FUNCTIONS: Readonly<Record<string, Activation>> = {
  Relu: activation({}, (x) => x.op("nn.relu")),
  Sigmoid: activation({}, (x) => x.op("sigmoid")),
  Tanh: activation({}, (x) => x.op("tanh")),
  LeakyRelu: activation({ alpha: 0.01 }, (x, alpha) => x.op("nn.leaky_relu", { alpha })),
  ThresholdedRelu: activation({ alpha: 1 }, (x, alpha) => x.where(x.gt(alpha), 0)),
  HardSigmoid: activation({ alpha: 0.2, beta: 0.5 }, hardSigmoid),
  HardSwish: activation({}, (x) => x.mul(hardSigmoid(x, 1 / 6, 0.5))),
  Elu: activation({ alpha: 1 }, elu),
  Celu: activation({ alpha: 1 }, (x, alpha) => elu(x, alpha, alpha)),
  Selu: activation({ alpha: 1.6732632423543772, gamma: 1.0507009873554805 }, (x, alpha, gamma) =>
    elu(x, alpha).mul(gamma),
  ),
  Softplus: activation({}, softplus),
  Softsign: activation({}, (x) => x.div(x.abs().add(1))),
  Mish: activation({}, (x) => x.mul(softplus(x).op("tanh"))),
  Swish: activation({ alpha: 1 }, (x, alpha) => x.mul(x.mul(alpha).op("sigmoid"))),
  Shrink: activation({ bias: 0, lambd: 0.5 }, (x, bias, lambd) =>
    x.add(bias).where(x.lt(-lambd), x.sub(bias).where(x.gt(lambd), 0)),
  ),
};

function converterOf({ defaults, apply }: Activation): Converter {
  const parameters = (node: Node) => Object.entries(defaults).map(([name, fallback]) => node.float(name, fallback));
  return converter(Object.keys(defaults).join(" "), (node) => apply(node.input(0), ...parameters(node)));
}

export function gelu(x: Value, approximate: "none" | "tanh"): Value {
  const cubic = () => x.mul(x.mul(x).mul(0.044715).add(1)).mul(Math.sqrt(2 / Math.PI));
  const step = approximate === "tanh" ? cubic().op("tanh") : x.mul(Math.SQRT1_2).op("erf");
  return x.mul(0.5).mul(step.add(1));
}

function parametricRelu(node: Node): Value {
  const [x, given] = [node.input(0), node.input(1)];
  const slope = node.opset < 7 && given.rank === 1 && x.rank > 1 ? given.along(1, x.rank) : given;
  return x.mul(slope).where(x.lt(0), x);
}

/** Before opset 13, these work on all the axes from `axis` on as one. */
const overRows = (apply: (x: Value, axis: number) => Value): Converter =>
  converter("axis", (node) => {
    const x = node.input(0);
    if (node.opset >= 13) return apply(x, x.axis(node.int("axis", -1)));
    const axis = x.axis(node.int("axis", x.rank > 1 ? 1 : 0));
    return apply(x.mergeAxes(axis), axis).reshape(x.shape);
  });

function hardmax(x: Value, axis: number): Value {
  const places = x.graph.arange(x.extent(axis), "int32").along(axis, x.rank);
  return places.eq(x.reduce("argmax", [axis], true)).cast(x.dtype);
}

export const ACTIVATIONS: Converters = {
  ...Object.fromEntries(Object.entries(ACTIVATION_FUNCTIONS).map(([name, each]) => [name, converterOf(each)])),
  Gelu: converter("approximate", (node) => gelu(node.input(0), node.choice("approximate", "none", "tanh"))),
  PRelu: converter("", parametricRelu),
  Softmax: overRows((x, axis) => x.op("nn.softmax", { axis })),
  LogSoftmax: overRows((x, axis) => x.op("nn.log_softmax", { axis })),
  Hardmax: overRows(hardmax),
};

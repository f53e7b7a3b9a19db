// Softmax and the other small layers of a network.
import { add, cast, div, type Expr, gt, mul, neg, select, sub, type Tensor, unary } from "@residua/ir-core";
import { integer, orElse, real } from "../attributes.js";
import { operator } from "../define.js";
import { constantIn, element, type Index, mapElements, tabulate } from "../elements.js";
import { agreeShapes, axesOf, axisIn, type Need } from "../extents.js";
import { commonDType, floats, numbers, ranked } from "../operands.js";
import type { Operator } from "../operator.js";
import { filled } from "./creation.js";
import { Reduction } from "./reduction.js";

/** Checks that each of `vectors` has one element for each place along `axis` of `x`. */
export function vectorAxis(x: Tensor, given: number, vectors: Record<string, Tensor>, need: Need): number {
  const axis = axisIn(x.shape.length, given);
  commonDType([x, ...Object.values(vectors)]);
  for (const [name, vector] of Object.entries(vectors)) agreeShapes([x.shape[axis]!], vector.shape, need, name);
  return axis;
}

function softmaxParts(x: Tensor, axis: number) {
  const row = new Reduction(x.shape, [axisIn(x.shape.length, axis)]);
  const peak = row.apply("max", (index) => element(x, index));
  // The shift keeps exp finite and cancels in the result, so it needs no gradient.
  const shifted = (index: Index) => sub(element(x, index), unary("stopGradient", element(peak, row.groupOf(index))));
  const weight = tabulate("exp", x.shape, (index) => unary("exp", shifted(index)));
  return { row, shifted, weight, total: row.apply("sum", (index) => element(weight, index)) };
}

const crossEntropy = (name: string, logProbability: (value: Expr) => Expr) =>
  operator(name, { x: ranked(floats, 2), targets: ranked(floats, 2) }, {}, ({ x, targets }, need) => {
    commonDType([x, targets]);
    const all = new Reduction(agreeShapes(x.shape, targets.shape, need, "targets"), axesOf(x.shape));
    const total = all.apply("sum", (index) => mul(logProbability(element(x, index)), element(targets, index)));
    return mapElements("cross_entropy", total, (value) => div(neg(value), cast(x.dtype, x.shape[0]!)));
  });

const lastAxis = { axis: orElse(integer, -1) };

export const LAYERS: readonly Operator[] = [
  operator("nn.bias_add", { x: numbers, bias: numbers }, { axis: orElse(integer, 1) }, ({ x, bias, ...args }, need) => {
    const axis = vectorAxis(x, args.axis, { bias }, need);
    return tabulate("bias_add", x.shape, (index) => add(element(x, index), element(bias, [index[axis]!])));
  }),
  operator("nn.prelu", { x: floats, slope: floats }, { axis: orElse(integer, 1) }, ({ x, slope, ...args }, need) => {
    const axis = vectorAxis(x, args.axis, { slope }, need);
    return tabulate("prelu", x.shape, (index) => {
      const value = element(x, index);
      return select(gt(value, 0), value, mul(value, element(slope, [index[axis]!])));
    });
  }),
  operator("nn.softmax", { x: floats }, lastAxis, ({ x, axis }) => {
    const { row, weight, total } = softmaxParts(x, axis);
    return tabulate("softmax", x.shape, (index) => div(element(weight, index), element(total, row.groupOf(index))));
  }),
  operator("nn.log_softmax", { x: floats }, lastAxis, ({ x, axis }) => {
    const { row, shifted, total } = softmaxParts(x, axis);
    const logTotal = mapElements("log", total, (value) => unary("log", value));
    return tabulate("log_softmax", x.shape, (index) => sub(shifted(index), element(logTotal, row.groupOf(index))));
  }),
  crossEntropy("nn.cross_entropy", (value) => unary("log", value)),
  crossEntropy("nn.cross_entropy_with_logits", (value) => value),
  operator("nn.dropout", { x: floats }, { rate: orElse(real, 0.5) }, ({ x }) => [
    x,
    filled(x.shape, constantIn(x.dtype, 1)),
  ]),
];

import { type Builder, floats, scalar, scattered, tensor } from "../models.js";
import { at, type Case, each, image, rows, STRIDED } from "./case.js";

const bytes = (...shape: number[]) => scattered(shape, 3, "uint8");
const [SCALE, ZERO] = [scalar(0.37), scalar(2, "uint8")];
const quantised = (g: Builder, ...dims: (number | string)[]) => [g.input(dims, "uint8"), SCALE, ZERO];

export const QUANTISED: Case[] = at(21, {
  "quantising by axis": (g) => {
    const parameters = [floats(0.01, 0.3), tensor("int8", [2], 3, -4)];
    return g.op("DequantizeLinear", [g.op("QuantizeLinear", [g.input(["w", 2]), ...parameters]), ...parameters]);
  },
  "dequantising by block": (g) =>
    g.op("DequantizeLinear", [g.input([2, 5], "int8"), g.weights(2, 3)], { block_size: 2 }),
  DynamicQuantizeLinear: (g) => g.several(3, "DynamicQuantizeLinear", [rows(g)]),
  MatMulInteger: (g) => g.op("MatMulInteger", [g.input(["n", 3], "uint8"), bytes(3, 2), ZERO, bytes(2)]),
  ConvInteger: (g) => g.op("ConvInteger", [g.input([1, 1, 2, "w"], "uint8"), bytes(1, 1, 3, 2), ZERO], STRIDED),
  QLinearMatMul: (g) => g.op("QLinearMatMul", [...quantised(g, "n", 3), bytes(3, 2), SCALE, ZERO, SCALE, ZERO]),
  QLinearConv: (g) =>
    g.op(
      "QLinearConv",
      [
        ...quantised(g, 1, 1, 2, "w"),
        bytes(2, 1, 3, 2),
        floats(0.3, 0.7),
        ZERO,
        SCALE,
        ZERO,
        tensor("int32", [2], 9, 30),
      ],
      STRIDED,
    ),
  ...each("QLinearAdd QLinearMul", (g, name) =>
    g.op(`com.microsoft.${name}`, [...quantised(g, "w"), ...quantised(g, "w"), scalar(0.11), ZERO]),
  ),
  ...each("QLinearSigmoid QLinearLeakyRelu QLinearGlobalAveragePool", (g, name) =>
    g.op(`com.microsoft.${name}`, [...quantised(g, 1, 2, "w"), scalar(0.011), ZERO]),
  ),
  QLinearConcat: (g) =>
    g.op("com.microsoft.QLinearConcat", [scalar(0.1), ZERO, ...quantised(g, "w"), ...quantised(g, 2)], { axis: 0 }),
  QGemm: (g) =>
    g.op("com.microsoft.QGemm", [...quantised(g, "n", 3), bytes(2, 3), SCALE, ZERO, tensor("int32", [2], 9, 30)], {
      transB: 1,
    }),
  DynamicQuantizeMatMul: (g) =>
    g.op("com.microsoft.DynamicQuantizeMatMul", [g.input(["n", 3]), bytes(3, 2), SCALE, ZERO, g.weights(2)]),
  MatMulNBits: (g) =>
    g.op("com.microsoft.MatMulNBits", [g.input(["n", 32]), bytes(2, 2, 8), g.weights(4)], {
      K: 32,
      N: 2,
      bits: 4,
      block_size: 16,
    }),
  ...each("BiasGelu FastGelu", (g, name) => g.op(`com.microsoft.${name}`, [g.input(["n", 3]), g.weights(3)])),
  QuickGelu: (g) => g.op("com.microsoft.QuickGelu", [rows(g)]),
  FusedConv: (g) =>
    g.op("com.microsoft.FusedConv", [image(g), g.weights(1, 1, 3, 2)], {
      ...STRIDED,
      activation: "LeakyRelu",
      activation_params: [0.2],
    }),
  FusedMatMul: (g) => g.op("com.microsoft.FusedMatMul", [rows(g), rows(g)], { transB: 1, alpha: 0.5 }),
  SkipLayerNormalization: (g) =>
    g.op("com.microsoft.SkipLayerNormalization", [
      g.input([1, "n", 3]),
      g.input([1, "n", 3]),
      g.weights(3),
      g.weights(3),
      g.weights(3),
    ]),
});

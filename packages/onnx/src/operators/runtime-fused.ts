// The fused operators that ONNX Runtime's optimiser writes. Each is taken apart, and the compiler fuses it again.
import { refuse } from "@residua/ir-core";
import type { Value } from "../graph/value.js";
import { type Converter, type Converters, converter, type Node } from "../node.js";
import { ACTIVATION_FUNCTIONS, gelu } from "./activations.js";
import { CONVOLUTION_ATTRIBUTES, convolve, withBias } from "./convolution.js";
import { layerNorm, NORMALISATION, rmsNorm } from "./normalisation.js";
import { matmul, PRODUCTS } from "./products.js";

const plus = (x: Value, term: Value | undefined) => (term ? x.add(term) : x);

function activated(node: Node, x: Value, parameters: readonly (number | undefined)[]): Value {
  const name = node.text("activation");
  if (name === "Clip")
    return x.clip(parameters[0] ?? Number.NEGATIVE_INFINITY, parameters[1] ?? Number.POSITIVE_INFINITY);
  if (!Object.hasOwn(ACTIVATION_FUNCTIONS, name)) refuse(`the activation "${name}" is not supported`);
  const { defaults, apply } = ACTIVATION_FUNCTIONS[name]!;
  return apply(x, ...Object.values(defaults).map((fallback, i) => parameters[i] ?? fallback));
}

function fusedConvolution(node: Node): Value {
  const y = withBias(convolve(node, node.input(0), node.input(1)), node.optional(2));
  return activated(node, plus(y, node.optional(3)), node.floats("activation_params") ?? []);
}

function fusedGemm(node: Node): Value {
  const parameters = ["activation_alpha", "activation_beta"].map((name) => node.floats(name)?.[0]);
  return activated(node, PRODUCTS.Gemm!.convert(node) as Value, parameters);
}

function fusedMatmul(node: Node): Value {
  const [a, b] = ["A", "B"].map((side, position) => {
    const x = node.flag(`transBatch${side}`) ? node.input(position).moveAxis(0, -2) : node.input(position);
    return node.flag(`trans${side}`) && x.rank > 1 ? x.moveAxis(-1, -2) : x;
  });
  return matmul(a!, b!).mul(node.float("alpha", 1));
}

/** A norm of the sum of the input, a skip connection and the bias at `position`. The fourth output is that sum. */
const afterSkip = (position: number, normalise: (node: Node, sum: Value, epsilon: number) => Value): Converter =>
  converter(
    "epsilon",
    (node) => {
      const sum = plus(node.input(0).add(node.input(1)), node.optional(position));
      return [normalise(node, sum, node.float("epsilon", 1e-12)), undefined, undefined, sum];
    },
    "the outputs for training",
  );

export const RUNTIME_FUSED: Converters = {
  "com.microsoft.Gelu": converter("", (node) => gelu(node.input(0), "none")),
  "com.microsoft.BiasGelu": converter("", (node) => gelu(node.input(0).add(node.input(1)), "none")),
  "com.microsoft.FastGelu": converter("", (node) => gelu(plus(node.input(0), node.optional(1)), "tanh")),
  "com.microsoft.QuickGelu": converter("alpha", (node) =>
    ACTIVATION_FUNCTIONS.Swish!.apply(node.input(0), node.float("alpha", 1.702)),
  ),
  "com.microsoft.FusedConv": converter(`${CONVOLUTION_ATTRIBUTES} activation activation_params`, fusedConvolution),
  "com.microsoft.FusedGemm": converter(
    "activation activation_alpha activation_beta alpha beta transA transB",
    fusedGemm,
  ),
  "com.microsoft.FusedMatMul": converter("alpha transA transB transBatchA transBatchB", fusedMatmul),
  "com.microsoft.SkipLayerNormalization": afterSkip(4, (node, sum, epsilon) =>
    layerNorm(sum, -1, node.input(2), node.optional(3), epsilon),
  ),
  "com.microsoft.SkipSimplifiedLayerNormalization": afterSkip(3, (node, sum, epsilon) =>
    rmsNorm(sum, -1, node.input(2), epsilon),
  ),
  SimplifiedLayerNormalization: NORMALISATION.RMSNormalization!,
};

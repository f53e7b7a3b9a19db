// The operators of the domain com.microsoft that ONNX Runtime's quantiser writes.
import { ceilDiv, constantOf, refuse } from "@residua/ir-core";
import { concatenate, type Value } from "../graph/value.js";
import { type Converter, type Converters, converter, type Node, typeOfValue } from "../node.js";
import { ACTIVATIONS } from "./activations.js";
import { POOLING } from "./pooling.js";
import { matmul } from "./products.js";
import {
  centred,
  dequantised,
  integerProduct,
  QUANTISATION,
  quantisedDynamically,
  requantised,
  rounded,
} from "./quantisation.js";
import { LONG_SHORT_TERM, RECURRENT, recur } from "./recurrent.js";

/** The tensor at `position`, whose scale and zero point follow it. */
const realInput = (node: Node, position: number) =>
  dequantised(node.input(position), node.input(position + 1).scalar(), node.optional(position + 2)?.scalar());

/** `y` in the type of `like`, by the scale at `position` and the zero point that follows it. */
const quantisedLike = (node: Node, like: Value, y: Value, position: number) =>
  rounded(y.div(node.input(position).scalar()), node.optional(position + 1)?.scalar(), typeOfValue(like));

const quantisedBinary = (op: string): Converter =>
  converter("", (node) => quantisedLike(node, node.input(0), realInput(node, 0).binary(op, realInput(node, 3)), 6));

const quantisedUnary = ({ attributes, convert }: Converter): Converter =>
  converter([...attributes, "channels_last opset"].join(" "), (node) => {
    const [x, isLast] = [realInput(node, 0), node.flag("channels_last")];
    const y = convert(node.withInputs([isLast ? x.moveAxis(-1, 1) : x], node.int("opset", node.opset))) as Value;
    return quantisedLike(node, node.input(0), isLast ? y.moveAxis(1, -1) : y, 3);
  });

function quantisedConcat(node: Node): Value {
  const parts = Array.from({ length: Math.max((node.items.length - 2) / 3, 1) }, (_, i) => realInput(node, 2 + 3 * i));
  return quantisedLike(node, node.input(2), concatenate(parts, node.int("axis")), 0);
}

function quantisedGemm(node: Node): Value {
  const turned = (position: number, flag: string) => node.input(position).transpose(node.flag(flag) ? [1, 0] : [0, 1]);
  const product = integerProduct(turned(0, "transA"), turned(3, "transB"), node.optional(2), node.optional(5));
  const sums = node.optional(6) ? product.add(node.input(6)) : product;
  const scale = node.input(1).scalar().mul(node.float("alpha", 1)).mul(node.input(4));
  return node.optional(7) ? requantised(sums, scale, node.input(7), node.input(8)) : sums.cast("float32").mul(scale);
}

function scaledProduct(
  [a, aScale, aZero]: readonly (Value | undefined)[],
  [b, bScale, bZero, bias]: readonly (Value | undefined)[],
): Value {
  const y = integerProduct(a!, b!, aZero, bZero).cast(aScale!.dtype).mul(aScale!.mul(bScale!));
  return bias ? y.add(bias) : y;
}

/** The input and the state are quantised afresh for each product. */
function dynamicLstm(node: Node): Value[] {
  const weights = [0, 1].map((i) => {
    const perColumn = (parameter: Value) => parameter.reshape([parameter.extent(0), 1, -1]);
    return dequantised(node.input(1 + i), perColumn(node.input(8 + 2 * i)), perColumn(node.input(9 + 2 * i))).transpose(
      [0, 2, 1],
    );
  });
  return recur(node.withInputs([node.input(0), ...weights, ...node.items.slice(3, 8)]), LONG_SHORT_TERM, (x) =>
    dequantised(...quantisedDynamically(x)),
  );
}

/** Each row of bytes as its fields of `bits` bits, the lowest first. */
function unpacked(bytes: Value, bits: number): Value {
  const shifts = bytes.graph.arange(8 / bits, "int32").mul(bits);
  return bytes
    .cast("int32")
    .unsqueeze(-1)
    .binary("right_shift", shifts)
    .binary("bitwise_and", 2 ** bits - 1)
    .mergeAxes(bytes.rank - 1);
}

function blockQuantisedMatmul(node: Node): Value {
  const [depth, width, bits, block] = [node.int("K"), node.int("N"), node.int("bits", 4), node.int("block_size")];
  if (![2, 4, 8].includes(bits) || block < 1) refuse(`${bits} bits in blocks of ${block} are not supported`);
  if (node.optional(4)) refuse("g_idx is not supported");
  const [blocks, zeros] = [constantOf(ceilDiv(depth, block))!, node.optional(3)?.reshape([width, -1])];
  const zero = zeros?.dtype === "uint8" ? unpacked(zeros, bits).part(1, 0, blocks) : zeros;
  const codes = unpacked(node.input(1).reshape([width, blocks, -1]), bits).cast("float32");
  const steps = centred(codes, zero?.unsqueeze(2) ?? codes.lift(2 ** (bits - 1)));
  const weights = steps
    .mul(node.input(2).reshape([width, blocks, 1]))
    .mergeAxes(1)
    .part(1, 0, depth);
  const y = matmul(node.input(0), weights, true);
  return node.optional(5) ? y.add(node.input(5)) : y;
}

export const RUNTIME_QUANTISED: Converters = {
  "com.microsoft.QuantizeLinear": QUANTISATION.QuantizeLinear!,
  "com.microsoft.DequantizeLinear": QUANTISATION.DequantizeLinear!,
  "com.microsoft.QLinearAdd": quantisedBinary("add"),
  "com.microsoft.QLinearMul": quantisedBinary("multiply"),
  "com.microsoft.QLinearSigmoid": quantisedUnary(ACTIVATIONS.Sigmoid!),
  "com.microsoft.QLinearLeakyRelu": quantisedUnary(ACTIVATIONS.LeakyRelu!),
  "com.microsoft.QLinearSoftmax": quantisedUnary(ACTIVATIONS.Softmax!),
  "com.microsoft.QLinearAveragePool": quantisedUnary(POOLING.AveragePool!),
  "com.microsoft.QLinearGlobalAveragePool": quantisedUnary(POOLING.GlobalAveragePool!),
  "com.microsoft.QLinearConcat": converter("axis", quantisedConcat),
  "com.microsoft.QLinearWhere": converter("", (node) =>
    quantisedLike(node, node.input(1), realInput(node, 1).where(node.input(0), realInput(node, 4)), 7),
  ),
  "com.microsoft.QGemm": converter("alpha transA transB", quantisedGemm),
  "com.microsoft.MatMulIntegerToFloat": converter("", (node) =>
    scaledProduct(
      [node.input(0), node.input(2), node.optional(4)],
      [node.input(1), node.input(3), node.optional(5), node.optional(6)],
    ),
  ),
  "com.microsoft.DynamicQuantizeMatMul": converter("", (node) =>
    scaledProduct(quantisedDynamically(node.input(0)), [
      node.input(1),
      node.input(2),
      node.optional(3),
      node.optional(4),
    ]),
  ),
  "com.microsoft.DynamicQuantizeLSTM": converter(RECURRENT.LSTM!.attributes.join(" "), dynamicLstm),
  "com.microsoft.MatMulNBits": converter("K N accuracy_level bits block_size", blockQuantisedMatmul, "`g_idx`"),
};

// Products of quantised tensors are summed exactly in int32, and scaled in float32.
import { isFloat, isSigned, refuse } from "@residua/ir-core";
import { type ElementType, elementTypeOf } from "../file/element-types.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node, typeOfValue } from "../node.js";
import { castTo } from "./casts.js";
import { CONVOLUTION_ATTRIBUTES, convolve, withBias } from "./convolution.js";
import { matmul } from "./products.js";

/** A scale or a zero point of a whole tensor, or one for each place along `axis` of a tensor of `rank`. */
export function spread(parameter: Value, axis: number, rank: number): Value {
  if (parameter.count === 1) return parameter.scalar();
  return parameter.rank === 1 ? parameter.along(axis, rank) : parameter;
}

/** `x` less its zero point, in a dtype that holds the difference. */
export function centred(x: Value, zero: Value | undefined): Value {
  const dtype = isFloat(x.dtype) ? x.dtype : "int32";
  return zero ? x.cast(dtype).sub(zero.cast(dtype)) : x.cast(dtype);
}

export const dequantised = (x: Value, scale: Value, zero: Value | undefined): Value =>
  centred(x, zero).cast(scale.dtype).mul(scale);

/** The value of `type` nearest to `steps` past the zero point. */
export function rounded(steps: Value, zero: Value | undefined, type: ElementType, saturates = true): Value {
  const shifted = (x: Value) => (zero ? x.add(zero.cast(x.dtype)) : x);
  if (type.smallFloat) return castTo(shifted(steps), type, saturates);
  if (isFloat(type.stored) || type.stored === "bool") refuse(`quantising to ${type.name} is not supported`);
  const least = isSigned(type.stored) ? -(2 ** (type.bits - 1)) : 0;
  return shifted(steps.op("round_even"))
    .clip(least, least + 2 ** type.bits - 1)
    .cast(type.stored)
    .typed(type);
}

/** The scale and the zero point of the node's first input, shaped to broadcast with it. */
function parametersOf(node: Node): [Value, Value | undefined] {
  const [x, axis, block] = [node.input(0), node.int("axis", 1), node.int("block_size", 0)];
  const shaped = (parameter: Value) =>
    block > 0 && parameter.count !== 1
      ? parameter.op("repeat", { repeats: block, axis }).part(axis, 0, x.extent(axis))
      : spread(parameter, x.rank === 1 ? 0 : axis, x.rank);
  return [shaped(node.input(1)), node.optional(2) && shaped(node.input(2))];
}

function quantize(node: Node): Value {
  const [scale, zero] = parametersOf(node);
  const type = zero ? typeOfValue(node.input(2)) : node.elementType("output_dtype", elementTypeOf("uint8"));
  const precision = node.elementType("precision", typeOfValue(node.input(1)));
  const steps = castTo(node.input(0), precision).div(castTo(scale, precision));
  return rounded(castTo(steps, precision).cast("float32"), zero, type, node.flag("saturate", true));
}

function dequantize(node: Node): Value {
  const type = node.elementType("output_dtype", typeOfValue(node.input(1)));
  return dequantised(node.input(0), ...parametersOf(node))
    .cast(type.computed)
    .typed(type);
}

/** `x` as uint8 over its own range, with its scale and zero point. */
export function quantisedDynamically(x: Value): [Value, Value, Value] {
  const [least, most, type] = [
    x.reduce("min", x.axes()).min(0),
    x.reduce("max", x.axes()).max(0),
    elementTypeOf("uint8"),
  ];
  const scale = x.lift(1).where(most.eq(least), most.sub(least).div(255));
  const zero = rounded(least.div(scale).op("negative"), undefined, type);
  return [rounded(x.div(scale), zero, type), scale, zero];
}

/** A parameter of the left factor is for each of its rows, and one of the right factor for each column. */
const ofRows = (parameter: Value | undefined) => parameter && spread(parameter, 0, 2);
const ofColumns = (parameter: Value | undefined) => parameter && spread(parameter, 0, 1);

export const integerProduct = (a: Value, b: Value, aZero: Value | undefined, bZero: Value | undefined): Value =>
  matmul(centred(a, ofRows(aZero)), centred(b, ofColumns(bZero)));

function integerConvolution(node: Node, x: Value, w: Value, xZero: Value | undefined, wZero: Value | undefined): Value {
  return convolve(node, centred(x, xZero?.scalar()), centred(w, wZero && spread(wZero, 0, w.rank)));
}

export function requantised(sums: Value, scale: Value, wantedScale: Value, zero: Value): Value {
  return rounded(sums.cast("float32").mul(scale.div(wantedScale.scalar())), zero.scalar(), typeOfValue(zero));
}

function quantisedMatmul(node: Node): Value {
  const sums = integerProduct(node.input(0), node.input(3), node.input(2), node.input(5));
  return requantised(sums, ofRows(node.input(1))!.mul(ofColumns(node.input(4))!), node.input(6), node.input(7));
}

function quantisedConvolution(node: Node): Value {
  const sums = withBias(
    integerConvolution(node, node.input(0), node.input(3), node.input(2), node.input(5)),
    node.optional(8),
  );
  return requantised(
    sums,
    node
      .input(1)
      .scalar()
      .mul(spread(node.input(4), 1, sums.rank)),
    node.input(6),
    node.input(7),
  );
}

export const QUANTISATION: Converters = {
  QuantizeLinear: converter("axis block_size output_dtype precision saturate", quantize),
  DequantizeLinear: converter("axis block_size output_dtype", dequantize),
  DynamicQuantizeLinear: converter("", (node) => quantisedDynamically(node.input(0))),
  MatMulInteger: converter("", (node) =>
    integerProduct(node.input(0), node.input(1), node.optional(2), node.optional(3)),
  ),
  ConvInteger: converter(CONVOLUTION_ATTRIBUTES, (node) =>
    integerConvolution(node, node.input(0), node.input(1), node.optional(2), node.optional(3)),
  ),
  QLinearMatMul: converter("", quantisedMatmul),
  QLinearConv: converter(CONVOLUTION_ATTRIBUTES, quantisedConvolution),
};

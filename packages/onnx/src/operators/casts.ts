import { isSigned, refuse } from "@residua/ir-core";
import type { ElementType, SmallFloat } from "../file/element-types.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node, typeOfValue } from "../node.js";

const EXPONENT_FIELD = 0x7f800000;

/** The nearest value of a float of 8 bits or fewer, as a float32. */
function roundedTo(format: SmallFloat, x: Value, saturates: boolean): Value {
  const { largest, minExponent, fractionBits, hasInfinity, hasNaN } = format;
  const bounded = saturates || !hasNaN ? x.clip(-largest, largest) : x;
  const binade = bounded.op("reinterpret", { dtype: "int32" }).binary("bitwise_and", EXPONENT_FIELD);
  const step = binade
    .op("reinterpret", { dtype: "float32" })
    .clip(2 ** minExponent, 2 * largest)
    .mul(2 ** -fractionBits);
  const rounded = bounded.div(step).op("round_even").mul(step);
  if (bounded !== x) return rounded;
  return rounded.mul(hasInfinity ? Number.POSITIVE_INFINITY : Number.NaN).where(rounded.abs().gt(largest), rounded);
}

/** `x` as the nearest, or for an integer the wrapped, value of `type`. */
export function castTo(x: Value, type: ElementType, saturates = true): Value {
  if (typeOfValue(x) === type) return x.typed(type);
  if (type.smallFloat) return roundedTo(type.smallFloat, x.cast("float32"), saturates).typed(type);
  if (!type.decode) return x.cast(type.stored).cast(type.computed).typed(type);
  const offset = isSigned(type.stored) ? 2 ** (type.bits - 1) : 0;
  const wrapped = x
    .cast("int32")
    .add(offset)
    .binary("bitwise_and", 2 ** type.bits - 1);
  return wrapped.sub(offset).cast(type.stored).typed(type);
}

function bitCast(node: Node): Value {
  const [x, to] = [node.input(0), node.elementType("to")];
  const from = typeOfValue(x);
  if (from.decode || to.decode) refuse(`${from.name} to ${to.name} is not supported`);
  const bits = x.cast(from.stored === "bool" ? "uint8" : from.stored);
  return bits
    .op("reinterpret", { dtype: to.stored === "bool" ? "uint8" : to.stored })
    .cast(to.computed)
    .typed(to);
}

const saturates = (node: Node) => node.flag("saturate", true);

export const CASTS: Converters = {
  Cast: converter("round_mode saturate to", (node) => castTo(node.input(0), node.elementType("to"), saturates(node))),
  CastLike: converter("round_mode saturate", (node) =>
    castTo(node.input(0), typeOfValue(node.input(1)), saturates(node)),
  ),
  BitCast: converter("to", bitCast, "types of 8 bits or fewer, other than `int8`, `uint8` and `bool`"),
};

import { byteWidth, type DType, type FloatFormat, magnitudeFromBits, refuse } from "@residua/ir-core";

/** A float of 8 bits or fewer. */
export interface SmallFloat extends FloatFormat {
  readonly largest: number;
  readonly hasInfinity: boolean;
  readonly hasNaN: boolean;
}

export interface ElementType {
  readonly name: string;
  /** The width in a file. */
  readonly bits: number;
  /** The dtype that holds it once read. */
  readonly stored: DType;
  /** The dtype that operators work on. 16-bit floats are computed in float32, and rounded only by a cast. */
  readonly computed: DType;
  /** The value of each code, where `stored` is wider than the file's form. */
  readonly decode?: (code: number) => number;
  readonly smallFloat?: SmallFloat;
}

const plain = (dtype: DType, computed: DType = dtype): ElementType => ({
  name: dtype,
  bits: 8 * byteWidth(dtype),
  stored: dtype,
  computed,
});

function packedInteger(bits: number, isSigned: boolean): ElementType {
  const stored = isSigned ? "int8" : "uint8";
  const decode = (code: number) => (isSigned && code >> (bits - 1) ? code - (1 << bits) : code);
  return { name: `${isSigned ? "" : "u"}int${bits}`, bits, stored, computed: stored, decode };
}

/** `specials` says what the codes beyond the finite values are. With `uz`, the code of -0 is the only NaN. */
function smallFloat(
  exponentBits: number,
  fractionBits: number,
  largest: number,
  specials: "" | "fn" | "fnuz",
): ElementType {
  const bits = 1 + exponentBits + fractionBits;
  const minExponent = (specials === "fnuz" ? 1 : 2) - 2 ** (exponentBits - 1);
  const format = { fractionBits, minExponent, largest, hasInfinity: bits === 8 && specials === "", hasNaN: bits === 8 };
  const sign = 1 << (bits - 1);
  const decode = (code: number) => {
    if (specials === "fnuz" && code === sign) return Number.NaN;
    const size = magnitudeFromBits(format, code & (sign - 1));
    const isInfinite = format.hasInfinity && code % (1 << fractionBits) === 0;
    return (code & sign ? -1 : 1) * (size <= largest ? size : isInfinite ? Number.POSITIVE_INFINITY : Number.NaN);
  };
  const name = `float${bits}e${exponentBits}m${fractionBits}${specials}`;
  return { name, bits, stored: "float32", computed: "float32", decode, smallFloat: format };
}

/** By their numbers in `TensorProto.DataType`. */
const ELEMENT_TYPES: Readonly<Record<number, ElementType | string>> = {
  1: plain("float32"),
  2: plain("uint8"),
  3: plain("int8"),
  4: plain("uint16"),
  5: plain("int16"),
  6: plain("int32"),
  7: plain("int64"),
  8: "string",
  9: plain("bool"),
  10: plain("float16", "float32"),
  11: plain("float64"),
  12: plain("uint32"),
  13: plain("uint64"),
  14: "complex64",
  15: "complex128",
  16: plain("bfloat16", "float32"),
  17: smallFloat(4, 3, 448, "fn"),
  18: smallFloat(4, 3, 240, "fnuz"),
  19: smallFloat(5, 2, 57344, ""),
  20: smallFloat(5, 2, 57344, "fnuz"),
  21: packedInteger(4, false),
  22: packedInteger(4, true),
  23: smallFloat(2, 1, 6, ""),
  24: "float8e8m0",
  25: packedInteger(2, false),
  26: packedInteger(2, true),
};

export function elementType(code: number): ElementType {
  const type = ELEMENT_TYPES[code] ?? `number ${code}`;
  return typeof type === "string" ? refuse(`the element type ${type} is not supported`) : type;
}

export const elementTypeOf = (dtype: DType): ElementType =>
  Object.values(ELEMENT_TYPES).find((type) => typeof type !== "string" && type.name === dtype) as ElementType;

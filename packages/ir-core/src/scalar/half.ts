import type { ScalarType } from "../dtype.js";

/** A binary floating-point format narrower than float64. */
export interface FloatFormat {
  readonly fractionBits: number;
  /** The exponent of the smallest normal number. */
  readonly minExponent: number;
}

const FLOAT16: FloatFormat = { fractionBits: 10, minExponent: -14 };
const BFLOAT16: FloatFormat = { fractionBits: 7, minExponent: -126 };
const formatOf = (type: ScalarType) => (type === "float16" ? FLOAT16 : BFLOAT16);
const infinityBits = ({ fractionBits }: FloatFormat) => 0x8000 - (1 << fractionBits);

export function roundHalfToEven(x: number): number {
  const rounded = Math.round(x);
  if (rounded - x !== 0.5 || rounded % 2 === 0) return rounded;
  return rounded - 1;
}

const scratch = new DataView(new ArrayBuffer(8));

function exponentOf(x: number): number {
  scratch.setFloat64(0, x);
  return ((scratch.getUint16(0) >> 4) & 0x7ff) - 1023;
}

/** The bits of the float16 or bfloat16 nearest to `x`, with ties to even. */
export function halfToBits(type: ScalarType, x: number): number {
  const format = formatOf(type);
  const { fractionBits, minExponent } = format;
  if (Number.isNaN(x)) return infinityBits(format) | (1 << (fractionBits - 1));
  const sign = x < 0 || Object.is(x, -0) ? 0x8000 : 0;
  const exponent = Math.max(exponentOf(x), minExponent);
  const significand = roundHalfToEven(Math.abs(x) / 2 ** (exponent - fractionBits));
  // The significand's leading one, and any carry out of it, add to the exponent field.
  return sign | Math.min(((exponent - minExponent) << fractionBits) + significand, infinityBits(format));
}

export function halfFromBits(type: ScalarType, bits: number): number {
  const format = formatOf(type);
  const magnitude = bits & 0x7fff;
  if (magnitude > infinityBits(format)) return Number.NaN;
  const value = magnitude === infinityBits(format) ? Number.POSITIVE_INFINITY : magnitudeFromBits(format, magnitude);
  return bits & 0x8000 ? -value : value;
}

/** The finite value of an exponent field followed by a fraction field. */
export function magnitudeFromBits({ fractionBits, minExponent }: FloatFormat, bits: number): number {
  const steps = Math.max((bits >> fractionBits) - 1, 0);
  return (bits - (steps << fractionBits)) * 2 ** (minExponent + steps - fractionBits);
}

export const roundToHalf = (type: ScalarType, x: number): number => halfFromBits(type, halfToBits(type, x));

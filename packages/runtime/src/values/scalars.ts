import type { DType, Elements } from "./dtypes.js";
import type { Scalar } from "./value.js";

const FRACTION_BITS: Partial<Record<DType, number>> = { float16: 10, bfloat16: 7 };

const infinityBits = (fractionBits: number) => (0x7fff >> fractionBits) << fractionBits;

/** The value of the low 15 bits of a 16-bit float, as if the exponent had no special top value. */
function magnitudeOf(bits: number, fractionBits: number): number {
  const exponent = Math.max(bits >> fractionBits, 1);
  const bias = 0x3fff >> fractionBits;
  return (bits - ((exponent - 1) << fractionBits)) * 2 ** (exponent - bias - fractionBits);
}

function decodeHalf(bits: number, fractionBits: number): number {
  const beyond = (bits & 0x7fff) - infinityBits(fractionBits);
  const magnitude = beyond < 0 ? magnitudeOf(bits & 0x7fff, fractionBits) : beyond === 0 ? Infinity : NaN;
  return bits & 0x8000 ? -magnitude : magnitude;
}

/** Ties go to even. A fraction that rounds up to 2 carries into the exponent, so the logarithm need not be exact. */
function encodeHalf(value: number, fractionBits: number): number {
  if (Number.isNaN(value)) return 0x7fff;
  const bias = 0x3fff >> fractionBits;
  const magnitude = Math.min(Math.abs(value), 2 ** (bias + 1));
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), 1 - bias);
  const steps = magnitude * 2 ** (fractionBits - exponent);
  const nearest = Math.round(steps);
  const fraction = nearest - steps === 0.5 ? nearest & ~1 : nearest;
  return (((exponent + bias - 1) << fractionBits) + fraction) | (value < 0 || Object.is(value, -0) ? 0x8000 : 0);
}

/** Writes a plain value to `data[0]`, and tells whether `dtype` can hold it. Floats round. */
export function storeScalar(data: Elements, dtype: DType, value: unknown): boolean {
  if (dtype === "bool") {
    data[0] = value ? 1 : 0;
    return typeof value === "boolean";
  }
  if (dtype === "int64" || dtype === "uint64") {
    const wide = Number.isSafeInteger(value) ? BigInt(value as number) : value;
    if (typeof wide !== "bigint") return false;
    data[0] = wide;
    return data[0] === wide;
  }
  if (typeof value !== "number") return false;
  data[0] = value;
  if (dtype === "float32" || dtype === "float64") return true;
  const fractionBits = FRACTION_BITS[dtype];
  if (fractionBits) data[0] = encodeHalf(value, fractionBits);
  return fractionBits !== undefined || data[0] === value;
}

/** `data[0]` as a plain value. */
export function loadScalar(data: Elements, dtype: DType): Scalar {
  const held = data[0]!;
  if (dtype === "bool") return held !== 0;
  return dtype === "float16" || dtype === "bfloat16" ? decodeHalf(held as number, FRACTION_BITS[dtype]!) : held;
}

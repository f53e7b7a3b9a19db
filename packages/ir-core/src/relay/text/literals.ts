import { refuse } from "../../diagnostic.js";
import { type DType, isFloat } from "../../dtype.js";
import { evaluateCast, limitsOf, scalarBytes, scalarOf } from "../../scalar/index.js";
import type { TensorBytes } from "../../tensor-value.js";
import type { Cursor, TextSpan } from "./cursor.js";

export interface NumberToken {
  /** A `bigint` for an integer, and for a float the nearest double. */
  readonly value: number | bigint;
  readonly dtype: DType;
  readonly span: TextSpan;
  readonly text: string;
}

const NUMBER = /-*(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|(?:inf|nan)f\d*\b)/y;
const PARTS = /^(-*)(inf|nan|[\d.]+(?:[eE][-+]?\d+)?)(.*)$/;
const SUFFIXES = new Map<string, DType>([
  ["f", "float32"],
  ["f16", "float16"],
  ["f32", "float32"],
  ["f64", "float64"],
  ["i16", "int16"],
  ["i32", "int32"],
  ["i64", "int64"],
]);

function fits(value: bigint, dtype: DType): boolean {
  const [least, most] = limitsOf(dtype);
  return least <= value && value <= most;
}

export const seesNumber = (cursor: Cursor): boolean => cursor.peek(NUMBER) !== undefined;

export function takeNumber(cursor: Cursor): NumberToken | undefined {
  const text = cursor.peek(NUMBER);
  if (text === undefined) return undefined;
  const span = cursor.span(text.length);
  cursor.advance(text.length);
  const [signs, digits, suffix] = PARTS.exec(text)!.slice(1) as [string, string, string];
  const negative = signs.length % 2 === 1;
  const whole = /^\d+$/.test(digits);
  const stated = SUFFIXES.get(suffix);
  if (!stated && suffix !== "" && suffix !== "i")
    refuse(
      `${text} is no number: the suffixes are ${[...SUFFIXES.keys()].join(", ")}; use cast for other dtypes`,
      span,
    );

  if (suffix.startsWith("f") || (suffix === "" && !whole)) {
    const magnitude = digits === "inf" ? Infinity : Number(digits);
    return { value: negative && digits !== "nan" ? -magnitude : magnitude, dtype: stated ?? "float32", span, text };
  }
  if (!whole) refuse(`${text} has an integer's suffix, but is not whole`, span);
  const value = negative ? -BigInt(digits) : BigInt(digits);
  const dtype = stated ?? (fits(value, "int32") ? "int32" : "int64");
  if (!fits(value, dtype)) refuse(`${text} does not fit in ${dtype}`, span);
  return { value, dtype, span, text };
}

export function literalValue({ value, dtype, span, text }: NumberToken): TensorBytes {
  if (typeof value === "bigint") return scalarBytes(dtype, dtype === "int64" ? value : Number(value));
  const rounded = Number(evaluateCast(dtype, "float64", value));
  if (Math.abs(rounded) === Infinity && !text.includes("inf")) refuse(`${text} does not fit in ${dtype}`, span);
  return scalarBytes(dtype, rounded);
}

/** The fewest digits that read back as `value` in `dtype`, with no suffix. */
export function printFloat(value: number, dtype: DType): string {
  if (Number.isNaN(value)) return "nan";
  if (value < 0 || Object.is(value, -0)) return `-${printFloat(-value, dtype)}`;
  if (value === Infinity) return "inf";
  for (let digits = 1; ; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (evaluateCast(dtype, "float64", shorter) === value) return `${shorter}`;
  }
}

const PRINTED_SUFFIXES: Partial<Record<DType, string>> = {
  float16: "f16",
  float32: "f",
  float64: "f64",
  int16: "i16",
  int32: "",
  int64: "i64",
};

/** The literal that reads back as exactly these bits, where there is one. */
export function printLiteral(tensor: TensorBytes): string | undefined {
  const { dtype, shape, bytes } = tensor;
  if (shape.length > 0) return undefined;
  const value = scalarOf(tensor);
  if (dtype === "bool") return value ? "True" : "False";
  const suffix = PRINTED_SUFFIXES[dtype];
  if (suffix === undefined) return undefined;
  if (Number.isNaN(value) && scalarBytes(dtype, Number.NaN).bytes.some((byte, i) => byte !== bytes[i]))
    return undefined;
  return `${isFloat(dtype) ? printFloat(Number(value), dtype) : value}${suffix}`;
}

import type { Literal } from "@residua/ir-core";

/** Exact, as decimal digits are not with every compiler. */
function hexadecimal(value: number): string {
  const view = new DataView(new ArrayBuffer(8));
  view.setFloat64(0, value);
  const exponent = view.getUint16(0) >> 4;
  const fraction = view.getBigUint64(0).toString(16).padStart(16, "0").slice(3).replace(/0+$/, "");
  return `0x${exponent === 0 ? 0 : 1}${fraction && "."}${fraction}p${Math.max(exponent, 1) - 1023}`;
}

export function floatLiteral(type: string, value: number): string {
  const suffix = type === "float32" ? "f" : "";
  if (Number.isNaN(value)) return `__builtin_nan${suffix}("")`;
  if (value < 0 || Object.is(value, -0)) return `-${floatLiteral(type, -value)}`;
  if (value === Number.POSITIVE_INFINITY) return `__builtin_inf${suffix}()`;
  if (value >= 2 ** 24 || !Number.isInteger(value * 16)) return hexadecimal(value) + suffix;
  return (Number.isInteger(value) ? value.toFixed(1) : value) + suffix;
}

/** A small index is written as an `int`, so it must meet a wider operand or be converted. */
export function printLiteral({ type, value }: Pick<Literal, "type" | "value">): string {
  switch (type) {
    case "float32":
    case "float64":
      return floatLiteral(type, value as number);
    case "bool":
      return value ? "true" : "false";
    case "address":
      return `(char *)${value}`;
    case "uint32":
      return `${value}u`;
    case "uint64":
      return `UINT64_C(${value})`;
    case "int32":
      return value === -(2 ** 31) ? "INT32_MIN" : String(value);
    case "index":
    case "int64":
      if (value <= -(2n ** 63n)) return "INT64_MIN";
      if (value >= 2n ** 63n - 1n) return "INT64_MAX";
      return type === "index" && Math.abs(Number(value)) < 2 ** 31 ? String(value) : `INT64_C(${value})`;
    default:
      return String(value);
  }
}

// The integer operations that C leaves undefined somewhere.
import { type BinaryOp, byteWidth, isSigned, type ValueType } from "@residua/ir-core";
import { tagOf, type Unit, unsignedOf } from "../unit.js";

/** `a SIGN b`, worked out on unsigned integers so that it wraps. */
export function wrapping(unit: Unit, op: string, sign: string, value: ValueType): string {
  return unit.define(`wrap_${op}_${tagOf(value)}`, (name) => {
    const unsigned = unit.type(unsignedOf(byteWidth(value.type), value.lanes));
    const result = `((${unsigned})(a) ${sign} ${op === "shl" ? "" : `(${unsigned})`}(b))`;
    return `#define ${name}(a, b) ((${unit.type(value)})${value.type === "bool" ? `(${result} & 1)` : result})`;
  });
}

function guardedResult(unit: Unit, op: BinaryOp, value: ValueType): string {
  const signed = isSigned(value.type);
  const bits = 8 * byteWidth(value.type);
  const inRange = `(uint64_t)b < ${bits}`;
  const call = (other: BinaryOp) => `${guarded(unit, other, value)}(a, b)`;
  switch (op) {
    case "min":
      return "b < a ? b : a";
    case "max":
      return "a < b ? b : a";
    case "div":
      return `b == 0 ? 0 : ${signed ? `b == -1 ? ${wrapping(unit, "sub", "-", value)}(0, a) : ` : ""}a / b`;
    case "mod":
      return `b == 0 ${signed ? "|| b == -1 " : ""}? 0 : a % b`;
    case "floorDiv":
      if (!signed) return call("div");
      return `b > 0 ? (a < 0 ? ~(~a / b) : a / b) : ${call("div")} - (${call("mod")} > 0)`;
    case "floorMod":
      if (!signed) return call("mod");
      return `${call("mod")} + (${call("mod")} != 0 && (a < 0) != (b < 0) ? b : 0)`;
    case "shl":
      return `${inRange} ? ${wrapping(unit, "shl", "<<", value)}(a, b) : 0`;
    case "shr":
      return signed ? `a >> (${inRange} ? b : ${bits - 1})` : `${inRange} ? a >> b : 0`;
    default:
      throw new Error(`${op} of ${value.type} must be expanded before code is generated`);
  }
}

/** A scalar operation that needs its operands more than once. */
export function guarded(unit: Unit, op: BinaryOp, value: ValueType): string {
  const name = `${op.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`)}_${tagOf(value)}`;
  return unit.helper(name, value, [value, value], () => `return ${guardedResult(unit, op, value)};`);
}

import {
  type Binary,
  type BinaryOp,
  binary,
  byteWidth,
  type Cast,
  cast,
  type Expr,
  isComparison,
  isFloat,
  isSigned,
  lift,
  type Scalar,
  select,
  type Unary,
  unary,
  uniformLiteral,
} from "@residua/ir-core";
import { atom, type Code, converted, infix, invoke, prefixed } from "./code.js";
import { type ExpressionPrinter, isMask } from "./expressions.js";
import { reinterpretation, saturation } from "./helpers/conversions.js";
import { native } from "./helpers/instructions.js";
import { guarded, wrapping } from "./helpers/integers.js";
import { eachLane, elementOf, extremum, maskOf, orderedExtremum } from "./helpers/vectors.js";
import { tagOf } from "./unit.js";

// biome-ignore format: a table
const SIGNS: Partial<Record<BinaryOp, string>> = {
  add: "+", sub: "-", mul: "*", div: "/", mod: "%", and: "&", or: "|", xor: "^", shl: "<<", shr: ">>",
  eq: "==", ne: "!=", lt: "<", le: "<=",
};

const LIBRARY_NAMES = { abs: "fabs", sqrt: "sqrt", floor: "floor", ceil: "ceil", trunc: "trunc", nearest: "rint" };
const knownValue = (e: Expr): Scalar => uniformLiteral(e)?.value ?? Number.NaN;

export function printUnary(p: ExpressionPrinter, e: Unary): Code {
  if (e.op === "stopGradient") return p.print(e.a);
  return isFloat(e.type) ? printFloatUnary(p, e) : printIntegerUnary(p, e);
}

function printFloatUnary(p: ExpressionPrinter, e: Unary): Code {
  const operand = p.print(e.a);
  if (e.op === "neg") return prefixed("-", operand);
  if (!(e.op in LIBRARY_NAMES)) throw new Error(`${e.op} must be expanded before code is generated`);
  const op = e.op as keyof typeof LIBRARY_NAMES;
  const scalar = `__builtin_${LIBRARY_NAMES[op]}${e.type === "float32" ? "f" : ""}`;
  if (e.lanes === 1) return invoke(scalar, operand);
  if (op !== "abs")
    return invoke(
      native(p.unit, op, e, () => eachLane(e.lanes, `${scalar}(a[i])`)),
      operand,
    );
  const bits = converted(p.unit.type(maskOf(e)), operand);
  return converted(p.unit.type(e), infix(bits, "&", atom(e.type === "float32" ? "INT32_MAX" : "INT64_MAX")));
}

function printIntegerUnary(p: ExpressionPrinter, e: Unary): Code {
  const { op, a, type } = e;
  if (op === "not" && type === "bool") return prefixed(e.lanes > 1 ? "~" : "!", p.print(a));
  if (op === "not") {
    const inverted = prefixed("~", p.widened(a));
    return byteWidth(type) < 4 ? converted(p.unit.type(e), inverted) : inverted;
  }
  if (op === "neg" && type !== "bool") return p.print(binary("sub", lift(0, a), a));
  if (op !== "abs" || !isSigned(type)) return p.print(a);
  const absolute = p.unit.helper(`abs_${tagOf(e)}`, e, [e], () => {
    const larger = e.lanes > 1 ? extremum(p.unit, "max", e) : guarded(p.unit, "max", e);
    return `return ${larger}(a, ${wrapping(p.unit, "sub", "-", e)}((${p.unit.type(e)}){0}, a));`;
  });
  return invoke(absolute, p.print(a));
}

export function printBinary(p: ExpressionPrinter, e: Binary): Code {
  const { op, a, b } = e;
  if (isMask(a)) return printMaskBinary(p, e);
  if (a.type === "address" && (op === "lt" || op === "le"))
    return infix(converted("uintptr_t", p.print(a)), SIGNS[op]!, converted("uintptr_t", p.print(b)));
  if (isComparison(op)) return e.lanes > 1 ? converted(p.unit.type(maskOf(a)), plain(p, e)) : plain(p, e);
  if ((op === "min" || op === "max") && (isFloat(e.type) || e.lanes > 1)) return printExtremum(p, op, a, b);
  if (!isFloat(e.type)) return printIntegerBinary(p, e);
  if (op === "mod" || !SIGNS[op]) throw new Error(`${op} must be expanded before code is generated`);
  return plain(p, e);
}

function plain(p: ExpressionPrinter, { op, a, b }: Binary): Code {
  return infix(b.kind === "literal" ? p.widened(a) : p.print(a), SIGNS[op]!, p.print(b));
}

function printExtremum(p: ExpressionPrinter, op: "min" | "max", a: Expr, b: Expr): Code {
  if (!Number.isNaN(knownValue(b))) return invoke(orderedExtremum(p.unit, op, a), p.print(a), p.print(b));
  // The order of the operands shows only in the sign of a zero.
  if (knownValue(a)) return invoke(orderedExtremum(p.unit, op, a), p.print(b), p.print(a));
  return invoke(extremum(p.unit, op, a), p.print(a), p.print(b));
}

function printMaskBinary(p: ExpressionPrinter, e: Binary): Code {
  const { op, a, b } = e;
  if (op === "and" || op === "or" || op === "xor") return infix(p.print(a), SIGNS[op]!, p.as(p.typeOf(a), b));
  if (op === "min" || op === "mul") return p.print(binary("and", a, b));
  if (op === "max") return p.print(binary("or", a, b));
  if (op === "ne" || op === "add" || op === "sub") return p.print(binary("xor", a, b));
  if (!isComparison(op)) throw new Error(`${op} of masks has no meaning`);
  return p.print(binary(op === "eq" ? "xor" : op === "lt" ? "and" : "or", unary("not", a), b));
}

function printIntegerBinary(p: ExpressionPrinter, e: Binary): Code {
  const { op, a, b, type } = e;
  const known = knownValue(b);
  const wrapped = (second: Code) => invoke(wrapping(p.unit, op, SIGNS[op]!, e), p.print(a), second);
  if (op === "and" || op === "or" || op === "xor") return plain(p, e);
  if (op === "add" || op === "sub" || op === "mul")
    return type === "index" || type === "uint32" || type === "uint64" ? plain(p, e) : wrapped(p.print(b));
  if ((op === "shl" || op === "shr") && known >= 0 && known < 8 * byteWidth(type))
    return op === "shl" ? wrapped(atom(String(known))) : infix(p.widened(a), ">>", atom(String(known)));
  if ((op === "div" || op === "mod") && known > 0) return plain(p, e);
  const isPowerOfTwo = known > 0 && (BigInt(known) & (BigInt(known) - 1n)) === 0n;
  if (op === "floorDiv" && isPowerOfTwo) return p.print(binary("shr", a, lift(known.toString(2).length - 1, a)));
  if (op === "floorMod" && isPowerOfTwo && known < 2 ** 53)
    return p.print(binary("and", a, lift(Number(known) - 1, a)));
  const scalar = guarded(p.unit, op, elementOf(e));
  if (e.lanes === 1) return invoke(scalar, p.print(a), p.print(b));
  const body = () => `${p.unit.type(e)} r = a;\n${eachLane(e.lanes, `${scalar}(a[i], b[i])`)}\nreturn r;`;
  return invoke(p.unit.helper(`${scalar}x${e.lanes}`, e, [e, e], body), p.print(a), p.print(b));
}

export function printConversion(p: ExpressionPrinter, e: Cast): Code {
  const { a } = e;
  const keepsBits = e.kind === "bitcast";
  if (e.type === "bool") return p.print(binary("ne", a, lift(0, a)));
  if (isMask(a)) return p.print(select(a, lift(1, e), lift(0, e)));
  // GCC converts lane by lane between bytes and words, but not by way of 16 bits.
  const widths = [byteWidth(a.type), byteWidth(e.type)];
  if (e.lanes > 1 && widths.includes(1) && widths.includes(4) && !isFloat(a.type))
    return p.print(cast(e.type, cast("int16", a)));
  const [type, operand] = [p.unit.type(e), p.print(a)];
  if (e.type === "address" || a.type === "address") return converted(type, converted("uintptr_t", operand));
  if (keepsBits && e.lanes === 1 && isFloat(e.type) !== isFloat(a.type))
    return invoke(reinterpretation(p.unit, e, a), operand);
  if (!keepsBits && isFloat(a.type) && !isFloat(e.type)) return invoke(saturation(p.unit, e, a), operand);
  return keepsBits || e.lanes === 1 ? converted(type, operand) : invoke("__builtin_convertvector", operand, atom(type));
}

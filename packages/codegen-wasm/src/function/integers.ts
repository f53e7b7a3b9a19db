// Integer operations with the results that the scalar IR defines. WebAssembly's own trap on some divisions, wrap their
// shift counts and have no types below 32 bits, so each of those cases is made up here from other instructions.
import {
  add,
  and,
  type Binary,
  binary,
  byteWidth,
  cast,
  div,
  type Expr,
  int,
  isSigned,
  lift,
  literal,
  lt,
  mod,
  mul,
  ne,
  type ScalarType,
  select,
  shr,
  sub,
  type Unary,
  unary,
  uniformLiteral,
  xor,
} from "@residua/ir-core";
import { emitAll, emitExpr, withHeld } from "./expressions.js";
import type { Frame } from "./frame.js";
import { shapeOf, signOf } from "./shapes.js";
import { emitLaneByLane } from "./vectors.js";

const bitsOf = (type: ScalarType) => (type === "index" ? 32 : 8 * byteWidth(type));
const INT32_LIMIT = 2 ** 31 - 1;

/** Wraps the value on the stack into a narrow type. */
export function normalise(f: Frame, type: ScalarType): void {
  if (byteWidth(type) > 2) return;
  if (isSigned(type)) f.op("i32", type === "int8" ? "extend8_s" : "extend16_s");
  else {
    f.int32(type === "bool" ? 1 : 2 ** bitsOf(type) - 1);
    f.op("i32", "and");
  }
}

export function emitIntegerUnary(f: Frame, e: Unary): void {
  const { op, a } = e;
  if (op !== "neg" && op !== "abs" && op !== "not") emitExpr(f, a);
  else if (op === "abs" ? !isSigned(e.type) : op === "neg" && e.type === "bool") emitExpr(f, a);
  else if (e.lanes > 1) {
    emitExpr(f, a);
    f.op(op === "not" ? "v128" : shapeOf(e), op);
  } else if (op === "neg") emitExpr(f, binary("sub", lift(0, a), a));
  else if (op === "abs") withHeld(f, [a], ([x]) => emitExpr(f, select(lt(x, 0), unary("neg", x), x)));
  else if (e.type === "bool") {
    emitExpr(f, a);
    f.op("i32", "eqz");
  } else {
    emitPlain(f, "xor", a, lift(-1, a));
    normalise(f, e.type);
  }
}

function emitPlain(f: Frame, instruction: string, a: Expr, b: Expr): void {
  emitExpr(f, a);
  emitExpr(f, b);
  f.op(shapeOf(a), instruction);
}

/** An index literal past 32 bits orders and divides as the nearest one that fits. Sums and products may wrap it. */
function saturated(e: Expr): Expr {
  if (e.kind !== "literal" || e.type !== "index") return e;
  return e.value > INT32_LIMIT ? int(INT32_LIMIT) : e.value < -INT32_LIMIT - 1 ? int(-INT32_LIMIT - 1) : e;
}

export function emitIntegerBinary(f: Frame, e: Binary): void {
  if (e.lanes > 1) {
    emitVectorBinary(f, e);
    return;
  }
  const { op, a, b } = e;
  switch (op) {
    case "add":
    case "sub":
    case "mul":
      emitPlain(f, op, a, b);
      normalise(f, e.type);
      break;
    case "and":
    case "or":
    case "xor":
      emitPlain(f, op, a, b);
      break;
    case "eq":
    case "ne":
      emitPlain(f, op, saturated(a), saturated(b));
      break;
    case "lt":
    case "le":
      emitPlain(f, op + signOf(a.type), saturated(a), saturated(b));
      break;
    case "min":
    case "max":
      emitExtremum(f, e);
      break;
    case "div":
    case "mod":
      emitDivision(f, op, a, saturated(b));
      break;
    case "floorDiv":
    case "floorMod":
      if (isSigned(e.type)) emitFlooredDivision(f, op, a, saturated(b));
      else emitDivision(f, op === "floorDiv" ? "div" : "mod", a, b);
      break;
    case "shl":
    case "shr":
      emitShift(f, e);
      break;
    default:
      throw new Error(`${op satisfies "pow"} must be expanded before code is generated`);
  }
}

function emitExtremum(f: Frame, { op, a, b }: Binary): void {
  withHeld(f, [saturated(a), saturated(b)], ([x, y]) =>
    emitExpr(f, select(binary("lt", x, y), op === "min" ? x : y, op === "min" ? y : x)),
  );
}

/** The instructions trap on a divisor of 0, and of -1 where the quotient overflows. For both, the quotient is `a * b`. */
function emitDivision(f: Frame, op: "div" | "mod", a: Expr, b: Expr): void {
  const divide = (x: Expr, y: Expr) => emitPlain(f, (op === "div" ? "div" : "rem") + signOf(a.type), x, y);
  if (b.kind === "literal" && (b.value > 0 || b.value < -1)) {
    divide(a, b);
    return;
  }
  withHeld(f, [a, b], ([x, y]) => {
    if (isSigned(a.type)) emitPlain(f, "le_u", binary("add", y, lift(1, y)), lift(1, y));
    else emitPlain(f, "eq", y, lift(0, y));
    f.branch(
      a,
      () => emitExpr(f, op === "div" ? binary("mul", x, y) : lift(0, x)),
      () => divide(x, y),
    );
  });
}

function emitFlooredDivision(f: Frame, op: "floorDiv" | "floorMod", a: Expr, b: Expr): void {
  const divisor = b.kind === "literal" && b.value <= INT32_LIMIT ? Number(b.value) : 0;
  if (divisor > 0 && (divisor & (divisor - 1)) === 0) {
    emitExpr(f, op === "floorDiv" ? shr(a, 31 - Math.clz32(divisor)) : and(a, divisor - 1));
    return;
  }
  withHeld(f, [a, b], ([x, y]) => {
    if (op === "floorMod" && divisor > 0) emitExpr(f, sub(x, mul(binary("floorDiv", x, y), y)));
    else if (divisor > 0) {
      // For negative x, floor(x / y) is ~(~x / y).
      const sign = shr(x, bitsOf(x.type) - 1);
      emitPlain(f, "div_u", xor(x, sign), y);
      emitExpr(f, sign);
      f.op(shapeOf(x), "xor");
    } else
      withHeld(f, [mod(x, y)], ([remainder]) => {
        const roundedUp = and(ne(remainder, 0), lt(xor(remainder, y), 0));
        if (op === "floorDiv") emitExpr(f, sub(div(x, y), cast(x.type, roundedUp)));
        else emitExpr(f, select(roundedUp, add(remainder, y), remainder));
      });
  });
}

const shiftName = ({ op, type }: Binary) => (op === "shl" ? op : op + signOf(type));

function inRangeCount({ b, type }: Binary): number | undefined {
  const count = uniformLiteral(b)?.value;
  return count !== undefined && count >= 0 && count < bitsOf(type) ? Number(count) : undefined;
}

/** The instructions take their count modulo the width. */
function emitShift(f: Frame, e: Binary): void {
  const last = literal(e.type, bitsOf(e.type) - 1);
  if (inRangeCount(e) !== undefined) emitPlain(f, shiftName(e), e.a, e.b);
  else
    withHeld(f, [e.a, e.b], ([x, count]) => {
      emitPlain(f, shiftName(e), x, count);
      emitExpr(f, shiftName(e) === "shr_s" ? shr(x, last) : lift(0, x));
      emitPlain(f, "le_u", count, last);
      f.op("", "select");
    });
  if (e.op === "shl") normalise(f, e.type);
}

function emitVectorBinary(f: Frame, e: Binary): void {
  const { op, a, b } = e;
  const shape = shapeOf(a);
  const instruction = f.has(shape, op) ? op : op + signOf(a.type);
  if (op === "and" || op === "or" || op === "xor") {
    emitAll(f, [a, b]);
    f.op("v128", op);
  } else if (a.type === "bool") {
    if (op === "min" || op === "max") emitExpr(f, binary(op === "min" ? "and" : "or", a, b));
    else if (op === "eq" || op === "ne") emitPlain(f, op, a, b);
    else emitLaneByLane(f, e);
  } else if (op === "shl" || op === "shr") {
    const count = inRangeCount(e);
    if (count === undefined) emitLaneByLane(f, e);
    else {
      emitExpr(f, a);
      f.int32(count);
      f.op(shape, instruction);
    }
  } else if (f.has(shape, instruction)) emitPlain(f, instruction, a, b);
  else if (op === "min" || op === "max") emitExtremum(f, e);
  else emitLaneByLane(f, e);
}

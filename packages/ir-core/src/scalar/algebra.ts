// Arithmetic for writing expressions by hand. A plain number takes the other operand's type (index, if both are
// plain). Index and bool literals fold, so static shapes stay literal; nothing else is rewritten.

import { byteWidth, isSigned, type ScalarType } from "../dtype.js";
import { binary, choice, FALSE, int, literal, splat, TRUE, unary } from "./build.js";
import { flooredRemainder } from "./evaluate.js";
import type { BinaryOp, Expr } from "./expr.js";

export type ExprLike = Expr | number;
type Operation = (a: ExprLike, b: ExprLike) => Expr;

/** `e` as an expression with the type and lanes of `like`. */
export function lift(e: ExprLike, like: ExprLike = 0): Expr {
  if (typeof e !== "number") return e;
  return typeof like === "number" || like.type === "index" ? int(e) : splat(literal(like.type, e), like.lanes);
}

/** The value of an index literal that is a safe integer. */
export function constantOf(e: Expr): number | undefined {
  return e.kind === "literal" && e.type === "index" && typeof e.value === "number" ? e.value : undefined;
}

function operation(
  op: BinaryOp,
  fold?: (a: number, b: number) => number | boolean,
  shorten?: (a: Expr, b: Expr, x: number | undefined, y: number | undefined) => Expr | undefined,
): Operation {
  return (left, right) => {
    const a = typeof left === "number" ? lift(left, right) : left;
    const b = typeof right === "number" ? lift(right, left) : right;
    const x = a.kind === "literal" ? constantOf(a) : undefined;
    const y = b.kind === "literal" ? constantOf(b) : undefined;
    const folded = x !== undefined && y !== undefined ? fold?.(x, y) : undefined;
    if (typeof folded === "boolean") return folded ? TRUE : FALSE;
    if (folded !== undefined && Number.isSafeInteger(folded)) return int(folded);
    return shorten?.(a, b, x, y) ?? binary(op, a, b);
  };
}

const overOne = (a: Expr, _b: Expr, _x: unknown, y: number | undefined) => (y === 1 ? a : undefined);
const moduloOne = (_a: Expr, _b: Expr, _x: unknown, y: number | undefined) => (y === 1 ? int(0) : undefined);
const truth = (e: Expr) => (e.kind === "literal" && e.type === "bool" ? e.value === 1 : undefined);

/** `and` and `or`: the `neutral` truth value drops out, and the other decides. */
const connective = (neutral: boolean) => (a: Expr, b: Expr) => {
  if (truth(a) !== undefined) return truth(a) === neutral ? b : a;
  if (truth(b) !== undefined) return truth(b) === neutral ? a : b;
  return undefined;
};

export const add: Operation = operation(
  "add",
  (x, y) => x + y,
  (a, b, x, y) => (x === 0 ? b : y === 0 ? a : undefined),
);
export const sub: Operation = operation(
  "sub",
  (x, y) => x - y,
  (a, _b, _x, y) => (y === 0 ? a : undefined),
);
export const mul: Operation = operation(
  "mul",
  (x, y) => x * y,
  (a, b, x, y) => (x === 1 || y === 0 ? b : y === 1 || x === 0 ? a : undefined),
);
export const div: Operation = operation("div", (x, y) => (x - (x % y)) / y, overOne);
export const mod: Operation = operation("mod", (x, y) => x % y, moduloOne);
export const floorDiv: Operation = operation("floorDiv", (x, y) => Math.floor(x / y), overOne);
export const floorMod: Operation = operation("floorMod", flooredRemainder, moduloOne);
/** For a positive divisor. */
export const ceilDiv: Operation = (a, b) => floorDiv(add(a, sub(b, 1)), b);
export const min: Operation = operation("min", Math.min);
export const max: Operation = operation("max", Math.max);
export const eq: Operation = operation("eq", (x, y) => x === y);
export const ne: Operation = operation("ne", (x, y) => x !== y);
export const lt: Operation = operation("lt", (x, y) => x < y);
export const le: Operation = operation("le", (x, y) => x <= y);
export const gt: Operation = (a, b) => lt(b, a);
export const ge: Operation = (a, b) => le(b, a);
export const and: Operation = operation("and", undefined, connective(true));
export const or: Operation = operation("or", undefined, connective(false));
export const xor: Operation = operation("xor");
export const shl: Operation = operation("shl");
export const shr: Operation = operation("shr");
export const pow: Operation = operation("pow");

export const not = (a: Expr): Expr => (truth(a) === undefined ? unary("not", a) : truth(a) ? FALSE : TRUE);
export const neg = (a: Expr): Expr => (a.type === "index" ? sub(0, a) : unary("neg", a));
export const allOf = (conditions: readonly Expr[]): Expr => conditions.reduce((a, b) => and(a, b), TRUE);
export const productOf = (factors: readonly ExprLike[]): Expr => factors.reduce<Expr>((a, b) => mul(a, b), int(1));

/** What the int32 `e` would be after a cast to the narrower integer `type` and back. */
export function wrapped(type: ScalarType, e: Expr): Expr {
  const bits = 8 * byteWidth(type);
  return isSigned(type) ? shr(shl(e, 32 - bits), 32 - bits) : and(e, 2 ** bits - 1);
}

const chooser = (lazy: boolean) => (condition: Expr, ifTrue: ExprLike, ifFalse: ExprLike) => {
  const [a, b] = [lift(ifTrue, ifFalse), lift(ifFalse, ifTrue)];
  return truth(condition) === undefined ? choice(condition, a, b, lazy) : truth(condition) ? a : b;
};

/** May evaluate both arms. */
export const select: (condition: Expr, ifTrue: ExprLike, ifFalse: ExprLike) => Expr = chooser(false);
/** Evaluates only the chosen arm. */
export const guarded: (condition: Expr, ifTrue: ExprLike, ifFalse: ExprLike) => Expr = chooser(true);

// Constructors that compute each node's type and hash, and nothing else: `algebra.ts` has the ones that fold.
import { isWide, type ScalarType } from "../dtype.js";
import type { Tensor } from "../tensor/tensor.js";
import type {
  Axis,
  Binary,
  BinaryOp,
  Expr,
  Literal,
  Reducer,
  Scalar,
  Segment,
  Size,
  UnaryOp,
  Variable,
} from "./expr.js";
import { hashScalar, hashText, mixHash } from "./hash.js";

function hashAll(seed: number, exprs: readonly Expr[]): number {
  let hash = seed;
  for (let i = 0; i < exprs.length; i++) hash = mixHash(hash, exprs[i]!.hash);
  return hash;
}

const wordHashes = new Map<string, number>();

/** For the names of operations and types, which are few. */
function hashWord(word: string): number {
  let hash = wordHashes.get(word);
  if (hash === undefined) {
    hash = hashText(word);
    wordHashes.set(word, hash);
  }
  return hash;
}

function canonical(type: ScalarType, value: Scalar): Scalar {
  if (isWide(type)) return BigInt(value);
  const narrow = Number(value);
  if (type === "index") return Number.isSafeInteger(narrow) ? narrow + 0 : BigInt(value);
  return type === "float32" ? Math.fround(narrow) : narrow;
}

/** `value` must be one that `type` holds, except that a float32 is rounded. */
export function literal(type: ScalarType, value: Scalar): Literal {
  const held = canonical(type, value);
  return { kind: "literal", type, lanes: 1, hash: hashScalar(held), value: held };
}

const SMALL_INDICES = Array.from({ length: 257 }, (_, value) => literal("index", value));

export function int(value: Scalar): Literal {
  if (typeof value !== "number" || (value | 0) !== value) return literal("index", value);
  if (value >= 0 && value <= 256) return SMALL_INDICES[value | 0]!;
  return { kind: "literal", type: "index", lanes: 1, hash: hashScalar(value), value };
}

export const TRUE: Literal = literal("bool", 1);
export const FALSE: Literal = literal("bool", 0);

export function variable(name: string, type: ScalarType = "index", lanes = 1): Variable {
  return { kind: "variable", type, lanes, hash: hashText(name), name };
}

export function size(name: string): Size {
  return { kind: "size", type: "index", lanes: 1, hash: mixHash(1, hashText(name)), name };
}

export function unary(op: UnaryOp, a: Expr): Expr {
  return { kind: "unary", type: a.type, lanes: a.lanes, hash: mixHash(hashWord(op), a.hash), op, a };
}

export const isComparison = (op: BinaryOp): boolean => op === "lt" || op === "le" || op === "eq" || op === "ne";

export const isDivisionOp = (op: BinaryOp): boolean =>
  op === "div" || op === "mod" || op === "floorDiv" || op === "floorMod";

/** The quotient or the remainder of two indices, rounded down. */
export const isFloorDivision = (e: Expr): e is Binary =>
  e.kind === "binary" && e.type === "index" && (e.op === "floorDiv" || e.op === "floorMod");

export function binary(op: BinaryOp, a: Expr, b: Expr): Expr {
  if (a.type !== b.type || a.lanes !== b.lanes)
    throw new Error(`${op} of ${a.type}x${a.lanes} and ${b.type}x${b.lanes}`);
  const hash = mixHash(mixHash(hashWord(op), a.hash), b.hash);
  return { kind: "binary", type: isComparison(op) ? "bool" : a.type, lanes: a.lanes, hash, op, a, b };
}

export function mulAdd(a: Expr, b: Expr, c: Expr): Expr {
  return {
    kind: "mulAdd",
    type: a.type,
    lanes: a.lanes,
    hash: mixHash(mixHash(mixHash(2, a.hash), b.hash), c.hash),
    a,
    b,
    c,
  };
}

/** The condition has one lane, or as many as the arms. A lazy one has one. */
export function choice(condition: Expr, ifTrue: Expr, ifFalse: Expr, lazy: boolean): Expr {
  if (ifTrue.type !== ifFalse.type) throw new Error(`select of ${ifTrue.type} and ${ifFalse.type}`);
  const hash = mixHash(mixHash(mixHash(lazy ? 3 : 4, condition.hash), ifTrue.hash), ifFalse.hash);
  return { kind: "select", type: ifTrue.type, lanes: ifTrue.lanes, hash, lazy, condition, ifTrue, ifFalse };
}

export function cast(type: ScalarType, a: Expr): Expr {
  return a.type === type ? a : { kind: "cast", type, lanes: a.lanes, hash: mixHash(hashWord(type), a.hash), a };
}

export function bitcast(type: ScalarType, a: Expr): Expr {
  return a.type === type ? a : { kind: "bitcast", type, lanes: a.lanes, hash: mixHash(hashWord(type) + 1, a.hash), a };
}

export function read(tensor: Tensor, indices: readonly Expr[]): Expr {
  return { kind: "read", type: tensor.dtype, lanes: 1, hash: hashAll(tensor.hash, indices), tensor, indices };
}

export function reduce(reducer: Reducer, axes: readonly Axis[], body: Expr): Expr {
  let hash = mixHash(hashText(reducer), body.hash);
  for (const axis of axes) hash = mixHash(hash, axis.extent.hash);
  return { kind: "reduce", type: body.type, lanes: 1, hash, reducer, axes, body };
}

export function load(type: ScalarType, buffer: Expr, index: Expr, lanes = 1): Expr {
  return { kind: "load", type, lanes, hash: mixHash(mixHash(5 + lanes, buffer.hash), index.hash), buffer, index };
}

export function offset(base: Expr, bytes: Expr): Expr {
  if (bytes.kind === "literal" && bytes.value === 0) return base;
  return { kind: "offset", type: "address", lanes: 1, hash: mixHash(mixHash(5, base.hash), bytes.hash), base, bytes };
}

export const CONSTANTS: Segment = { kind: "segment", type: "address", lanes: 1, hash: 1, name: "constants" };
export const WORKSPACE: Segment = { kind: "segment", type: "address", lanes: 1, hash: 2, name: "workspace" };

export function apply(name: string, args: readonly Expr[], type: ScalarType, lanes = 1): Expr {
  return { kind: "apply", type, lanes, hash: hashAll(hashText(name), args), name, args };
}

export function pack(args: readonly Expr[], lanes: number = args.length): Expr {
  return lanes === 1 ? args[0]! : { kind: "pack", type: args[0]!.type, lanes, hash: hashAll(100 + lanes, args), args };
}

export const splat = (a: Expr, lanes: number): Expr => pack([a], lanes);

export function shuffle(a: Expr, b: Expr, picks: readonly number[]): Expr {
  const hash = picks.reduce((mixed, pick) => mixHash(mixed, pick), mixHash(a.hash, b.hash));
  return { kind: "shuffle", type: a.type, lanes: picks.length, hash, a, b, picks };
}

export const lane = (a: Expr, at: number): Expr => (a.lanes === 1 ? a : shuffle(a, a, [at]));

/** The literal that `e` is, or has in every lane. */
export function uniformLiteral(e: Expr): Literal | undefined {
  const scalar = e.kind === "pack" && e.args.length === 1 ? e.args[0]! : e;
  return scalar.kind === "literal" ? scalar : undefined;
}

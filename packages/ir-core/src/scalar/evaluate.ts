// The one definition of what each scalar operation gives. A 16-bit float is held as its value, not its bits.
import { byteWidth, type DType, isFloat, isHalf, isSigned, isWide, type ScalarType } from "../dtype.js";
import { fromBytes, type TensorBytes, type TensorValue, toBytes, zeroTensor } from "../tensor-value.js";
import { erf } from "./erf.js";
import type { BinaryOp, Reducer, Scalar, UnaryOp } from "./expr.js";
import { halfFromBits, halfToBits, roundHalfToEven, roundToHalf } from "./half.js";

export type UnaryFunction = (a: Scalar) => Scalar;
export type BinaryFunction = (a: Scalar, b: Scalar) => Scalar;
type Table<T> = Partial<Record<BinaryOp, (a: T, b: T) => Scalar>>;

const identity = <A>(a: A): A => a;
const isUnbounded = (type: ScalarType) => type === "index" || type === "address";

/** Rounds or wraps a number into a type that is held as a number. */
function narrowing(type: ScalarType): (x: number) => number {
  if (type === "float32") return Math.fround;
  if (type === "float64") return identity;
  if (isHalf(type)) return (x) => roundToHalf(type, x);
  if (type === "bool") return (x) => x & 1;
  const spare = 32 - 8 * byteWidth(type);
  return isSigned(type) ? (x) => (x << spare) >> spare : (x) => (x << spare) >>> spare;
}

/** Brings an exact integer into an integer type. */
function wrapping(type: ScalarType): (x: bigint) => Scalar {
  if (isUnbounded(type)) return (x) => (Number.isSafeInteger(Number(x)) ? Number(x) : x);
  const bits = 8 * byteWidth(type);
  const wrap = isSigned(type) ? BigInt.asIntN : BigInt.asUintN;
  return isWide(type) ? (x) => wrap(bits, x) : (x) => Number(wrap(bits, x));
}

/** The least and the greatest value of a type. An index counts as 64 bits wide. */
export function limitsOf(type: ScalarType): readonly [Scalar, Scalar] {
  if (isFloat(type)) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  if (type === "bool") return [0, 1];
  const count = 1n << BigInt(8 * byteWidth(type));
  const least = isSigned(type) ? -count / 2n : 0n;
  return [wrapping(type)(least), wrapping(type)(least + count - 1n)];
}

const FLOAT_FUNCTIONS: Record<Exclude<UnaryOp, "not">, (x: number) => number> = {
  neg: (x) => -x,
  abs: Math.abs,
  sqrt: Math.sqrt,
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  nearest: roundHalfToEven,
  stopGradient: identity,
  exp: Math.exp,
  expm1: Math.expm1,
  log: Math.log,
  log1p: Math.log1p,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  asin: Math.asin,
  acos: Math.acos,
  atan: Math.atan,
  tanh: Math.tanh,
  sigmoid: (x) => (x < 0 ? Math.exp(x) / (1 + Math.exp(x)) : 1 / (1 + Math.exp(-x))),
  erf,
};

export function unaryFunction(op: UnaryOp, type: ScalarType): UnaryFunction {
  if (isFloat(type) && op !== "not") {
    const [exact, round] = [FLOAT_FUNCTIONS[op], narrowing(type)];
    return (a) => round(exact(a as number));
  }
  if (type === "bool" && op === "not") return (a) => 1 - (a as number);
  const [subtract, zero] = [binaryFunction("sub", type), isWide(type) ? 0n : 0];
  if (op === "neg") return (a) => subtract(zero, a);
  if (op === "abs") return (a) => (a < 0 ? subtract(zero, a) : a);
  if (op === "not") return (a) => subtract(isWide(type) ? -1n : -1, a);
  if (["floor", "ceil", "trunc", "nearest", "stopGradient"].includes(op)) return identity;
  throw new Error(`${op} of ${type} has no meaning`);
}

/** These give a truth value or one of their operands, so nothing needs rounding. */
const ORDER: Table<Scalar> = {
  eq: (a, b) => (a === b ? 1 : 0),
  ne: (a, b) => (a === b ? 0 : 1),
  lt: (a, b) => (a < b ? 1 : 0),
  le: (a, b) => (a <= b ? 1 : 0),
  min: (a, b) => (b < a || Number.isNaN(b) ? b : a),
  max: (a, b) => (a < b || Number.isNaN(b) ? b : a),
};

export const flooredRemainder = (a: number, b: number): number =>
  a % b !== 0 && a < 0 !== b < 0 ? (a % b) + b : a % b;

function floatFunctions(type: ScalarType): Table<number> {
  const round = narrowing(type);
  return {
    add: (a, b) => round(a + b),
    sub: (a, b) => round(a - b),
    mul: (a, b) => round(a * b),
    div: (a, b) => round(a / b),
    mod: (a, b) => a % b,
    floorDiv: (a, b) => Math.floor(round(a / b)),
    floorMod: (a, b) => round(flooredRemainder(a, b)),
    // JavaScript departs from IEEE 754 where the base is 1 or -1.
    pow: (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Number.POSITIVE_INFINITY) ? 1 : round(a ** b)),
  };
}

/** Exact wherever the operands and the result are safe integers. */
const SAFE_INTEGERS: Table<number> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b + 0,
  div: (a, b) => (b === 0 ? 0 : (a - (a % b)) / b + 0),
  mod: (a, b) => (b === 0 ? 0 : (a % b) + 0),
  floorDiv: (a, b) => (b === 0 ? 0 : Math.floor(a / b) + 0),
  floorMod: (a, b) => (b === 0 ? 0 : flooredRemainder(a, b) + 0),
};

const NARROW_INTEGERS: Table<number> = {
  ...SAFE_INTEGERS,
  mul: Math.imul,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

function exactFunctions(type: ScalarType): Table<bigint> {
  const bits = BigInt(8 * byteWidth(type));
  const roundsUp = (a: bigint, b: bigint) => a % b !== 0n && a < 0n !== b < 0n;
  return {
    add: (a, b) => a + b,
    sub: (a, b) => a - b,
    mul: (a, b) => a * b,
    div: (a, b) => (b === 0n ? 0n : a / b),
    mod: (a, b) => (b === 0n ? 0n : a % b),
    floorDiv: (a, b) => (b === 0n ? 0n : a / b - (roundsUp(a, b) ? 1n : 0n)),
    floorMod: (a, b) => (b === 0n ? 0n : (a % b) + (roundsUp(a, b) ? b : 0n)),
    and: (a, b) => a & b,
    or: (a, b) => a | b,
    xor: (a, b) => a ^ b,
    shl: (a, b) => (b < 0n || b >= bits ? 0n : a << b),
    shr: (a, b) => (b < 0n || b >= bits ? (a < 0n ? -1n : 0n) : a >> b),
  };
}

function defineBinary(op: BinaryOp, type: ScalarType): BinaryFunction | undefined {
  if (ORDER[op]) return ORDER[op];
  if (isFloat(type)) return floatFunctions(type)[op] as BinaryFunction | undefined;
  const [exact, wrap] = [exactFunctions(type)[op], wrapping(type)];
  if (!exact) return undefined;
  const general: BinaryFunction = (a, b) => wrap(exact(BigInt(a), BigInt(b)) as bigint);
  const quick = (isUnbounded(type) ? SAFE_INTEGERS : NARROW_INTEGERS)[op];
  if (!quick || isWide(type)) return general;
  if (!isUnbounded(type)) {
    const narrow = narrowing(type);
    return (a, b) => narrow(quick(a as number, b as number) as number);
  }
  return (a, b) => {
    const result = typeof a === "number" && typeof b === "number" ? quick(a, b) : Number.NaN;
    return Number.isSafeInteger(result) ? result : general(a, b);
  };
}

const binaryFunctions: Partial<Record<ScalarType, Table<Scalar>>> = {};

/** `type` is that of the operands. */
export function binaryFunction(op: BinaryOp, type: ScalarType): BinaryFunction {
  binaryFunctions[type] ??= {};
  const known = binaryFunctions[type];
  const defined = known[op] ?? defineBinary(op, type);
  if (!defined) throw new Error(`${op} of ${type} has no meaning`);
  known[op] = defined;
  return defined;
}

/** A float64 that rounds to any narrower float just as `x` does: the bits that it drops leave a sticky one. */
function roundedToOdd(x: bigint): number {
  if (Number.isSafeInteger(Number(x))) return Number(x);
  return Number((x & 0x7ffn) === 0n ? x : (x & ~0x7ffn) | 0x800n);
}

export function castFunction(to: ScalarType, from: ScalarType): UnaryFunction {
  if (to === from) return identity;
  if (to === "bool") return (a) => (a === 0 || a === 0n ? 0 : 1);
  if (to === "float64") return Number;
  const narrow = narrowing(to);
  if (isFloat(to)) return (a) => narrow(typeof a === "bigint" ? roundedToOdd(a) : a);
  const wrap = wrapping(to);
  const convert: UnaryFunction = isWide(to)
    ? (a) => wrap(BigInt(a))
    : (a) => (typeof a === "bigint" ? wrap(a) : isUnbounded(to) ? a + 0 : narrow(a));
  if (!isFloat(from)) return convert;
  const [least, greatest] = limitsOf(to);
  return (a) => {
    if (a <= least) return least;
    if (a >= greatest) return greatest;
    const whole = Math.trunc(a as number) || 0;
    return convert(Number.isSafeInteger(whole) ? whole : BigInt(whole));
  };
}

export const evaluateUnary = (op: UnaryOp, type: ScalarType, a: Scalar): Scalar => unaryFunction(op, type)(a);
export const evaluateBinary = (op: BinaryOp, type: ScalarType, a: Scalar, b: Scalar): Scalar =>
  binaryFunction(op, type)(a, b);
export const evaluateCast = (to: ScalarType, from: ScalarType, a: Scalar): Scalar => castFunction(to, from)(a);

export function evaluateBitcast(to: ScalarType, from: ScalarType, a: Scalar): Scalar {
  if (isUnbounded(to) || isUnbounded(from)) return evaluateCast(to, from, a);
  return scalarOf({ ...scalarBytes(from, a), dtype: to });
}

/** The operation that joins two terms of a reduction, and the result of one with no terms. */
export function reductionOf(reducer: Reducer, type: ScalarType): { op: BinaryOp; empty: Scalar } {
  if (reducer === "sum") return { op: "add", empty: isWide(type) ? 0n : 0 };
  if (reducer === "prod") return { op: "mul", empty: isWide(type) ? 1n : 1 };
  return reducer === "min" ? { op: "min", empty: limitsOf(type)[1] } : { op: "max", empty: limitsOf(type)[0] };
}

export function elementAt({ dtype, data }: TensorValue, position: number): Scalar {
  return isHalf(dtype) ? halfFromBits(dtype, data[position] as number) : data[position]!;
}

/** Floats round and integers wrap. An integer type takes only whole numbers. */
export function tensorOfElements(dtype: DType, shape: readonly number[], elements: ArrayLike<Scalar>): TensorValue {
  const tensor = zeroTensor(dtype, shape);
  const data = tensor.data as Record<number, Scalar>;
  const stored = isWide(dtype) ? BigInt : isHalf(dtype) ? (x: Scalar) => halfToBits(dtype, Number(x)) : Number;
  for (let i = 0; i < elements.length; i++) data[i] = stored(elements[i]!);
  return tensor;
}

/** The first element. */
export const scalarOf = (value: TensorBytes): Scalar => elementAt(fromBytes(value), 0);
export const scalarBytes = (dtype: DType, value: Scalar): TensorBytes => toBytes(tensorOfElements(dtype, [], [value]));

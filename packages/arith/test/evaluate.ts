import type { Expr } from "@residua/ir-core";

export type Point = ReadonlyMap<string, bigint>;

const floored = (a: bigint, b: bigint) => a / b - (a % b !== 0n && a < 0n !== b < 0n ? 1n : 0n);
const orZero = (f: (a: bigint, b: bigint) => bigint) => (a: bigint, b: bigint) => (b === 0n ? 0n : f(a, b));

const MEANINGS: Record<string, (a: bigint, b: bigint) => bigint | boolean> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: orZero((a, b) => a / b),
  mod: orZero((a, b) => a % b),
  floorDiv: orZero(floored),
  floorMod: orZero((a, b) => a - b * floored(a, b)),
  min: (a, b) => (a - b < 0n ? a : b),
  max: (a, b) => (a - b < 0n ? b : a),
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  neg: (a) => -a,
  not: (a) => 1n - a,
};

/** The value of an index or a condition, from the definitions alone. A truth value is 0 or 1. */
export function valueAt(e: Expr, point: Point): bigint {
  if (e.kind === "literal") return BigInt(e.value);
  if (e.kind === "variable" || e.kind === "size") return point.get(e.name)!;
  if (e.kind === "select") return valueAt(valueAt(e.condition, point) ? e.ifTrue : e.ifFalse, point);
  if (e.kind === "unary") return BigInt(MEANINGS[e.op]!(valueAt(e.a, point), 0n));
  if (e.kind === "binary") return BigInt(MEANINGS[e.op]!(valueAt(e.a, point), valueAt(e.b, point)));
  throw new Error(`cannot evaluate ${e.kind}`);
}

export const holdAt = (conditions: readonly Expr[], point: Point): boolean =>
  conditions.every((condition) => valueAt(condition, point) === 1n);

/** Every point with each of `names` from `-reach` to `reach`. */
export function grid(names: readonly string[], reach: number): Point[] {
  let points: Point[] = [new Map()];
  const values = Array.from({ length: 2 * reach + 1 }, (_, i) => BigInt(i - reach));
  for (const name of names) points = points.flatMap((point) => values.map((value) => new Map(point).set(name, value)));
  return points;
}

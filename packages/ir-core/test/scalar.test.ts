import { expect, test } from "vitest";
import {
  add,
  type BinaryOp,
  ExprMap,
  evaluateBinary,
  evaluateCast,
  evaluateUnary,
  exprEquals,
  halfFromBits,
  halfToBits,
  int,
  literal,
  mul,
  printExpr,
  type Scalar,
  type ScalarType,
  size,
  substitute,
  variable,
} from "../src/index.js";

const LEAST = -(2 ** 31);

test.each<[BinaryOp, ScalarType, Scalar, Scalar, Scalar]>([
  ["mul", "int32", 2 ** 31 - 1, 2 ** 31 - 1, 1],
  ["add", "uint8", 200, 100, 44],
  ["sub", "uint64", 0n, 1n, 2n ** 64n - 1n],
  ["div", "int32", LEAST, -1, LEAST],
  ["div", "int32", 7, 0, 0],
  ["div", "int8", -7, 2, -3],
  ["floorDiv", "int8", -7, 2, -4],
  ["mod", "int64", -7n, 2n, -1n],
  ["floorMod", "int64", -7n, 2n, 1n],
  ["shl", "int32", 1, 32, 0],
  ["shr", "int16", -5, 40, -1],
  ["add", "float32", 2 ** 24, 1, 2 ** 24],
  ["add", "float16", 2048, 1, 2048],
  ["max", "float32", 1, Number.NaN, Number.NaN],
  ["min", "float64", Number.NaN, 1, Number.NaN],
  ["mul", "index", 2 ** 40, 2 ** 40, 2n ** 80n],
])("%s of %s takes %s and %s to %s", (op, type, a, b, result) => {
  expect(evaluateBinary(op, type, a, b)).toBe(result);
});

test("casts saturate from floats and wrap from integers, and halves round to even", () => {
  expect([3e9, -3e9, Number.NaN, -1.9].map((x) => evaluateCast("int32", "float32", x))).toEqual([
    -LEAST - 1,
    LEAST,
    0,
    -1,
  ]);
  expect(evaluateCast("int8", "int32", 200)).toBe(-56);
  expect([0.5, 1.5, 2.5, -2.5].map((x) => evaluateUnary("nearest", "float32", x))).toEqual([0, 2, 2, -2]);
});

test.each(["float16", "bfloat16"] as const)("every %s that is a number keeps its bits", (type) => {
  const patterns = Array.from({ length: 2 ** 16 }, (_, bits) => bits);
  const numbers = patterns.filter((bits) => !Number.isNaN(halfFromBits(type, bits)));
  expect(numbers.filter((bits) => halfToBits(type, halfFromBits(type, bits)) !== bits)).toEqual([]);
  expect(halfFromBits(type, 0xc000)).toBe(-2);
});

test("constants that JavaScript takes for one stay apart, and a NaN equals itself", () => {
  const make = () => [0, -0, Number.NaN, 1].flatMap((x) => [literal("float32", x), literal("float64", x)]);
  const positions = new ExprMap<number>();
  for (const [i, e] of make().entries()) positions.set(e, i);
  expect(make().map((e) => positions.get(e))).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  expect(exprEquals(int(-0), int(0))).toBe(true);
});

test("sizes are equal by name, and variables only to themselves, whatever their hashes", () => {
  const [i, other] = [variable("i"), variable("i")];
  const row = (counter: typeof i) => add(mul(counter, size("n")), 300);
  expect(exprEquals(row(i), row(i))).toBe(true);
  expect(row(i).hash).toBe(row(other).hash);
  expect(exprEquals(row(i), row(other))).toBe(false);
});

test("a substitution that changes nothing gives the same node", () => {
  const i = variable("i");
  const e = mul(add(i, 1), size("n"));
  expect(substitute(e, new Map([[variable("i"), int(2)]]))).toBe(e);
  expect(printExpr(substitute(e, new Map([[i, size("m")]])))).toBe("(m + 1) * n");
});

import {
  type BinaryOp,
  binary,
  checkLoopProgram,
  type Expr,
  evaluateBinary,
  evaluateUnary,
  LoopInterpreter,
  type LoopProgram,
  literal,
  type MathOp,
  orRefuse,
  splat,
  type Target,
  unary,
  variable,
} from "@residua/ir-core";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Format } from "../src/math/floats.js";
import { expandMath } from "../src/math/index.js";

const TARGET: Target = { vectorBytes: 16, registers: 16, fma: false, jit: true, l1Bytes: 1, l2Bytes: 1, threads: 1 };
const LIMITS = { float32: { fraction: 23, least: -126 }, float64: { fraction: 52, least: -1022 } };

/** The greatest error allowed, in units in the last place. */
const ULPS: Record<MathOp, number> = {
  exp: 3,
  expm1: 3,
  log: 2,
  log1p: 2,
  sin: 3,
  cos: 3,
  tan: 5,
  asin: 3,
  acos: 3,
  atan: 3,
  tanh: 4,
  sigmoid: 4,
  erf: 7,
};

/** Runs `build(x, y)` on every pair of `xs` and `ys`, a vector at a time. */
function run(
  format: Format | "float16",
  lanes: number,
  build: (x: Expr, y: Expr) => Expr,
  xs: number[],
  ys = xs,
): number[] {
  const params = [variable("x", format, lanes), variable("y", format, lanes)];
  const body = [{ kind: "return", values: [build(params[0]!, params[1]!)] }] as const;
  const functions = expandMath([{ name: "f", params, results: [{ type: format, lanes }], body }], TARGET);
  const program: LoopProgram = { functions, exports: [], threads: 1, constantBytes: 0, workspaceBytes: 0 };
  const interpreter = new LoopInterpreter(orRefuse(checkLoopProgram(program)));
  const results: number[] = [];
  for (let at = 0; at < xs.length; at += lanes) {
    const args = [xs, ys].map((values) => Array.from({ length: lanes }, (_, lane) => values[at + lane] ?? 1));
    results.push(...interpreter.call("f", args)![0]!.map(Number));
  }
  return results.slice(0, xs.length);
}

function ulpsBetween(format: Format, actual: number, expected: number): number {
  if (Object.is(actual, expected)) return 0;
  if (actual === expected || !Number.isFinite(actual) || !Number.isFinite(expected)) return Infinity;
  const { fraction, least } = LIMITS[format];
  return Math.abs(actual - expected) / 2 ** (Math.max(Math.floor(Math.log2(Math.abs(expected))), least) - fraction);
}

describe.each(["float32", "float64"] as const)("%s", (format) => {
  const round = format === "float32" ? Math.fround : (x: number) => x;
  const { fraction, least } = LIMITS[format];
  const largest = (2 - 2 ** -fraction) * 2 ** (1 - least);
  const special = [0, 0.5, 1, 2, 3, 2 ** (least - fraction), 2 ** least, largest, Infinity, Number.NaN].flatMap((x) => [
    x,
    -x,
  ]);
  const uniform = (seed: number, count: number, reach: number) =>
    fc.sample(fc.noBias(fc.integer()), { seed, numRuns: count }).map((n) => round((n / 2 ** 31) * reach));
  const anyFloats = (seed: number, count: number) =>
    fc.sample(fc.noBias(format === "float32" ? fc.float() : fc.double()), { seed, numRuns: count });
  const edges = [
    88.7,
    88.8,
    103,
    104.5,
    132,
    175.5,
    176.5,
    753,
    1418,

    709.7,
    709.8,
    744,
    746,
    Math.PI,
    252.89820861816406,
    6381956970095103 * 2 ** 797,
  ];
  const samples = [
    ...special,
    ...edges.flatMap((x) => [round(x), round(-x)]),
    ...[1, 6, 110, 50_000].flatMap((reach, seed) => uniform(seed, 40, reach)),
    ...anyFloats(5, 80),
  ];
  const lanes = format === "float32" ? 4 : 2;

  test.each(Object.keys(ULPS) as MathOp[])("%s is within a few ulp, and the same in every lane", (op) => {
    const results = run(format, lanes, (x) => unary(op, x), samples);
    const isOff = (x: number, i: number) =>
      ulpsBetween(format, results[i]!, Number(evaluateUnary(op, format, x))) > ULPS[op];
    expect(samples.filter(isOff)).toEqual([]);
    expect(run(format, 1, (x) => unary(op, x), special)).toEqual(results.slice(0, special.length));
  });

  const pairs = [
    ...special.flatMap((x) => special.map((y) => [x, y])),
    ...uniform(1, 80, 30).map((x, i, all) => [x, all.at(i - 1)!]),
    ...uniform(2, 40, 30_000).map((x, i) => [x, round(0.1 * (i + 1))]),
    ...uniform(3, 40, 0.01).map((x, i) => [round(1 + x), 200 * i]),
    ...anyFloats(4, 10).map((x, i, all) => [x, all.at(i - 1)!]),
  ] as [number, number][];
  const wrongPairs = (op: BinaryOp, ulps: number, given: [number, number][]) => {
    const results = run(
      format,
      lanes,
      (x, y) => binary(op, x, y),
      given.map(([x]) => x),
      given.map(([, y]) => y),
    );
    return given.filter(
      ([x, y], i) => ulpsBetween(format, results[i]!, Number(evaluateBinary(op, format, x, y))) > ulps,
    );
  };

  test.each(["mod", "floorMod", "floorDiv"] as const)("%s is exact", (op) => {
    expect(wrongPairs(op, 0, pairs)).toEqual([]);
  });

  test("pow is within two ulp", () => {
    expect(wrongPairs("pow", 2, pairs)).toEqual([]);
  });

  test("whole powers that the format holds are exact", () => {
    const whole = [2n, 3n, -3n, 5n, 7n, 10n, 11n, 63n].flatMap((base) =>
      Array.from({ length: 34 }, (_, power) => [base, BigInt(power)] as const),
    );
    const held = whole.filter(([base, power]) => Math.abs(Number(base ** power)) < 2 ** (fraction + 1));
    const [bases, powers] = [held.map(([base]) => Number(base)), held.map(([, power]) => Number(power))];
    expect(run(format, lanes, (x, y) => binary("pow", x, y), bases, powers)).toEqual(
      held.map(([base, power]) => Number(base ** power)),
    );
  });

  test.each([-2, -1, -0.5, 0, 0.5, 1, 2, 3, 4])("a constant power of %d agrees with the general one", (power) => {
    const results = run(format, lanes, (x) => binary("pow", x, splat(literal(format, power), lanes)), samples);
    const isOff = (x: number, i: number) =>
      ulpsBetween(format, results[i]!, Number(evaluateBinary("pow", format, x, power))) > 3;
    expect(samples.filter(isOff)).toEqual([]);
  });

  test.each(["tanh", "erf", "sigmoid"] as const)("%s saturates exactly", (op) => {
    const ends = run(format, lanes, (x) => unary(op, x), [-1000, 40, 1000]);
    expect(ends).toEqual([op === "sigmoid" ? 0 : -1, 1, 1]);
  });
});

test("16-bit floats compute through float32", () => {
  expect(run("float16", 1, (x) => unary("exp", x), [0, 1, 12])).toEqual([1, 2.71875, Infinity]);
});

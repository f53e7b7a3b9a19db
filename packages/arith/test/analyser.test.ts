import {
  add,
  binary,
  cast,
  type Expr,
  int,
  le,
  literal,
  lt,
  nodeCount,
  not,
  orRefuse,
  printExpr,
  sub,
  variable,
} from "@residua/ir-core";
import { describe, expect, test, vi } from "vitest";
import { Analyser, isPoint, parseExpr } from "../src/index.js";

function given(facts: string) {
  const symbols = new Map();
  const parse = (text: string) => orRefuse(parseExpr(text, symbols));
  const analyser = new Analyser();
  analyser.assume(parse(facts));
  return { analyser, parse };
}

test.each([
  ["floordiv(o * 16 + i, 16)", "0 <= i && i < 16", "o"],
  ["floordiv(x, 48) * 48 + floordiv(floormod(x, 48), 16) * 16 + floormod(x, 16)", "true", "x"],
  ["floordiv(floordiv((a * m + b) * n + c, n), m)", "0 <= c && c < n && 0 <= b && b < m", "a"],
  ["min(o * 8 + i, 63)", "0 <= o && o < 8 && 0 <= i && i < 8", "o * 8 + i"],
  ["truncdiv(x * 4 + y, 2)", "true", "truncdiv(x * 4 + y, 2)"],
  ["truncdiv(x * 4 + y, 2)", "0 <= x && 0 <= y", "x * 2 + floordiv(y, 2)"],
  ["truncmod(truncmod(x, 12), 4)", "true", "truncmod(x, 4)"],
  ["truncmod(truncmod(x, 6), 4)", "true", "truncmod(truncmod(x, 6), 4)"],
  ["floormod(x * (x + 1) * (x + 2), 6)", "true", "0"],
  ["floordiv(x * 36893488147419103232 + 1, 18446744073709551616)", "true", "x * 2"],
])("%s, given %s, simplifies to %s", (text, facts, expected) => {
  const { analyser, parse } = given(facts);
  expect(printExpr(analyser.simplify(parse(text)))).toBe(expected);
});

test.each([
  ["min(n - o * 4, 4) + o * 4", "min(o * 4 + 4, n)"],
  ["max(x, 0) - max(-x, 0)", "x"],
  ["floordiv(x, 3) + floordiv(x + 1, 3) + floordiv(x + 2, 3)", "x"],
  ["select(u < v, u, v) + select(u < v, v, u)", "u + v"],
  ["floordiv(x, 6) == 2 && floormod(x, 6) == 1", "x == 13"],
  ["u * 6 - truncdiv(u, 7) * 42", "truncmod(u, 7) * 6"],
])("%s is minimised to the size of %s", (text, expected) => {
  const { analyser, parse } = given("true");
  expect(nodeCount(analyser.minimise(parse(text)))).toBe(nodeCount(parse(expected)));
});

test.each([
  ["o * s + i < n", "0 <= o && o < floordiv(n, s) && 0 <= i && i < s", true],
  ["o * s + i < n", "0 <= o && o <= floordiv(n, s) && 0 <= i && i < s", false],
  ["(a * m + b) * n + c < l * m * n", "0 <= c && c < n && 0 <= b && b < m && 0 <= a && a < l", true],
  ["floordiv(h + p - r, s) * s + r - p == h", "0 < s && floormod(h + p - r, s) == 0", true],
  ["floordiv(x, n) <= floordiv(y, n)", "x <= y && 0 < n", true],
  ["floordiv(x, n) <= floordiv(y, n)", "x <= y", false],
  ["floordiv(x, m) <= floordiv(x, n)", "0 <= x && 0 < n && n <= m", true],
  ["floordiv(x, m) <= floordiv(x, n)", "0 < n && n <= m", false],
  ["floordiv(min(x, y), n) == min(floordiv(x, n), floordiv(y, n))", "0 < n", true],
  ["floordiv(min(x, y), n) == min(floordiv(x, n), floordiv(y, n))", "n != 0", false],
  ["select(x < y, u, v) * z == select(x < y, u * z, v * z)", "true", true],
  ["x * 11 + y * 13 > 45 || x * 7 - y * 9 > 4", "27 <= x * 11 + y * 13 && -10 <= x * 7 - y * 9", true],
])("%s, given %s, is proved: %s", (text, facts, expected) => {
  const { analyser, parse } = given(facts);
  expect(analyser.prove(parse(text))).toBe(expected);
});

test.each([
  ["floordiv(x, y)", "-9 <= x && x <= 4 && -4 <= y && y <= 12", -9, 9],
  ["x * -3", "1 <= x && x <= 5", -15, -3],
  ["x * x", "9007199254740993 <= x && x <= 9007199254740993", (2n ** 53n + 1n) ** 2n, (2n ** 53n + 1n) ** 2n],
])("%s, given %s, lies from %s to %s", (text, facts, min, max) => {
  const { analyser, parse } = given(facts);
  expect(analyser.bounds(parse(text))).toEqual({ min, max });
});

test("tight bounds see how terms depend on one another", () => {
  const { analyser, parse } = given("0 <= x && x <= 100");
  expect(analyser.tightBounds(parse("x - floordiv(x, 4) * 3"))).toEqual({ min: 0, max: 27 });
});

describe("what is no index", () => {
  const [x, f, i] = [variable("x", "int32"), variable("f", "float32"), variable("i")];

  test("sized integers may wrap", () => {
    const analyser = new Analyser();
    analyser.bindRange(i, 0, 300);
    expect(analyser.prove(lt(x, add(x, 1)))).toBe(false);
    expect(analyser.bounds(cast("int8", i))).toEqual({ min: -128, max: 127 });
  });

  test("floats are left alone", () => {
    const analyser = new Analyser();
    const kept: Expr[] = [sub(f, f), binary("mul", f, literal("float32", 0)), binary("eq", f, f), not(lt(f, 1))];
    expect(kept.map((e) => printExpr(analyser.minimise(e)))).toEqual(kept.map((e) => printExpr(e)));
    expect(analyser.prove(binary("or", lt(f, 1), le(1, f)))).toBe(false);
  });
});

test("an answer ends with the facts that it used", () => {
  const { analyser, parse } = given("true");
  const e = parse("floordiv(i, 8)");
  analyser.scoped(() => {
    analyser.assume(parse("0 <= i && i < 8"));
    expect(analyser.simplify(e)).toBe(int(0));
  });
  expect(analyser.simplify(e)).toBe(e);
});

test("a point stays one, though its ends are equal and not identical", () => {
  const { analyser, parse } = given("true");
  const { min, max } = analyser.simplifyInterval({ min: parse("x * 2 + x"), max: parse("x * 2 + x") });
  expect(isPoint({ min, max })).toBe(true);
  expect(min).toBe(max);
});

test("a query reads as many facts under 10,000 as under 100, though each variable bounds the next", () => {
  const lookUps = (count: number) => {
    const analyser = new Analyser();
    const chain = Array.from({ length: count }, (_, at) => variable(`v${at}`));
    for (let at = 1; at < count; at++) analyser.bindRange(chain[at]!, 0, chain[at - 1]!);
    const about = vi.spyOn(analyser.facts, "about");
    expect(analyser.bounds(int(4))).toEqual({ min: 4, max: 4 });
    expect(analyser.prove(lt(chain.at(-1)!, chain.at(-12)!))).toBe(true);
    return about.mock.calls.length;
  };
  expect(lookUps(10_000)).toBe(lookUps(100));
});

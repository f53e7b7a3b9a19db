import {
  add,
  cast,
  type Expr,
  forEachStatement,
  int,
  literal,
  load,
  mul,
  operandsOf,
  printExpr,
  sub,
} from "@residua/ir-core";
import { expect, test } from "vitest";
import { eliminateCommonSubexpressions, type NormalForm } from "../src/index.js";
import { expectSameResults, kernel, type Params } from "./run.js";

/** The normal forms under which the second of two expressions reuses the first. */
function formsThatShare(write: (params: Params) => readonly [Expr, Expr]): NormalForm[] {
  const before = kernel((b, params) => {
    const [first, second] = write(params).map((e) => b.let("v", e));
    b.store(params.out, 0, cast("float32", sub(first!, mul(second!, 2))));
  });
  return (["syntactic", "associative", "simplified"] as const).filter((form) => {
    const after = eliminateCommonSubexpressions(before, form);
    expectSameResults(before, after);
    const definitions: string[] = [];
    forEachStatement(after.body, (s) => definitions.push(printExpr(operandsOf(s)[0]!)));
    return definitions.includes("v");
  });
}

const triple = (type: "int32" | "float32", buffer: Expr) =>
  [0, 1, 2].map((i) => load(type, buffer, int(i))) as [Expr, Expr, Expr];

test("each normal form shares what the one before does, and more", () => {
  expect(formsThatShare(({ n, m }) => [add(n, m), add(n, m)])).toEqual(["syntactic", "associative", "simplified"]);
  expect(formsThatShare(({ n, m }) => [add(add(n, m), 2), add(add(2, m), n)])).toEqual(["associative", "simplified"]);
  expect(formsThatShare(({ n }) => [mul(add(n, 1), 2), add(add(n, n), 2)])).toEqual(["simplified"]);
  expect(formsThatShare(({ n, m }) => [sub(n, m), sub(m, n)])).toEqual([]);
});

test("wrapping integers are regrouped, and floats are only swapped", () => {
  const regrouped = ([a, b, c]: readonly [Expr, Expr, Expr]) => [add(add(a, b), c), add(a, add(b, c))] as const;
  const swapped = ([a, b]: readonly [Expr, Expr, Expr]) => [mul(a, b), mul(b, a)] as const;
  expect(formsThatShare(({ ints }) => regrouped(triple("int32", ints)))).toContain("associative");
  expect(formsThatShare(({ x }) => regrouped(triple("float32", x)))).toEqual([]);
  expect(formsThatShare(({ x }) => swapped(triple("float32", x)))).toContain("associative");
});

test("a load is not reused past a store that may alias it, nor a variable past its assignment", () => {
  const before = kernel((b, { x, out, n, m }) => {
    const at = b.mutable("at", n);
    b.store(x, m, add(load("float32", x, n), 1));
    b.store(out, add(at, 1), add(load("float32", x, n), 1));
    b.assign(at, m);
    b.store(out, add(at, 1), load("float32", x, n));
  });
  expect(eliminateCommonSubexpressions(before)).toBe(before);
});

test("zero and negative zero are different values", () => {
  const scaled = (x: Expr, zero: number) => mul(load("float32", x, int(1)), literal("float32", zero));
  expect(formsThatShare(({ x }) => [scaled(x, 0), scaled(x, -0)])).toEqual([]);
});

import { Analyser } from "@residua/arith";
import * as ir from "@residua/ir-core";
import { add, at, cast, compute, div, type Expr, eq, guarded, lt, mul, or, select, unary } from "@residua/ir-core";
import { describe, expect, test } from "vitest";
import { canFactorZero, isSum, liftNonzeroCondition } from "../src/index.js";
import { expectSameElements } from "./tensors.js";

const [a, b] = [ir.placeholder("a", "float64", [6]), ir.placeholder("b", "float64", [6])];
const zero = ir.literal("float64", 0);
const where = (condition: Expr, value: Expr) => select(condition, value, 0);

describe("the condition outside which an expression is zero", () => {
  const LIFTED: Record<string, readonly [(i: Expr, j: Expr) => Expr, condition: string | undefined]> = {
    "a product": [(i, j) => mul(where(eq(i, j), at(a, i)), where(lt(i, 3), at(b, j))), "i0 == i1 && i0 < 3"],
    "a factor that is a truth value": [(i, j) => mul(cast("float64", eq(i, j)), at(a, i)), "i0 == i1"],
    "a quotient": [(i, j) => div(where(eq(i, j), at(a, i)), at(b, j)), "i0 == i1"],
    "a sum": [(i, j) => add(where(eq(i, j), at(a, i)), where(lt(i, 2), at(b, j))), "i0 == i1 || i0 < 2"],
    "a sum whose terms share a condition": [
      (i, j) => add(where(eq(i, j), where(lt(i, 2), at(a, i))), where(lt(3, j), where(eq(i, j), at(b, j)))),
      "i0 == i1 && (i0 < 2 || 3 < i1)",
    ],
    "a disjunction": [(i, j) => mul(where(or(eq(i, j), eq(i, 0)), at(a, i)), at(b, j)), "i0 == i1 || i0 == 0"],
    "a select with zero first": [(i, j) => mul(select(lt(i, j), 0, at(a, i)), at(b, j)), "!(i0 < i1)"],
    "a select on data": [(i, j) => select(lt(at(b, j), 0), where(eq(i, j), at(a, i)), zero), "i0 == i1"],
    "a lazy conditional that guards a read": [
      (i, j) => mul(guarded(lt(add(i, j), 6), at(a, add(i, j)), 0), at(b, j)),
      "i0 + i1 < 6",
    ],
    "a function that keeps zero": [(i, j) => unary("tanh", where(eq(i, j), at(a, i))), "i0 == i1"],
    "a function that does not": [(i, j) => unary("exp", where(eq(i, j), at(a, i))), undefined],
    "a sum with a term that is always there": [(i, j) => add(where(eq(i, j), at(a, i)), at(b, j)), undefined],
    "a divisor": [(i, j) => div(at(b, j), add(where(eq(i, j), at(a, i)), 2)), undefined],
  };

  test.each(Object.entries(LIFTED))("of %s", (_, [element, condition]) => {
    const tensor = compute([6, 6], element);
    const lifted = liftNonzeroCondition(tensor.body);
    expect(lifted.kind === "select" ? ir.printExpr(lifted.condition) : undefined).toBe(condition);
    expectSameElements(ir.computeOver("lifted", tensor.axes, tensor.shape, lifted), tensor);
  });
});

describe("reducers", () => {
  const n = ir.variable("n");
  const over = (reducer: ir.Reducer, extent: ir.ExprLike) =>
    ir.reduceOver(reducer, [extent], (r) => at(a, r)) as ir.Reduce;
  const knowing = (start: number, end: number) => {
    const analyser = new Analyser();
    analyser.bindRange(n, start, end);
    return analyser;
  };

  test("a sum is one, and so is any reduction that the ranges leave one term", () => {
    expect(isSum(over("sum", n))).toBe(true);
    expect(isSum(over("max", n), knowing(1, 2))).toBe(true);
    expect(isSum(over("max", n), knowing(1, 3))).toBe(false);
    expect(isSum(over("prod", 6))).toBe(false);
  });

  test("zero factors out of any reduction but one that may be empty", () => {
    expect(canFactorZero(over("sum", n))).toBe(true);
    expect(canFactorZero(over("prod", 6))).toBe(true);
    expect(canFactorZero(over("min", n), knowing(1, 6))).toBe(true);
    expect(canFactorZero(over("min", n), knowing(0, 6))).toBe(false);
  });
});

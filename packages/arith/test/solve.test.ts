import { add, type Expr, eq, FALSE, int, le, lt, mul, printExpr, variable } from "@residua/ir-core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Analyser, solveEquations, solveInequalities } from "../src/index.js";
import { grid, holdAt, valueAt } from "./evaluate.js";

const [x, y, z, p] = [variable("x"), variable("y"), variable("z"), variable("p")];
const unknowns = [x, y, z];
const points = grid(["x", "y", "z", "p"], 3);

const linear = fc
  .array(fc.integer({ min: -6, max: 6 }), { minLength: 5, maxLength: 5 })
  .map((factors) => [x, y, z, p].reduce<Expr>((sum, v, i) => add(sum, mul(v, factors[i]!)), int(factors[4]!)));

test("parameters and the solutions of random equations correspond one to one", () => {
  const property = fc.property(fc.array(linear, { minLength: 1, maxLength: 3 }), (sides) => {
    const equations = sides.map((side) => eq(side, 0));
    const { parameters, values, conditions, unsolved } = solveEquations(new Analyser(), unknowns, equations);
    expect(unsolved).toEqual([]);
    const solutionAt = (chosen: readonly bigint[], outer: bigint) => {
      const at = new Map(parameters.map(({ variable }, i) => [variable.name, chosen[i]!])).set("p", outer);
      return new Map(unknowns.map((unknown) => [unknown.name, valueAt(values.get(unknown)!, at)])).set("p", outer);
    };
    for (const point of points.filter((point) => holdAt(equations, point))) {
      expect(holdAt(conditions, point)).toBe(true);
      expect(
        solutionAt(
          parameters.map(({ value }) => valueAt(value, point)),
          point.get("p")!,
        ),
      ).toEqual(point);
    }
    for (const point of grid(["p"], 6).filter((point) => holdAt(conditions, point))) {
      const chosen = [5n, -2n, 3n].slice(0, parameters.length);
      const solution = solutionAt(chosen, point.get("p")!);
      expect(holdAt(equations, solution)).toBe(true);
      expect(parameters.map(({ value }) => valueAt(value, solution))).toEqual(chosen);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("the unknown with most values is the one eliminated", () => {
  const analyser = new Analyser();
  analyser.bindRange(x, 0, 3);
  analyser.bindRange(y, 0, 100);
  const { parameters, values } = solveEquations(analyser, [x, y], [eq(add(x, y), p)]);
  expect(parameters.map((parameter) => parameter.variable)).toEqual([x]);
  expect(printExpr(values.get(y)!)).toBe("p - x");
});

test("an equation with no integer solution is found out, and a nonlinear one is handed back", () => {
  expect(solveEquations(new Analyser(), [x, y], [eq(add(mul(x, 4), mul(y, 6)), 1)]).conditions).toEqual([FALSE]);
  const { unsolved } = solveEquations(new Analyser(), [x, y], [eq(mul(x, y), 6), eq(x, y)]);
  expect(unsolved.map((condition) => printExpr(condition))).toEqual(["x * x == 6"]);
});

test("limits describe just the points that satisfy random inequalities", () => {
  const property = fc.property(fc.array(linear, { minLength: 1, maxLength: 6 }), (sides) => {
    const given = sides.map((side) => le(0, side));
    const { limits, conditions, unsolved } = solveInequalities(new Analyser(), unknowns, given);
    const described = limits.flatMap(({ variable, lower, upper }) => [
      ...lower.map((limit) => le(limit, variable)),
      ...upper.map((limit) => le(variable, limit)),
    ]);
    described.push(...conditions, ...unsolved);
    expect(points.filter((point) => holdAt(described, point) !== holdAt(given, point))).toEqual([]);
  });
  fc.assert(property, { seed: 2, numRuns: 100 });
});

test("the outputs of a strided window that touch one input", () => {
  const touches = [le(0, x), lt(x, 10), le(0, y), lt(y, 3), eq(add(mul(x, 2), y), p)];
  const [outer] = solveInequalities(new Analyser(), [x, y], touches).limits;
  expect(outer!.lower.map((limit) => printExpr(limit))).toEqual(["0", "floordiv(p - 1, 2)"]);
  expect(outer!.upper.map((limit) => printExpr(limit))).toEqual(["9", "floordiv(p, 2)"]);
});

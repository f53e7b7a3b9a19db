import * as ir from "@residua/ir-core";
import { add, allOf, at, compute, type Expr, eq, floorDiv, floorMod, le, lt, mul, sub } from "@residua/ir-core";
import { evaluateTensors } from "@residua/ops";
import { describe, expect, test } from "vitest";
import { type Domain, eliminateZeros, estimateCost, simplifyDomain, simplifyReduction } from "../src/index.js";
import { randomNumbers } from "./programs.js";
import { expectSameElements } from "./tensors.js";

function domainOf(extents: readonly number[], conditions: (...axes: Expr[]) => Expr[]): Domain {
  const axes = ir.freshAxes(extents);
  return { axes, conditions: conditions(...axes.map(({ variable }) => variable)) };
}

const extentsOf = ({ axes }: Domain) => axes.map(({ extent }) => ir.constantOf(extent));

/** The values of `coordinates` at each point of `domain`, found by visiting its whole box. */
function pointsOf({ axes, conditions }: Domain, coordinates: readonly Expr[]): string[] {
  const [variables, shape] = [axes.map(({ variable }) => variable), axes.map(({ extent }) => extent)];
  const tables = [allOf(conditions), ...coordinates].map((e) =>
    ir.computeOver("t", variables, shape, ir.cast("int32", e)),
  );
  const [holds, ...values] = evaluateTensors(tables, new Map()).map(({ data }) => [...(data as Int32Array)]);
  return holds!.flatMap((bit, i) => (bit ? [values.map((column) => column[i]).join()] : [])).sort();
}

/** Simplifies `domain`, and checks that the two maps pair its points one to one with the new ones. */
function simplified(domain: Domain): Domain {
  const result = simplifyDomain(domain);
  const [before, after] = [domain, result].map(({ axes }) => axes.map(({ variable }) => variable));
  expect(pointsOf(result, [...before!.map((old) => result.values.get(old)!), ...after!])).toEqual(
    pointsOf(domain, [...before!, ...after!.map((axis) => result.origins.get(axis)!)]),
  );
  return result;
}

/** Equations, inequalities and divisions over `axes`, which all hold at some point if `axes` start at 0. */
function randomConditions(axes: readonly Expr[], random: () => number): Expr[] {
  const pick = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
  const affine = () =>
    axes.reduce<Expr>((sum, axis) => add(sum, mul(axis, pick(0, 1) * pick(-3, 3))), ir.int(pick(-2, 2)));
  const term = () =>
    [affine, affine, () => floorDiv(affine(), pick(2, 4)), () => floorMod(affine(), pick(2, 4))][pick(0, 3)]!();
  return Array.from({ length: pick(1, 3) }, () => [eq, le, lt][pick(0, 2)]!(term(), term()));
}

describe("a domain", () => {
  test("loses an axis for each equation, and keeps the others in order", () => {
    const result = simplified(domainOf([3, 20, 4, 5], (_i, j, k, l) => [eq(j, add(mul(k, 5), l))]));
    expect(extentsOf(result)).toEqual([3, 4, 5]);
    expect(result.conditions).toEqual([]);
  });

  test("loses its divisions", () => {
    const result = simplified(domainOf([24], (i) => [eq(floorMod(i, 4), 1)]));
    expect(extentsOf(result)).toEqual([6]);
    expect(result.conditions).toEqual([]);
    expect(extentsOf(simplified(domainOf([24], (i) => [eq(floorDiv(i, 4), 2)])))).toEqual([4]);
  });

  test("shrinks to bounds that follow only from several inequalities together", () => {
    const result = simplified(domainOf([100, 100], (i, j) => [le(add(i, 90), j), le(sub(j, i), 92), le(5, i)]));
    expect(extentsOf(result)).toEqual([5, 5]);
  });

  test("is empty where an equation has no whole solution", () => {
    expect(simplified(domainOf([9, 9], (i, j) => [eq(mul(i, 2), add(mul(j, 4), 1))])).conditions).toEqual([ir.FALSE]);
  });

  test("keeps its points under random conditions", () => {
    const random = randomNumbers(1);
    for (let round = 0; round < 200; round++)
      simplified(domainOf([5, 7, 4], (...axes) => randomConditions(axes, random)));
  });
});

describe("a reduction", () => {
  const a = ir.placeholder("a", "float64", [12]);
  const simplifiedOver = (tensor: ir.Compute) =>
    ir.computeOver("t", tensor.axes, tensor.shape, simplifyReduction(tensor.body as ir.Reduce));

  test("visits only the terms that are not zero", () => {
    const tensor = compute([4], (i) =>
      ir.reduceOver("sum", [12], (r) => ir.select(eq(floorDiv(r, 3), i), at(a, r), 0)),
    );
    const result = simplifiedOver(tensor);
    expectSameElements(result, tensor);
    expect(estimateCost([result]).iterations).toBe(12);
  });

  test("keeps its zero terms if it is no sum, as one of them may be the result", () => {
    const term = (i: Expr, r: Expr) => ir.select(ir.and(lt(i, 2), eq(r, i)), sub(at(a, r), 1), 0);
    const tensor = compute([4], (i) => ir.reduceOver("max", [12], (r) => term(i, r)));
    const result = simplifiedOver(tensor);
    expectSameElements(result, tensor);
    expect(result.body).toMatchObject({ kind: "select", ifTrue: { reducer: "max" } });
  });

  test("keeps the range of a quotient that an inequality leaves one value", () => {
    const term = (j: Expr, i: Expr) => ir.guarded(ir.and(eq(floorMod(add(i, 3), 2), 0), le(add(j, 2), i)), at(a, i), 0);
    const tensor = compute([5], (j) => ir.reduceOver("sum", [4], (i) => term(j, i)));
    expectSameElements(simplifiedOver(tensor), tensor);
  });

  test("keeps its value when zeros are eliminated under random conditions", () => {
    const random = randomNumbers(2);
    const [x, w] = [ir.placeholder("x", "float64", [6, 3]), ir.placeholder("w", "float64", [4, 3])];
    for (let round = 0; round < 200; round++) {
      const tensor = compute([9, 3], (i, j) =>
        ir.reduceOver("sum", [6, 4, 3], (p, q, r) =>
          ir.select(allOf(randomConditions([i, j, p, q], random)), mul(at(x, p, r), at(w, q, r)), 0),
        ),
      );
      expectSameElements(eliminateZeros(tensor), tensor);
    }
  });
});

// Definitions that no operator has, as a user might write them.
import * as ir from "@residua/ir-core";
import { add, at, compute, type Expr, floorDiv, floorMod, mul, reduceOver, sub } from "@residua/ir-core";
import { expect, test } from "vitest";
import { differentiate, estimateCost } from "../src/index.js";
import { randomNumbers } from "./programs.js";
import { expectSameElements } from "./tensors.js";

/** Windows, strides, divisions and clamps over `axes`, and whatever keeps the read in bounds. */
function randomRead(source: ir.Tensor, axes: readonly Expr[], pick: (low: number, high: number) => number): Expr {
  const anyOf = <A>(...choices: A[]) => choices[pick(0, choices.length - 1)]!;
  const guards: Expr[] = [];
  const indices = source.shape.map((extent) => {
    const window = add(add(mul(anyOf(...axes), anyOf(1, 1, 2, 3, -1)), mul(anyOf(...axes), pick(-1, 3))), pick(-2, 4));
    const index = anyOf(anyOf(...axes), window, window, floorDiv(window, pick(2, 3)), floorMod(window, pick(2, 4)));
    const bounding = pick(0, 7);
    if (bounding === 0) return ir.min(ir.max(index, 0), sub(extent, 1));
    if (bounding === 1) return floorMod(index, extent);
    guards.push(ir.le(0, index), ir.lt(index, extent));
    return index;
  });
  return ir.guarded(ir.allOf(guards), at(source, ...indices), 0);
}

/** The sum over all elements of a product of two tensors. */
const inner = (a: ir.Tensor, b: ir.Tensor) =>
  compute([], () => reduceOver("sum", a.shape, (...index) => mul(at(a, ...index), at(b, ...index))));

/** The last two have a triangular sum, where a range is easily lost. */
const SEEDS = [...Array.from({ length: 120 }, (_, seed) => seed), 604, 848];

test.each(SEEDS)("random definition %i has its gradient", (seed) => {
  const random = randomNumbers(seed * 7919);
  const pick = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
  const extent = (most: number) => (pick(0, 7) === 0 ? add(ir.size("n"), pick(1, 2)) : pick(1, most));
  const x = ir.placeholder("x", "float64", [extent(12), extent(5)]);
  const w = ir.placeholder("w", "float64", [extent(4)]);
  const y = compute([extent(6), extent(4)], (i, j) =>
    reduceOver("sum", [pick(0, 5) === 0 ? add(i, 1) : extent(4), pick(1, 3)], (r, s) => {
      const term = randomRead(x, [i, j, r, s], pick);
      return pick(0, 2) === 0 ? term : mul(term, randomRead(w, [j, r, s], pick));
    }),
  );
  const dy = ir.placeholder("dy", "float64", y.shape);
  const zeros = compute(x.shape, () => ir.literal("float64", 0));
  const [gathered, scattered] = [true, false].map(
    (zeroElimination) => differentiate([{ output: y, adjoint: dy }], [x], { zeroElimination })[0] ?? zeros,
  );
  expect(gathered!.shape).toEqual(x.shape);
  const iterations = (tensor: ir.Tensor) => estimateCost([tensor]).iterations;
  expect(iterations(gathered!)).toBeLessThanOrEqual(14 * iterations(scattered!));
  // Lowering takes only scatters over a box.
  const extents = scattered!.kind === "scatter" ? scattered!.axes.map((axis) => axis.extent) : [];
  expect(extents.some((e) => ir.somePart(e, ({ kind }) => kind === "variable"))).toBe(false);
  for (const sizes of [new Map([["n", 0]]), new Map([["n", 4]])]) {
    expectSameElements(gathered!, scattered!, sizes);
    // As y is linear in x, its gradient is its transpose.
    expectSameElements(inner(gathered!, x), inner(y, dy), sizes);
  }
});

test("a sum whose length comes from data visits no more than its longest row", () => {
  const [x, dy] = [ir.placeholder("x", "float64", [9]), ir.placeholder("dy", "float64", [3])];
  const lengths = ir.constantTensor(ir.toBytes(ir.tensorOfElements("int32", [3], [2, 0, 5])));
  const length = (i: Expr) => ir.cast("index", at(lengths, i));
  const y = compute([3], (i) => reduceOver("sum", [length(i)], (r) => at(x, floorMod(mul(r, length(i)), 9))));
  for (const zeroElimination of [true, false]) {
    const [dx] = differentiate([{ output: y, adjoint: dy }], [x], { zeroElimination });
    expectSameElements(inner(dx!, x), inner(y, dy));
  }
});

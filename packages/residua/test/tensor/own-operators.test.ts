import { expect, test } from "vitest";
import * as r from "../../src/tensor/index.js";
import { evaluate, largestGap, plain } from "./evaluate.js";

const distances = r.operator("distances", [r.f32("m", "k"), r.f32("n", "k")], (a, b) =>
  r.compute([a.shape[0], b.shape[0]], (i, j) => r.sumOver(a.shape[1], (k) => a.at(i, k).sub(b.at(j, k)).square())),
);

test("an operator gets its shape, its kernel and its gradient from its definition", async () => {
  const random = r.random(1);
  const spelledOut = (a: r.Matrix, b: r.Matrix) => a.expandDims(1).sub(b).square().sum(2);
  const [own, expected] = (await evaluate([random.normal([9, 21]), random.normal([13, 21])], (a, b) =>
    [distances, spelledOut].map((f) => r.valueAndGrad(([p, q]: [r.Matrix, r.Matrix]) => f(p, q).sqrt().mean())([a, b])),
  )) as unknown[];
  expect(largestGap(own, expected)).toBeLessThan(1e-5);
});

test("reads past the edge give what atOr says, at every size", async () => {
  const differences = r.operator("differences", [r.f32("n")], (x) =>
    r.compute(x.shape, (i) => x.atOr(100, i.add(1)).sub(x.at(i))),
  );
  const program = await r.compile([r.f32("count")], differences);
  expect(plain(program.run(r.array([1, 4, 9])))).toEqual([3, 5, 91]);
});

test("an index from data must be clamped, and then cannot leave its tensor", async () => {
  const lookUp = (clamps: boolean) =>
    r.operator("look_up", [r.f32(3), r.tensor("int64", "n")], (table, keys) =>
      r.compute(keys.shape, (i) => {
        const key = keys.at(i).cast("index");
        return table.at(clamps ? key.maximum(0).minimum(2) : key);
      }),
    );
  const args = [r.array([10, 20, 30]), r.array([1n, -5n, 2n ** 40n])] as const;
  expect(await evaluate(args, lookUp(true))).toEqual([20, 10, 30]);
  await expect(evaluate(args, lookUp(false))).rejects.toThrow(
    "may be outside axis 0 of the shape (3): use atOr, or clamp it",
  );
});

test("what only the sizes settle is checked by each run", async () => {
  const program = await r.compile([r.f32(1, "a"), r.f32(1, "b")], distances);
  expect(plain(program.run(r.array([[1, 2]]), r.array([[2, 4]])))).toEqual([[5]]);
  expect(() => program.run(r.array([[1, 2]]), r.array([[2]]))).toThrow(
    "distances: expected Tensor[(n, k), float32] for operand 1",
  );
});

test("selects, stages and the other reductions", async () => {
  const shares = r.operator("shares", [r.f32("n")], (x) => {
    const gains = r.compute(x.shape, (i) => x.at(i).gt(0).and(i.ne(0)).select(x.at(i), 1));
    const [n] = x.shape;
    const scale = r.compute([], () =>
      r.productOver(n, (i) => gains.at(i)).div(r.maxOver(n, (i) => x.at(i)).sub(r.minOver(n, (i) => x.at(i)))),
    );
    return r.compute(x.shape, (i) => gains.at(i).mul(scale.at()));
  });
  expect(await evaluate([r.array([5, -3, 4])], shares)).toEqual([0.5, 0.5, 2]);
});

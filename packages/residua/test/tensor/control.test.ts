import { describe, expect, test } from "vitest";
import * as r from "../../src/tensor/index.js";
import { evaluate, plain } from "./evaluate.js";

const Expression = r.data("Expression", {
  Input: {},
  Number: { value: r.f32() },
  Sum: { terms: r.list(r.self) },
  Product: { left: r.self, right: r.self },
});
type Expression = r.Input<typeof Expression>;

const valueAt = (x: r.Scalar, e: r.Traced<typeof Expression>) =>
  e.fold({
    Input: () => x,
    Number: ({ value }) => value,
    Sum: ({ terms }) => terms.fold(0, (total, term) => total.add(term)),
    Product: ({ left, right }) => left.mul(right),
  });

describe.each(["interp", "wasm"] as const)("on %s", (target) => {
  const options = { target, threads: 1 };

  test("cond and while follow the values of each run", async () => {
    const program = await r.compile(
      [r.i32()],
      (start) =>
        r.while(
          { n: start, steps: 0 },
          ({ n }) => n.ne(1),
          ({ n, steps }) => ({
            n: r.cond(
              n.mod(2).eq(0),
              () => n.floorDiv(2),
              () => n.mul(3).add(1),
            ),
            steps: steps.add(1),
          }),
        ).steps,
      options,
    );
    expect([1, 6, 27].map((n) => program.run(n))).toEqual([0, 8, 111]);
  });

  test("a literal in one branch takes the dtype of the other", async () => {
    expect(
      await evaluate(
        [r.array(-3, "float64")],
        (x) =>
          r.cond(
            x.lt(0),
            () => 0.1,
            () => x,
          ),
        options,
      ),
    ).toBe(0.1);
  });

  test("lists go in and come out as arrays of any length", async () => {
    const program = await r.compile(
      [r.list({ price: r.f32(), count: r.f32() })],
      (items) => {
        const [total, running] = r.scan(items, 0, (before, { price, count }) => [before.add(price.mul(count)), before]);
        return { total, running, count: items.count(), prices: items.map(({ price }) => [price]) };
      },
      options,
    );
    expect(program.run([])).toEqual({ total: 0, running: [], count: 0, prices: [] });
    expect(
      program.run([
        { price: 2, count: 3 },
        { price: 1, count: 4 },
      ]),
    ).toEqual({ total: 10, running: [0, 6], count: 2, prices: [[2], [1]] });
  });

  test("each item of a list may have a length of its own, which serves as any other extent", async () => {
    const summary = (v: r.Vector) => [
      v.sum().div(v.shape[0]),
      v.at(-1),
      r.fold(v, 1, (a, b) => a.mul(b)),
      r.arange(v.shape[0]),
    ];
    const program = await r.compile([r.list(r.f32(null))], (vectors) => vectors.map(summary), options);
    expect(plain(program.run([r.array([2, 4]), r.array([5])]))).toEqual([
      [3, 4, 8, [0, 1]],
      [5, 5, 5, [0]],
    ]);
  });

  test("a scan over rows stacks its outputs, and has a gradient", async () => {
    const products = (v: r.Vector) => r.scan(v, 1, (before, item) => [before.mul(item), before.mul(item)])[1];
    const program = await r.compile(
      [r.f32("n")],
      (v) => [products(v), r.grad((u: r.Vector) => products(u).sum())(v)],
      options,
    );
    expect(plain(program.run(r.array([2, 3, 4])))).toEqual([
      [2, 6, 24],
      [16, 10, 6],
    ]);
    expect(plain(program.run(r.array([5])))).toEqual([[5], [1]]);
  });

  test("gradients nest, and an inner one does not capture the outer variable", async () => {
    const cube = (x: r.Scalar) => x.mul(x).mul(x);
    const confusing = (x: r.Scalar) => x.mul(r.grad((y: r.Scalar) => x.add(y))(1));
    expect(
      await evaluate(
        [2],
        (x) => [r.valueAndGrad(cube)(x), r.grad(r.grad(r.grad(cube)))(x), r.grad(confusing)(x)],
        options,
      ),
    ).toEqual([[8, 12], 6, 1]);
  });

  test("a gradient passes through a fold over a data type", async () => {
    const program = await r.compile([r.f32(), Expression], (x, e) => r.valueAndGrad(valueAt)(x, e), options);
    const input: Expression = { kind: "Input" };
    const square: Expression = { kind: "Product", left: input, right: input };
    expect(program.run(3, square)).toEqual([9, 6]);
    expect(program.run(3, { kind: "Sum", terms: [square, input, { kind: "Number", value: 5 }] })).toEqual([17, 7]);
  });

  test("a recursive function makes and matches data", async () => {
    const power = r.recursive([r.i32()], Expression, (self, n) =>
      r.cond(
        n.le(1),
        () => Expression.Input(),
        () => Expression.Product({ left: Expression.Number({ value: 2 }), right: self(n.sub(1)) }),
      ),
    );
    const isProduct = (e: r.Traced<typeof Expression>) =>
      e.match({ Input: () => 0, Number: () => 0, Sum: () => 0, Product: () => 1 });
    expect(
      await evaluate([r.array(2, "int32")], (n) => [power(n), isProduct(power(n)), isProduct(power(1))], options),
    ).toEqual([{ kind: "Product", left: { kind: "Number", value: 2 }, right: { kind: "Input" } }, 1, 0]);
  });
});

test("data may be far deeper than JavaScript's stack, going in and coming out", async () => {
  const program = await r.compile([Expression], (e) => [valueAt(r.constant(1), e), e]);
  let deep: Expression = { kind: "Input" };
  for (let i = 0; i < 30_000; i++) deep = { kind: "Sum", terms: [deep, { kind: "Input" }] };
  const [value, copy] = program.run(deep);
  expect([value, copy.kind]).toEqual([30_001, "Sum"]);
});

test("a loop with several parts to its state keeps no frames", async () => {
  const program = await r.compile([r.i32()], (n) => r.repeat(n, [0, 1], ([a, b]) => [b, a]), { memoryLimit: 1 << 20 });
  expect(program.run(1_000_001)).toEqual([1, 0]);
});

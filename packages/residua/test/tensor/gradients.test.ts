// Each model's gradient is compared with a central difference along a random direction.
import { expect, test } from "vitest";
import * as r from "../../src/tensor/index.js";
import { evaluate } from "./evaluate.js";
import * as models from "./models.js";

const random = r.random(1);
const norm = () => ({ weight: random.normal([8]), bias: random.normal([8]) });
const leaf = () => ({ kind: "Leaf", x: random.normal([1, 3]) }) as const;
const real = (value: number) => r.array(value, "float64");

const CASES: Record<string, [loss: (...args: never) => r.AnyTensor<r.Float, 0>, args: unknown[], spec?: r.Spec]> = {
  perceptron: [
    models.perceptron,
    [[random.layer([5, 4]), random.layer([3, 5])], random.normal([2, 4]), random.uniform([2, 3])],
  ],
  convolutional: [
    models.convolutional,
    [
      { first: random.layer([2, 1, 3, 3]), second: random.layer([3, 2, 3, 3]), last: random.layer([2, 12]) },
      random.normal([1, 1, 8, 8]),
      random.uniform([1, 2]),
    ],
  ],
  transformer: [
    models.transformer,
    [
      {
        before: norm(),
        qkv: random.layer([24, 8]).weight,
        out: random.layer([8, 8]).weight,
        between: norm(),
        up: random.layer([6, 8]),
        down: random.layer([8, 6]),
      },
      random.normal([3, 8]),
      random.normal([3, 8]),
    ],
  ],
  recurrent: [
    models.recurrent,
    [
      { input: random.layer([6, 3]), hidden: random.layer([6, 2]) },
      [leaf().x, leaf().x, leaf().x],
      random.normal([1, 2]),
    ],
    r.list(r.f32(1, 3)),
  ],
  treeLstm: [
    models.treeLstm,
    [
      { leaf: random.layer([6, 3]), node: random.layer([10, 4]) },
      { kind: "Node", left: leaf(), right: { kind: "Node", left: leaf(), right: leaf() } },
      random.normal([1, 2]),
    ],
    models.treeOf(3),
  ],
  oscillator: [
    models.oscillator,
    [{ k: real(2), c: real(0.3), b: real(0.5) }, { x: real(1), v: real(0) }, real(0.05), r.array(40, "int32")],
  ],
  logisticSlope: [
    models.logisticSlope,
    [random.normal([1, 3]), random.normal([1, 3]), random.normal([5, 3]), random.uniform([5, 1])],
  ],
};

test.each(Object.entries(CASES))("%s", async (_, [model, args, spec]) => {
  const loss = model as (...args: unknown[]) => r.Scalar;
  const program = await r.compile(
    spec ? args.with(1, spec) : args,
    (...[weights, ...rest]: unknown[]) => {
      const w = weights as r.Tensor;
      const noise = r.randomStream(2);
      const direction = r.mapTree([w], (part) => noise.normal(part.shape, { dtype: part.dtype }));
      const moved = (by: number) =>
        loss(
          r.mapTree([w, direction], (part, way) => part.add(way.mul(by))),
          ...rest,
        );
      const slopes: r.Scalar[] = [];
      r.mapTree(
        [r.grad(loss)(w, ...rest) as r.Tensor, direction],
        (gradient, way) => slopes[slopes.push(gradient.mul(way).sum()) - 1]!,
      );
      return [slopes.reduce((a, b) => a.add(b)), moved(5e-4).sub(moved(-5e-4)).div(1e-3)];
    },
    { target: "interp" },
  );
  const [derived, measured] = program.run(...(args as never[]));
  expect(Math.abs(derived / measured - 1)).toBeLessThan(0.01);
});

test("no gradient passes stopGradient", async () => {
  expect(
    await evaluate(
      [3],
      r.grad((x: r.Scalar) => x.mul(x.stopGradient())),
    ),
  ).toBe(3);
});

import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import * as r from "../../src/tensor/index.js";
import { evaluate, largestGap, numbersIn } from "./evaluate.js";

/** Three steps down `w^4 / 4` from 2. */
async function descend(optimiser: r.Optimiser, clipNorm?: number): Promise<number> {
  const trainer = await r.trainer({
    weights: r.array(2, "float64"),
    inputs: [],
    loss: (w) => w.pow(4).div(4),
    optimiser,
    clipNorm,
  });
  for (let step = 0; step < 3; step++) trainer.step();
  return trainer.weights().data[0]!;
}

test("sgd follows its definition, with a schedule and clipping", async () => {
  let [w, velocity] = [2, 0];
  for (let step = 0; step < 3; step++) {
    velocity = 0.9 * velocity + Math.min(w ** 3, 5) + 0.1 * w;
    w -= velocity / 2 ** (step + 4);
  }
  const learningRate = (step: r.Scalar) => r.pow(0.5, step.add(4));
  expect(await descend(r.sgd({ learningRate, momentum: 0.9, weightDecay: 0.1 }), 5)).toBeCloseTo(w, 12);
});

test("adamW follows its definition", async () => {
  let [w, m, v] = [2, 0, 0];
  for (let t = 1; t <= 3; t++) {
    [m, v] = [0.9 * m + 0.1 * w ** 3, 0.999 * v + 0.001 * w ** 6];
    w -= 0.1 * (m / (1 - 0.9 ** t) / (Math.sqrt(v / (1 - 0.999 ** t)) + 0.5) + 0.01 * w);
  }
  expect(await descend(r.adamW({ learningRate: 0.1, epsilon: 0.5 }))).toBeCloseTo(w, 12);
});

function classifier(seed: number, options: r.Options = {}) {
  const random = r.random(seed);
  return r.trainer({
    weights: { layers: [random.layer([16, 2]), random.layer([2, 16])] as const },
    inputs: [r.f32("batch", 2), r.i32("batch")],
    loss({ layers }, x, labels, noise) {
      const logits = r.dense(noise.dropout(r.dense(x, layers[0]).relu(), 0.1), layers[1]);
      return { loss: r.crossEntropy(logits, labels), accuracy: logits.argmax(1).eq(labels).cast("float32").mean() };
    },
    optimiser: r.adamW({ learningRate: 0.02 }),
    seed,
    threads: 1,
    ...options,
  });
}

/** Whether two coordinates have one sign. The size of a batch varies. */
function batch(step: number) {
  const x = r.random(step).normal([30 + (step % 3), 2]);
  const labels = Int32Array.from({ length: x.shape[0] }, (_, i) => Number(x.data[2 * i]! * x.data[2 * i + 1]! > 0));
  return [x, r.array(labels)] as const;
}

function folder(): string {
  const path = mkdtempSync(join(tmpdir(), "residua-checkpoint-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

test.each(["wasm", "c"] as const)(
  "on %s it learns, and a restored checkpoint continues identically",
  async (target) => {
    const [first, second, path] = [
      await classifier(1, { target }),
      await classifier(2, { target }),
      join(folder(), "run.safetensors"),
    ];
    const run = (trainer: typeof first, count: number) =>
      Array.from({ length: count }, () => trainer.step(...batch(trainer.steps)));
    run(first, 300);
    first.save(path);
    second.restore(path);
    expect(r.loadWeights(path, second.weights())).toEqual(first.weights());
    const later = run(first, 20);
    expect(run(second, 20)).toEqual(later);
    expect(second.checkpoint()).toEqual(first.checkpoint());
    expect(later.reduce((total, { accuracy }) => total + accuracy, 0) / 20).toBeGreaterThan(0.9);
  },
);

test("a step, a restore or a save that is refused changes nothing", async () => {
  const [trainer, place] = [await classifier(1), folder()];
  trainer.step(...batch(0));
  const before = trainer.checkpoint();
  expect(() => trainer.step(r.array([[1, 2]]), r.array([2], "int32"))).toThrow("a label is not one of the 2 classes");
  expect(() => trainer.step(r.array([[1, 2, 3]]), r.array([0], "int32"))).toThrow("expected shape [batch, 2]");
  expect(() => trainer.restore(before.subarray(0, -4))).toThrow("cut short");
  expect(() => trainer.restore(r.encodeWeights(trainer.weights()))).toThrow("read plain weights with loadWeights");
  mkdirSync(join(place, "taken"));
  expect(() => trainer.save(join(place, "taken"))).toThrow("cannot write");
  expect(readdirSync(place)).toEqual(["taken"]);
  expect(trainer.checkpoint()).toEqual(before);
});

test("saving follows a link and keeps a private file private, and URLs and buffers serve too", () => {
  const place = folder();
  const [file, link] = [join(place, "best"), join(place, "latest")];
  const [old, weights] = [r.array([1]), r.array([2])];
  r.saveWeights(pathToFileURL(file), old);
  chmodSync(file, 0o600);
  symlinkSync("best", link);
  r.saveWeights(link, weights);
  expect([lstatSync(link).isSymbolicLink(), lstatSync(file).mode & 0o777]).toEqual([true, 0o600]);
  expect(r.loadWeights(pathToFileURL(file), old)).toEqual(weights);
  expect(r.loadWeights(Uint8Array.from(r.encodeWeights(weights)).buffer, old)).toEqual(weights);
  expect(() => r.loadWeights(undefined as never, old)).toThrow("expected a path or the bytes");
  expect(() => r.saveWeights(weights as never, file)).toThrow("expected");
});

test("100,000 steps on lists of changing length fit in the memory that the first few need", async () => {
  const trainer = await r.trainer({
    weights: r.filled([64], 1),
    inputs: [r.list(r.f32())],
    loss: (w, xs) =>
      xs
        .fold(w, (h, x) => h.mul(w).add(x).tanh())
        .square()
        .sum(),
    optimiser: r.sgd({ momentum: 0.5 }),
    memoryLimit: 1 << 18,
    threads: 1,
  });
  const lists = [[0.5], [0.1, 0.2, 0.3]];
  for (let step = 0; step < 100_000; step++) trainer.step(lists[Number(step % 10 === 0)]!);
  expect(trainer.steps).toBe(100_000);
});

test("random numbers have the right moments, and depend on the seed alone", async () => {
  const moments = (values: number[]) =>
    [1, 2].map((power) => values.reduce((total, x) => total + x ** power, 0) / values.length);
  const draws = (seed: r.Scalar<"int32">) => {
    const stream = r.randomStream(seed);
    return [stream.uniform([20_000]), stream.normal([20_000], { mean: 1 }), stream.dropout(r.ones([20_000]), 0.2)];
  };
  const [compiled, interpreted] = (await Promise.all(
    (["wasm", "interp"] as const).map((target) => evaluate([r.array(7, "int32")], draws, { target })),
  )) as number[][][];
  const outside = [r.random(7).uniform([20_000]), r.random(7).normal([20_000], { mean: 1 })].map(numbersIn);
  expect(
    largestGap([...compiled!, ...outside].map(moments), [
      [0.5, 1 / 3],
      [1, 2],
      [1, 1.25],
      [0.5, 1 / 3],
      [1, 2],
    ]),
  ).toBeLessThan(0.05);
  expect(compiled![0]).toEqual(interpreted![0]);
  expect(r.random(3).shuffled([1, 2, 3, 4, 5]).sort()).toEqual([1, 2, 3, 4, 5]);
});

test("each step of a loop drops other elements, and the gradient sees the same ones", async () => {
  const [value, gradient] = (await evaluate([r.filled([64], 1), r.array(2, "int32")], (x, n) => {
    const stream = r.randomStream(1);
    return r.valueAndGrad((v: r.Vector) => r.repeat(n, 0, (total) => total.add(stream.dropout(v, 0.5).sum())))(x);
  })) as [number, number[]];
  expect(new Set(gradient)).toEqual(new Set([0, 2, 4]));
  expect(gradient.reduce((a, b) => a + b)).toBe(value);
});

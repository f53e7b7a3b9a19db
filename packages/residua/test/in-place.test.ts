import { expect, test } from "vitest";
import { compile, type Tensor } from "../src/index.js";
import * as r from "../src/tensor/index.js";

const VECTOR = "Tensor[(37), float32]";
const vector = (first: number) => r.array(Float32Array.from({ length: 37 }, (_, i) => first + i));
const bodies = {
  "each from itself": "(%a + %b, %b * 2f)",
  "each from both": "(%a + %b, %a - %b)",
  "from other elements": "(reverse(%a, axis=0) + %a, %b - sum(%b))",
  exchanged: "(%b + 1f, %a + 1f)",
  "one handed on": "(%a + 1f, %a)",
  "one under a second name": "let %c = @pick(%a, %b, %n); (%a + 1f, reverse(%c, axis=0) + %b)",
  "one returned under a second name": "let %c = @pick(%a, %b, %n); (%a + 1f, %c)",
};
const sourceOf = (body: string) => `
  def @pick(%a: ${VECTOR}, %b: ${VECTOR}, %n: int32) -> ${VECTOR} {
    if (%n == 0) { %a } else { @pick(%a + %b, %b, %n - 1) }
  }
  def @main(%a: ${VECTOR}, %b: ${VECTOR}, %n: int32) { ${body} }`;

test.each(Object.entries(bodies))("results in place are right: %s", async (_, body) => {
  const program = await compile(sourceOf(body), { inPlace: 2 });
  const reference = await compile(sourceOf(body), { target: "interp" });
  for (const n of [0, 2, 0]) {
    const args = [vector(1), vector(100), n];
    expect(program.run(args)).toEqual(reference.run(args));
    expect(args).toEqual([vector(1), vector(100), n]);
  }
});

test("a result in place needs no copy to be the next argument", async () => {
  const program = await compile<Tensor[], Tensor[]>(`def @main(%a: ${VECTOR}) { (%a + 1f,) }`, { inPlace: 1 });
  const call = program.bind([vector(0)]);
  call.run();
  call.run();
  expect(call.args).toEqual([vector(2)]);
});

const random = r.random(5);
const weights = { cell: random.layer([24, 24]), gain: r.array(0.5) };
const recurrent = (options: r.Options) =>
  r.trainer({
    weights,
    inputs: [r.f32("t", "batch", 24)],
    loss: (w, xs) =>
      r
        .fold(xs, r.zeros([xs.shape[1], 24]), (h, x) => r.dense(h, w.cell).add(x.mul(w.gain)).tanh())
        .square()
        .mean(),
    optimiser: r.adamW({ learningRate: 0.01 }),
    ...options,
  });

test("a trainer keeps its state through inputs of other shapes, a restore and a full memory", async () => {
  const [trainer, reference] = [await recurrent({ memoryLimit: 1 << 20 }), await recurrent({ target: "interp" })];
  const lengths = [3, 3, 0, 5, 1, 1, 4];
  for (const [i, length] of lengths.entries()) {
    const xs = random.normal([length, 1 + (length % 3), 24]);
    expect(trainer.step(xs)).toBeCloseTo(reference.step(xs), 4);
    const before = trainer.checkpoint();
    expect(() => trainer.step(r.filled([100, 60, 24], 1))).toThrow("out of memory");
    expect(trainer.checkpoint()).toEqual(before);
    if (i % 3 > 0) continue;
    trainer.step(xs);
    trainer.restore(before);
  }
  expect(trainer.steps).toBe(lengths.length);
});

import { describe, expect, test } from "vitest";
import { compile, inspect, type Tensor, type Value } from "../src/index.js";
import * as r from "../src/tensor/index.js";
import { floats, times } from "./compiled.js";

function wavy(shape: readonly number[], seed: number): Tensor {
  const count = shape.reduce((product, extent) => product * extent, 1);
  return floats(
    times(count, (i) => Math.sin(seed + i * i * 0.37)),
    shape,
  );
}

const elementsOf = (value: unknown): number[] =>
  Array.isArray(value)
    ? value.flatMap(elementsOf)
    : typeof value === "number"
      ? [value]
      : [...((value as Tensor).data as Float32Array)];

async function expectAsInterpreted(source: string, runs: readonly Value[][], target: "wasm" | "c"): Promise<void> {
  const program = await compile(source, { target, threads: 1 });
  const reference = await compile(source, { target: "interp", zeroElimination: false });
  for (const args of runs) {
    const [got, wanted] = [elementsOf(program.run(args)), elementsOf(reference.run(args))];
    expect(got).toHaveLength(wanted.length);
    expect(wanted.findIndex((x, i) => !(Math.abs(x - got[i]!) <= 2e-4 * (1 + Math.abs(x))))).toBe(-1);
  }
  program.dispose();
}

const BUFFER = "Tensor[(?, 8), float32]";
const RUNNING_BUFFER = `
  def @fill(%rows: ${BUFFER}, %w: Tensor[(8), float32], %i: int32, %n: int32) -> ${BUFFER} {
    if (%i >= %n) { %rows } else {
      @fill(dynamic_update(%rows, tanh(dynamic_slice(%rows, %i, size=1) * %w), %i + 1), %w, %i + 1, %n)
    }
  }
  def @main(%a: ${BUFFER}, %b: Tensor[(8), float32], %n: int32) {
    grad(fn (%rows: ${BUFFER}, %w: Tensor[(8), float32]) { sin(@fill(%rows, %w, 0, %n)) })(%a, %b)
  }`;

describe.each(["wasm", "c"] as const)("on %s", (target) => {
  test("the gradients of strided windows agree with plain scatters", async () => {
    const [x, w] = ["%x: Tensor[(1, 4, 7, 37), float32]", "%w: Tensor[(4, 1, 3, 3), float32]"];
    const windows = [
      "nn.conv2d(%x, %w, groups=4, strides=[2], padding=[1])",
      "nn.conv2d_transpose(%x, %w, strides=[3, 2], dilation=[2, 1])",
      "nn.max_pool2d(%x, pool_size=[2], strides=[2])",
      "nn.avg_pool2d(%x, pool_size=[3], strides=[3], dilation=[2], padding=[1])",
    ];
    const gradients = windows.map((window) => `grad(fn (${x}, ${w}) { sin(${window}) })(%a, %b).1`);
    const source = `def @main(${x.replace("x", "a")}, ${w.replace("w", "b")}) { (${gradients.join(", ")}) }`;
    await expectAsInterpreted(source, [[wavy([1, 4, 7, 37], 1), wavy([4, 1, 3, 3], 2)]], target);
  });

  test("one compilation serves every length of a list", async () => {
    const source = `def @main(%w: Tensor[(8, 8), float32], %xs: List[Tensor[(1, 8), float32]]) {
      let %start = zeros(shape=[1, 8], dtype="float32");
      grad(fn (%p: Tensor[(8, 8), float32]) { @foldl(fn (%h, %x) { tanh(nn.dense(%h, %p) + %x) }, %start, %xs) })(%w)
    }`;
    const runs = [0, 1, 9].map((length) => [wavy([8, 8], 0), times(length, (i) => wavy([1, 8], i))]);
    await expectAsInterpreted(source, runs, target);
  });

  test("a loop that reads one row of a buffer and writes the next has its gradient", async () => {
    await expectAsInterpreted(RUNNING_BUFFER, [[wavy([9, 8], 1), wavy([8], 2), 8]], target);
  });

  test.each([
    ["a loop", "@power(%x, %y * %x, %n - 1)"],
    ["a recursion", "%x * @power(%x, %y, %n - 1)"],
  ])("%s of 100,000 steps has its gradient", async (_, step) => {
    const source = `
      def @power(%x: float64, %y: float64, %n: int32) -> float64 { if (%n <= 0) { %y } else { ${step} } }
      def @main(%a: float64, %n: int32) { grad(fn (%x: float64) { @power(%x, 1f64, %n) })(%a).1.0 }`;
    const program = await compile(source, { target, threads: 1 });
    const [base, steps] = [1.00001, 100_000];
    expect((program.run([base, steps]) as number) / (steps * base ** (steps - 1))).toBeCloseTo(1, 9);
    program.dispose();
  });
});

test("a buffer that a loop updates stays off the tape", async () => {
  const rows = 20_000;
  // One copy of the buffer for each turn would take 12 GB.
  const program = await compile(RUNNING_BUFFER, { threads: 1, memoryLimit: 64 << 20 });
  const result = program.run([wavy([rows, 8], 1), wavy([8], 2), rows - 1]);
  expect(elementsOf(result).every(Number.isFinite)).toBe(true);
  program.dispose();
});

test("a weight's gradient over a long batch is summed in parts", async () => {
  const source = `def @main(%w: Tensor[(32, 32), float32], %x: Tensor[(16, 256, 32), float32]) {
    grad(fn (%p: Tensor[(32, 32), float32]) { sin(nn.dense(%x, %p)) })(%w).1
  }`;
  const args = [wavy([32, 32], 1), wavy([16, 256, 32], 2)];
  await expectAsInterpreted(source, [args], "wasm");
});

test("an operator that sums rows of lengths that come from data has its gradient", async () => {
  const specs = [r.f32(4), r.i32(2)] as const;
  const ragged = r.operator("ragged", specs, (x, lengths) =>
    r.compute([2], (i) => {
      const length = lengths.at(i).cast("index");
      return r.sumOver(length, (k) => x.atOr(0, length.sub(k)));
    }),
  );
  const program = await r.compile(specs, (x, lengths) => r.grad((y: typeof x) => ragged(y, lengths).sum())(x));
  expect(elementsOf(program.run(r.array([1, 2, 3, 4]), r.array([2, 3], "int32")))).toEqual([0, 2, 2, 1]);
  program.dispose();
});

test("static control flow leaves no tape", () => {
  const source = `def @main(%a: Tensor[(4), float32]) {
    grad(@iterate(fn (%x: Tensor[(4), float32]) { let %r = ref(%x); sin(ref_read(%r)) }, 3))(%a)
  }`;
  expect(inspect(source).text("residual")).not.toMatch(/\b(type|match|ref|fn)\b/);
});

import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { compile, type Tensor } from "../src/index.js";
import { floats, times } from "./compiled.js";

/** What `script` prints, in a process of its own in which `collect()` frees all that can be freed. */
function printedBy(script: string): unknown {
  const prelude = `
    import { compile } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
    const collect = async () => { for (let i = 0; i < 2; i++) await new Promise((done) => setTimeout(() => done(gc()), 5)); };
    const ones = (...shape) => ({ dtype: "float32", shape, data: new Float32Array(shape.reduce((a, b) => a * b)).fill(1) });`;
  const flags = ["--expose-gc", "--input-type=module", "--eval", prelude + script];
  return JSON.parse(execFileSync(process.execPath, flags, { encoding: "utf8" }));
}

describe.each(["wasm", "c"] as const)("on %s", (target) => {
  test("a program keeps no hold on the weights that it was given", () => {
    const script = `
      const source = "def @main(%x: Tensor[(1, 64), float32], %w: Tensor[(64, 64), float32]) { nn.dense(%x, %w) }";
      async function start() {
        const w = ones(64, 64);
        return [await compile(source, { target: "${target}", constants: { w } }), new WeakRef(w.data.buffer)];
      }
      const [program, weights] = await start();
      await collect();
      console.log(JSON.stringify([weights.deref() === undefined, program.run([ones(1, 64)]).data[0]]));`;
    expect(printedBy(script)).toEqual([true, 64]);
  });

  test.each(["program.dispose()", ""])("memory comes back after %j", (ending) => {
    const [rounds, megabytes] = [16, 8];
    const script = `
      const x = ones(${megabytes << 17});
      const used = [];
      for (let round = 0; round < ${rounds}; round++) {
        const program = await compile("def @main(%x: Tensor[(n), float32]) { %x + 1f }", { target: "${target}", threads: 2 });
        program.bind([x]).run();
        ${ending};
        if (round % 4 === 3) await collect().then(() => used.push(process.memoryUsage().rss / 2 ** 20));
      }
      console.log(Math.min(...used.slice(-2)) - used[0]);`;
    expect(printedBy(script)).toBeLessThan((rounds * megabytes) / 3);
  });
});

describe("bound calls whose results lie on the heap", () => {
  const source = "def @main(%x: Tensor[(n), float32]) { %x + 1f }";

  test("take the same memory again when each replaces the last", async () => {
    const program = await compile(source, { memoryLimit: 100_000 });
    let kept = program.bind([floats([0])]);
    for (let i = 0; i < 1000; i++) {
      const next = program.bind([floats(times(500 + (i % 7) * 16, () => i))]);
      expect((next.run() as Tensor).data[0]).toBe(i + 1);
      kept.dispose();
      kept = next;
    }
  });

  test("keep a result while other calls are bound", async () => {
    const program = await compile(source);
    const result = program.bind([floats(times(1000, () => 1))]).run() as Tensor;
    for (let i = 0; i < 4; i++) program.bind([floats(times(100, () => 7))]);
    expect(new Set(result.data as Float32Array)).toEqual(new Set([2]));
  });
});

import { halfFromBits, halfToBits } from "@residua/ir-core";
import { describe, expect, test } from "vitest";
import { compile, inspect, ResiduaError, STAGES, type Tensor, type Value } from "../src/index.js";
import { floats, times } from "./compiled.js";

const SCALE = "def @main(%x: Tensor[(2), float32], %k: float32) { (%x * %k, %x) }";

describe.each(["wasm", "c", "interp"] as const)("on %s", (target) => {
  test("a bound argument cannot be replaced, which would have no effect", async () => {
    const program = await compile("def @main(%k: float32, %xs: List[(float32,)]) { %k * @hd(%xs).0 }", { target });
    const call = program.bind({ k: 2, xs: { ctor: "Cons", fields: [[3], []] } });
    const args = call.args as { k: Tensor; xs: { ctor: string; fields: Tensor[][] } };
    expect(() => Object.assign(args, { k: 5 })).toThrow(TypeError);
    expect(() => Object.assign(args.k, { data: Float32Array.of(5) })).toThrow(TypeError);
    expect(() => Object.assign(args.xs.fields[0]!, [5])).toThrow(TypeError);
    args.k.data[0] = 5;
    expect(call.run()).toBe(15);
  });

  test("results own their buffers, and arguments are never written", async () => {
    const program = await compile<Value[], Tensor[]>(SCALE, { target });
    const x = floats([1, 2]);
    const first = program.run([x, 3]);
    first[1]!.data[0] = 9;
    expect(program.run([x, floats([2], [])])).toEqual([floats([2, 4]), floats([1, 2])]);
    expect([x, first[0]]).toEqual([floats([1, 2]), floats([3, 6])]);
    expect(first[0]!.data.buffer.byteLength).toBe(8);
  });

  test("a scatter leaves a Node Buffer as it was", async () => {
    const source = `def @main(%x: Tensor[(3), uint8], %i: Tensor[(1), int32], %u: Tensor[(1), uint8]) {
      scatter_elements(%x, %i, %u)
    }`;
    const program = await compile<Tensor[], Tensor>(source, { target });
    const bytes = (...data: number[]): Tensor => ({ dtype: "uint8", shape: [data.length], data: Buffer.from(data) });
    const x = bytes(1, 2, 3);
    const result = program.run([x, { dtype: "int32", shape: [1], data: Int32Array.of(1) }, bytes(9)]);
    expect([result.data.join(), x.data.join()]).toEqual(["1,9,3", "1,2,3"]);
  });

  test("wrong arguments are named, also after a run that was right", async () => {
    const program = await compile(SCALE, { target });
    const x = floats([1, 2]);
    const wrong: [unknown, string][] = [
      [[x], "expected 2 arguments (x, k), got 1"],
      [{ x }, "argument k is missing"],
      [{ x, k: 1, y: 2 }, "there is no parameter y: the parameters are x, k"],
      [[x, "1"], 'argument k: expected a scalar of float32, got the string "1"'],
      [[floats([1, 2, 3]), 1], "argument x: expected shape [2], got [3]"],
      [[{ ...x, data: new Float32Array(1) }, 1], "argument x: expected 2 elements for shape [2], got 1"],
      [[{ ...x, data: new Int32Array(2) }, 1], "argument x.data: expected a Float32Array, got a bare Int32Array"],
      [[{ ...x, dtype: "int32" }, 1], "got a tensor of int32"],
      [[x.data, 1], 'expected a tensor { dtype: "float32", shape: [2], data }, got a bare Float32Array'],
      [[null, 1], "got null"],
    ];
    for (const [args, message] of wrong) {
      expect(program.run({ k: 2, x })).toEqual([floats([2, 4]), x]);
      expect(() => program.run(args as Value[])).toThrow(message);
    }
  });

  test("scalars, tuples and data types cross in both directions", async () => {
    const program = await compile(
      "def @main(%t: (int8, uint64, bool), %xs: List[(float64, Option[Tensor[(1), float32]])]) { (%xs, %t) }",
      { target },
    );
    const some = { ctor: "Some", fields: [floats([4])] };
    const scalars = [-128, 2n ** 64n - 1n, true];
    const list = { ctor: "Cons", fields: [[-0, some], { ctor: "Nil", fields: [] }] };
    expect(program.run([scalars, [[-0, some]]])).toEqual([list, scalars]);
    expect(program.run([scalars, list])).toEqual([list, scalars]);
    expect(() => program.run([[128, 0n, true], []])).toThrow("argument t[0]: expected a scalar of int8, got 128");
    expect(() => program.run([scalars, [[0, { ctor: "Any", fields: [] }]]])).toThrow(/xs\[0\]\[1\].*Some or None/);
    const endless = { ctor: "Cons", fields: [] as Value[] };
    endless.fields.push([0, some], { ctor: "Cons", fields: [[1, some], endless] });
    expect(() => program.run([scalars, endless])).toThrow("holds itself");
  });

  test("bound arguments stay valid across other calls and growth", async () => {
    const program = await compile<{ x: Tensor; k: Value }, Tensor>(
      "def @main(%x: Tensor[(n), float32], %k: float32) { %x * %k }",
      { target },
    );
    const [a, b] = [program.bind({ x: floats([1, 2]), k: 2 }), program.bind({ x: floats([5]), k: 3 })];
    expect(program.run({ x: floats(times(300_000, () => 1)), k: 7 }).data[299_999]).toBe(7);
    a.args.x.data[1] = 10;
    (a.args.k as Tensor).data[0] = 4;
    expect(a.run()).toEqual(floats([4, 40]));
    expect(program.run({ x: b.run(), k: 2 })).toEqual(floats([30]));
    a.dispose();
    const c = program.bind({ x: b.run(), k: -1 });
    expect(c.run()).toEqual(floats([-15]));
    expect(b.run()).toEqual(floats([15]));
    expect(() => a.run()).toThrow("the call has been disposed");
    program[Symbol.dispose]();
    expect(() => b.run()).toThrow("the program has been disposed");
    expect(() => program.run({ x: floats([1]), k: 1 })).toThrow(ResiduaError);
  });
});

test("runs and bound calls that are disposed use the same memory again", async () => {
  const program = await compile("def @main(%x: Tensor[(n), float32]) { %x + 1f }", { memoryLimit: 400_000 });
  const x = floats(times(1000, () => 1));
  let kept = program.bind([x]);
  for (let i = 0; i < 2000; i++) {
    const next = program.bind([x]);
    kept.dispose();
    kept = next;
    expect((program.run([kept.run() as Tensor]) as Tensor).data[999]).toBe(3);
  }
});

test.each(["float16", "bfloat16"] as const)("a plain %s is its value, rounded to nearest even", async (dtype) => {
  const program = await compile(`def @main(%x: ${dtype}) { %x }`);
  const midpoints = times(700, (i) => (halfFromBits(dtype, i * 45) + halfFromBits(dtype, i * 45 + 1)) / 2);
  const values = [...midpoints, ...midpoints.map((x) => x * -1.0001), 0, -0, 65519, 65520, 1e39, -Infinity, NaN];
  expect(values.map((x) => program.run([x]))).toEqual(values.map((x) => halfFromBits(dtype, halfToBits(dtype, x))));
});

test("shapes and constants specialise the signature", async () => {
  const source = "def @main(%x: Tensor[(n, ?), float32], %ks: List[float32]) { %x * @hd(%ks) }";
  const program = await compile(source, { shapes: { x: [1, 2] }, constants: { ks: [3] } });
  expect(program.signature.params).toEqual([{ name: "x", type: { kind: "tensor", dtype: "float32", shape: [1, 2] } }]);
  expect(program.run([floats([1, 2], [1, 2])])).toEqual(floats([3, 6], [1, 2]));
});

test.each([
  ["models/a.onnx", {}, "got the name of a file"],
  [SCALE, { thread: 2 }, "there is no option thread; did you mean threads?"],
  [SCALE, { target: "gpu" }, 'option target: expected "wasm", "c" or "interp", got "gpu"'],
  [SCALE, { threads: 0 }, "option threads: expected a positive integer, got 0"],
  [SCALE, { shapes: { x: [3] } }, "option shapes: x is Tensor[(2), float32], but got [3]"],
  [SCALE, { constants: { z: 1 } }, "option constants: there is no parameter z"],
  ["def @f() { 1 }", {}, "there is no @main to run"],
  ["def @main() { fn () { 1 } }", {}, "only tensors, tuples and data types can enter or leave @main"],
  ["def @main() {\n  1 + True }", {}, "line 2, column"],
  [42, {}, "expected ONNX bytes in a Uint8Array or Relay text"],
])("compile refuses case %#", async (source, options, message) => {
  await expect(compile(source as string, options as object)).rejects.toMatchObject({
    name: "ResiduaError",
    message: expect.stringContaining(message),
  });
});

test("a profile counts each kernel's calls and operations since it was last read", async () => {
  const source = "def @main(%x: Tensor[(n, 8), float32], %w: Tensor[(4, 8), float32]) { nn.dense(%x, %w) }";
  const program = await compile(source, { profile: true });
  for (const n of [1, 2])
    program.run([
      floats(
        times(8 * n, () => 1),
        [n, 8],
      ),
      floats(
        times(32, () => 1),
        [4, 8],
      ),
    ]);
  expect(program.profile()).toContainEqual(
    expect.objectContaining({ origins: ["nn.dense"], calls: 2, operations: 2 * 3 * 32 }),
  );
  expect(program.profile().every(({ calls }) => calls === 0)).toBe(true);
});

test("every stage prints, the same each time", () => {
  const texts = () => STAGES.map((stage) => inspect(SCALE).text(stage));
  const first = texts();
  expect(first[STAGES.indexOf("residual")]).toContain("multiply(");
  expect(first[STAGES.indexOf("wat")]).toContain("(module");
  expect(texts()).toEqual(first);
});

import { create, toBinary } from "@bufbuild/protobuf";
import { ModelProtoSchema } from "onnx-buf";
import { describe, expect, test } from "vitest";
import { compile, type Tensor } from "../src/index.js";
import { floats, times } from "./compiled.js";

const [FLOAT, INT64] = [1, 7];
const COUNT = 720;

function port(name: string, elemType: number, shape?: number[]) {
  const dim = shape?.map((extent) => ({ value: { case: "dimValue" as const, value: BigInt(extent) } }));
  return { name, type: { value: { case: "tensorType" as const, value: { elemType, shape: dim && { dim } } } } };
}

/** Adds 1 to `x` and gives it the shape `to`, so that its type depends on a value. */
function reshaping(): Uint8Array {
  const rawData = new Uint8Array(new Float32Array(COUNT).fill(1).buffer);
  const graph = {
    node: [
      { opType: "Add", input: ["x", "ones"], output: ["sum"] },
      { opType: "Reshape", input: ["sum", "to"], output: ["y"] },
    ],
    initializer: [{ name: "ones", dataType: FLOAT, dims: [BigInt(COUNT)], rawData }],
    input: [port("x", FLOAT, [COUNT]), port("to", INT64, [2])],
    output: [port("y", FLOAT)],
  };
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 8n, opsetImport: [{ version: 17n }], graph }),
  );
}

const x = floats(times(COUNT, (i) => i));
const rows = (count: number): Tensor => ({ dtype: "int64", shape: [2], data: BigInt64Array.of(BigInt(count), -1n) });
const expected = (count: number) => ({
  y: floats(
    times(COUNT, (i) => i + 1),
    [count, COUNT / count],
  ),
});
const divisors = times(COUNT, (i) => i + 1).filter((count) => COUNT % count === 0);

describe.each(["wasm", "interp"] as const)("a model that is specialised at its runs, on %s", (target) => {
  test("keeps a bounded number of programs, and serves a bound call past that", async () => {
    let compilations = 0;
    const program = await compile(reshaping(), { target, threads: 1, explain: () => compilations++ });
    const call = program.bind({ x, to: rows(1) });
    const run = (count: number) => expect(program.run({ x, to: rows(count) })).toEqual(expected(count));
    divisors.forEach(run);
    const before = compilations;
    run(COUNT);
    expect(compilations).toBe(before);
    run(2);
    expect(compilations).toBe(target === "wasm" ? divisors.length + 1 : 0);
    expect(call.run()).toEqual(expected(1));
    call.dispose();
    expect(call.run).toThrow("the call has been disposed");
  });

  test("follows a setting that is changed in a bound call", async () => {
    const program = await compile<{ x: Tensor; to: Tensor }>(reshaping(), { target, threads: 1 });
    const call = program.bind({ x, to: rows(2) });
    call.args.to.data[0] = 3n;
    expect(call.run()).toEqual(expected(3));
  });

  test("survives a setting that does not fit", async () => {
    const program = await compile(reshaping(), { target, threads: 1 });
    expect(() => program.run({ x, to: rows(7) })).toThrow(expect.objectContaining({ name: "ResiduaError" }));
    expect(program.run({ x, to: rows(4) })).toEqual(expected(4));
  });

  test("does not see the model's bytes change afterwards", async () => {
    const bytes = reshaping();
    const program = await compile(bytes, { target, threads: 1 });
    bytes.fill(0);
    expect(program.run({ x, to: rows(4) })).toEqual(expected(4));
  });
});

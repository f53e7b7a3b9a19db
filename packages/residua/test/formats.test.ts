import { readFileSync } from "node:fs";
import { DTYPES, type DType, elementAt, tensorOfElements } from "@residua/ir-core";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  conform,
  encodeJson,
  parseNotation,
  printValue,
  readNpy,
  readNpz,
  readParams,
  readSafetensors,
  readTensorProto,
  sampleText,
  writeNpy,
  writeSafetensors,
} from "../src/formats/index.js";
import { compile, inspect, ResiduaError, type Tensor } from "../src/index.js";
import { floats, times } from "./compiled.js";

const file = (name: string) => new Uint8Array(readFileSync(new URL(`files/${name}`, import.meta.url)));
const grid = (dtype: DType) =>
  tensorOfElements(
    dtype,
    [2, 3, 4],
    times(24, (i) => (dtype === "bool" ? Math.sign(i) : i)),
  );
const GRIDS = Object.fromEntries(DTYPES.filter((dtype) => dtype !== "bfloat16").map((dtype) => [dtype, grid(dtype)]));

/** One int16 tensor named `w`, laid out word by word as TVM's `save_param_dict` does. */
const PARAMS = new Uint8Array(
  Buffer.from(
    [
      "b79c04054f8de5f7 0000000000000000 0100000000000000 0100000000000000 77 0100000000000000",
      "3fa1b496f0405edd 0000000000000000 01000000 00000000 01000000 00 10 0100",
      "0200000000000000 0400000000000000 0500 feff",
    ]
      .join("")
      .replaceAll(" ", ""),
    "hex",
  ),
);

describe("tensor files", () => {
  test.each(["little-endian.npz", "big-endian-fortran.npz"])("%s has every dtype", (name) => {
    expect(readNpz(file(name))).toEqual(GRIDS);
  });

  test.each([1, 2, 3])("version %i of .npy", (version) => {
    expect(readNpy(file(`version-${version}.npy`))).toEqual(grid("float32"));
  });

  test("rank 0, and no elements", () => {
    expect(Object.values(readNpz(file("unnamed.npz")))).toEqual([
      tensorOfElements("float64", [], [2.5]),
      tensorOfElements("float64", [0, 3], []),
    ]);
  });

  test("a .npy is written as NumPy writes it", () => {
    expect(writeNpy(grid("float32"))).toEqual(file("version-1.npy"));
    expect(readNpy(writeNpy(grid("bfloat16")))).toEqual(grid("float32"));
  });

  test("safetensors are read, and written so that each tensor is aligned", () => {
    const stored = { tensors: GRIDS, metadata: { step: "7" } };
    expect(readSafetensors(file("dtypes.safetensors"))).toEqual(stored);
    const tensors = { odd: tensorOfElements("int8", [1], [1]), ...GRIDS, half: grid("bfloat16") };
    const bytes = writeSafetensors(tensors, stored.metadata);
    expect(readSafetensors(bytes)).toEqual({ ...stored, tensors });
    expect(readSafetensors(bytes).tensors.float64!.data.buffer).toBe(bytes.buffer);
  });

  test(".params and .pb", () => {
    expect(readParams(PARAMS)).toEqual({ w: tensorOfElements("int16", [2], [5, -2]) });
    expect(readTensorProto(file("x.pb"))).toEqual(floats([1, 2, 3, -1, 0, -2], [2, 3]));
  });

  test("what no tensor can hold is refused by name", () => {
    expect(() => readNpy(file("complex.npy"))).toThrow("complex numbers");
    expect(() => readNpy(file("objects.npy"))).toThrow("Python objects");
  });

  describe.each([
    ["npy", readNpy, file("x.npy")],
    ["npz", readNpz, file("unnamed.npz")],
    ["safetensors", readSafetensors, writeSafetensors({ a: floats([1, 2]) })],
    ["params", readParams, PARAMS],
  ] as const)("a .%s file", (_, read, bytes) => {
    test("is refused wherever it is cut short", () => {
      for (let length = 0; length < bytes.length; length++)
        expect(() => read(bytes.slice(0, length))).toThrow(ResiduaError);
    });

    test("is read or refused whichever byte is damaged", () => {
      const unexpected = times(bytes.length * 3, (i) => {
        try {
          read(bytes.with(i % bytes.length, [0, 0x39, 0xff][Math.floor(i / bytes.length)]!));
          return undefined;
        } catch (error) {
          return error instanceof ResiduaError ? undefined : error;
        }
      });
      expect(unexpected.filter(Boolean)).toEqual([]);
    });
  });
});

describe("values as text", () => {
  function typeOf(written: string) {
    const { params, dataTypes } = inspect(
      `type Nat { Succ(Nat), Zero } def @main(%x: ${written}) { () }`,
    ).declaredSignature();
    return { type: params[0]!.type, dataTypes };
  }
  function read(text: string, written: string) {
    const { type, dataTypes } = typeOf(written);
    return conform(parseNotation(text), type, dataTypes, "x");
  }
  const elements = (tensor: Tensor) => times(tensor.data.length, (i) => elementAt(tensor, i));

  test("JSON is read as JSON.parse reads it", () => {
    const numbers = (_: string, value: unknown) => (typeof value === "bigint" ? Number(value) : value);
    const property = fc.property(
      fc.json(),
      (json) => JSON.stringify(parseNotation(json), numbers) === JSON.stringify(JSON.parse(json)),
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test.each([
    ["[[1, 2.5], [-3e0, .5f],]", "Tensor[(2, 2), float16]", [1, 2.5, -3, 0.5]],
    ['[NaN, -Infinity, "Infinity", inff, -0.0]', "Tensor[(5), float32]", [NaN, -Infinity, Infinity, Infinity, -0]],
    ["[9007199254740993, -9223372036854775808]", "Tensor[(2), int64]", [9007199254740993n, -(2n ** 63n)]],
    ["(true, False, 1)", "Tensor[(?), bool]", [1, 0, 1]],
    ['{"dtype": "float64", "shape": [2], "data": [2, 3.0]}', "Tensor[(2), int32]", [2, 3]],
    ["ones(2)", "Tensor[(n), uint8]", [1, 1]],
  ])("%s as %s", (text, type, expected) => {
    expect(elements(read(text, type) as Tensor)).toEqual(expected);
  });

  test.each([
    ["[1, 2147483648]", "Tensor[(2), int32]", "fits in int32, got 2147483648 as element 1"],
    ["1.5", "int32", "a whole number"],
    ["-1", "uint8", "fits in uint8"],
    ["1e39", "float32", "fits in float32"],
    ["[null]", "Tensor[(1), float32]", "got null"],
    ["[[1, 2], [3]]", "Tensor[(2, 2), float32]", "2 items in every row along axis 1"],
    ["[1, [2]]", "Tensor[(2), float32]", "got an array"],
    ["[1 2]", "Tensor[(2), float32]", 'line 1, column 4: expected "," or "]"'],
    ['{"shape": [2], "data": [1]}', "Tensor[(2), float32]", "expected 2 elements"],
    ["random", "Tensor[(n), float32]", "as in random(2, 3)"],
    ["Suc(Zero)", "Nat", "Succ or Zero"],
  ])("%s is refused as %s", (text, type, message) => {
    expect(() => read(text, type)).toThrow(message);
  });

  test.each([
    "(int64, (bool,), Tensor[(2, n), bfloat16])",
    "List[Option[float64]]",
    "Tree[Tensor[(4, 5), float32]]",
    "Nat",
  ])("a sample of %s survives printing and JSON", async (written) => {
    const program = await compile(`type Nat { Succ(Nat), Zero } def @main(%x: ${written}) { %x }`, {
      target: "interp",
    });
    const { type, dataTypes } = typeOf(written);
    const through = (text: string) => program.run([read(text, written)]) as Tensor;
    const value = through(sampleText(type, program.signature));
    expect(through(printValue({ value, type }, dataTypes))).toEqual(value);
    expect(through(JSON.stringify(JSON.parse([...encodeJson({ value, type }, dataTypes)].join(""))))).toEqual(value);
  });

  test("deep data is read and encoded without the call stack, and printed in short", () => {
    const { type, dataTypes } = typeOf("Nat");
    const value = read(`${"Succ(".repeat(50_000)}Zero${")".repeat(50_000)}`, "Nat");
    expect([...encodeJson({ value, type }, dataTypes)].join("").split("Succ")).toHaveLength(50_001);
    expect(printValue({ value, type }, dataTypes).length).toBeLessThan(5000);
  });

  test("a large tensor is printed by its edges", () => {
    const { type } = typeOf("Tensor[(?), float32]");
    expect(printValue({ value: floats(times(1000, (i) => i)), type }, [])).toBe(
      "// Tensor[(1000), float32]\n[0, 1, 2, ..., 997, 998, 999]",
    );
  });
});

import { create, toBinary } from "@bufbuild/protobuf";
import { atomsOf, type Constant, orRefuse, printModule, printType, toBytes } from "@residua/ir-core";
import fc from "fast-check";
import { TensorProtoSchema } from "onnx-buf";
import { describe, expect, test } from "vitest";
import { decodeTensor, importOnnx, readOnnx } from "../src/index.js";
import { CASES } from "./cases.js";
import { built, declared, encode, floats, ints, node, scalar, stored, type TensorInit, TYPES } from "./models.js";
import { elementsFrom, imported, refusalOf } from "./run.js";

const [X, Y] = [declared("x", "float32", [2]), declared("y")];
const unary = (...nodes: ReturnType<typeof node>[]) => ({ node: nodes, input: [X], output: [Y] });

/** A model whose output is one weight, as float64. */
const holding = (weight: TensorInit) =>
  encode({
    node: [node("Cast", ["w"], ["y"], { to: TYPES.float64 })],
    initializer: [{ name: "w", dims: [2n], ...weight }],
    output: [Y],
  });

const external = (offset: number): TensorInit => ({
  dataType: TYPES.float32,
  dataLocation: 1,
  externalData: [
    { key: "location", value: "weights.bin" },
    { key: "offset", value: `${offset}` },
  ],
});

describe("weights", () => {
  test.each<[string, TensorInit, number[]]>([
    ["float_data", { dataType: TYPES.float32, floatData: [1.5, -2] }, [1.5, -2]],
    ["double_data", { dataType: TYPES.float64, doubleData: [0.1, 3] }, [0.1, 3]],
    ["int64_data", { dataType: TYPES.int64, int64Data: [-1n, 2n ** 60n] }, [-1, 2 ** 60]],
    ["int8 in int32_data", { dataType: TYPES.int8, int32Data: [-128, 127] }, [-128, 127]],
    ["float16 in int32_data", { dataType: TYPES.float16, int32Data: [0x3c00, 0xc100] }, [1, -2.5]],
    ["bfloat16", { dataType: TYPES.bfloat16, rawData: Uint8Array.of(0x80, 0x3f, 0x20, 0xc0) }, [1, -2.5]],
    ["int4", { dataType: 22, rawData: Uint8Array.of(0x97) }, [7, -7]],
    ["float8e4m3fn", { dataType: 17, rawData: Uint8Array.of(0x7e, 0x81) }, [448, -(2 ** -9)]],
  ])("load from %s", (_, weight, elements) => {
    expect(elementsFrom(holding(weight))).toEqual([elements]);
  });

  test("load from a sparse initializer", () => {
    const sparseInitializer = [{ values: stored("y", floats(5)), indices: stored("", ints(1)), dims: [3n] }];
    expect(elementsFrom(encode({ sparseInitializer, output: [Y] }))).toEqual([[0, 5, 0]]);
  });

  test("load from another file, at any alignment", () => {
    const externalData = { "weights.bin": Uint8Array.of(0, ...toBytes(floats(3, 4)).bytes) };
    expect(orRefuse(readOnnx(holding(external(1)))).externalFiles).toEqual(["weights.bin"]);
    expect(elementsFrom(holding(external(1)), [], { externalData })).toEqual([[3, 4]]);
    const unviewed = { "weights.bin": externalData["weights.bin"].buffer as never };
    expect(refusalOf(holding(external(1)), { externalData: unviewed }).message).toMatch("expected a Uint8Array");
    expect(refusalOf(holding(external(2)), { externalData }).message).toMatch(
      /bytes 2 to 10 of "weights.bin", which has 9/,
    );
    expect(refusalOf(holding(external(0))).message).toMatch(/"weights.bin", which is missing/);
  });

  test("stay views of the file", () => {
    const { bytes } = built((g) => g.op("MatMul", [g.input([1, 20]), g.weights(20, 20)]));
    const [product] = imported(bytes).module.functions.get("main")!.body.bindings;
    const weights = atomsOf(product!.term)[1] as Constant;
    expect(weights.value.bytes.buffer).toBe(bytes.buffer);
  });

  test("are read from a .pb file", () => {
    const file = toBinary(TensorProtoSchema, create(TensorProtoSchema, stored("x", ints(4, -5))));
    expect(orRefuse(decodeTensor(file))).toEqual(ints(4, -5));
    expect(decodeTensor(file.subarray(0, -1))._tag).toBe("Left");
  });
});

describe("the signature", () => {
  const paramsOf = (...args: Parameters<typeof imported>) =>
    imported(...args)
      .module.functions.get("main")!
      .params.map(({ name, type }) => `${name}: ${printType(type)}`);
  const pair = built((g) => g.op("Add", [g.input(["n", 2]), g.input(["n", 1])])).bytes;

  test("is the inputs less the initializers, used or not", () => {
    const input = [declared("w", "float32", [2]), declared("spare", "int64", []), X];
    const bytes = encode(
      { node: [node("Add", ["x", "w"], ["y"])], initializer: [stored("w", floats(1, 2))], input, output: [Y] },
      7,
    );
    expect(paramsOf(bytes)).toEqual(["spare: int64", "x: Tensor[(2), float32]"]);
  });

  test("fixes a named dimension in every input", () => {
    expect(paramsOf(pair, { shapes: { v0: [3, 2] } })).toEqual([
      "v0: Tensor[(3, 2), float32]",
      "v1: Tensor[(3, 1), float32]",
    ]);
    expect(refusalOf(pair, { shapes: { v0: [3, 2], v1: [4, 1] } }).message).toMatch(/dimension n is 3 .* but 4/);
  });

  test("does not take unnamed dimensions to be equal", () => {
    const { bytes } = built((g) => g.op("Concat", [g.input(["?"]), g.input(["?"])], { axis: 0 }));
    expect(elementsFrom(bytes, [floats(1), floats(2, 3)])).toEqual([[1, 2, 3]]);
  });

  test("asks for the input that sets a shape", () => {
    const { bytes } = built((g) => g.op("Reshape", [floats(1, 2), g.input([2], "int64")]));
    expect(refusalOf(bytes).needs).toEqual({ values: ["v0"], shapes: false });
    expect(elementsFrom(bytes, [], { constants: { v0: ints(-1, 1) } })).toEqual([[1, 2]]);
  });

  test("asks for the sizes that decide a rank", () => {
    expect(refusalOf(built((g) => g.op("Squeeze", [g.input(["n", 2])])).bytes).needs).toEqual({
      values: [],
      shapes: true,
    });
  });
});

describe("graphs", () => {
  test("may list their nodes in any order", () => {
    expect(elementsFrom(encode(unary(node("Neg", ["t"], ["y"]), node("Abs", ["x"], ["t"]))), [floats(1, -2)])).toEqual([
      [-1, -2],
    ]);
  });

  test("expand their own functions, with attributes and defaults", () => {
    const body = [node("LeakyRelu", ["a"], ["b"], { alpha: { refersTo: "slope" } })];
    const functions = [
      {
        name: "Leak",
        domain: "own",
        input: ["a"],
        output: ["b"],
        node: body,
        attributeProto: node("", [], [], { slope: 0.5 }).attribute,
      },
    ];
    const bytes = encode(unary(node("own.Leak", ["x"], ["t"], { slope: 0.25 }), node("own.Leak", ["t"], ["y"])), 21, {
      functions,
    });
    expect(elementsFrom(bytes, [floats(-8, 3)])).toEqual([[-1, 3]]);
  });

  test("lose their shape arithmetic", () => {
    const { bytes } = built(CASES.find(({ name }) => name === "a view by the batch's extent")!.build);
    expect(printModule(imported(bytes).module).match(/= \w+\(/g)).toEqual(["= reshape("]);
  });

  test("may be long, and share values, with a binding for each node", () => {
    const { bytes } = built((g) =>
      Array.from({ length: 20_000 }).reduce<string>((x) => g.op("Max", [x, x]), g.input(["n"])),
    );
    expect(imported(bytes).module.functions.get("main")!.body.bindings).toHaveLength(20_001);
  });

  test("may hold a branch that fits only other shapes, which fails only when taken", () => {
    const { bytes } = built((g) => {
      const x = g.input([2]);
      const then_branch = g.subgraph((inner) => [inner.op("Reshape", [x, ints(3)])]);
      return g.op("If", [g.input([], "bool")], {
        then_branch,
        else_branch: g.subgraph((inner) => [inner.op("Neg", [x])]),
      });
    });
    expect(elementsFrom(bytes, [floats(1, 2), scalar(0, "bool")])).toEqual([[-1, -2]]);
    expect(() => elementsFrom(bytes, [floats(1, 2), scalar(1, "bool")])).toThrow("different numbers of elements");
  });
});

describe("refusals", () => {
  const text = (content: string) => new TextEncoder().encode(content);
  const recursive = [{ name: "F", domain: "own", input: ["a"], output: ["b"], node: [node("own.F", ["a"], ["b"])] }];

  test.each<[string, Uint8Array]>([
    ["the file is empty", text("")],
    ["Git LFS pointer", text("version https://git-lfs.github.com/spec/v1\noid sha256:00\n")],
    ["HTML", text("\n<!DOCTYPE html><html></html>")],
    ["cut short", encode(unary(node("Neg", ["x"], ["y"]))).subarray(0, 30)],
    ["has a cycle", encode(unary(node("Add", ["x", "t"], ["y"]), node("Neg", ["y"], ["t"])))],
    ["calls itself", encode(unary(node("own.F", ["x"], ["y"])), 21, { functions: recursive })],
    ["defined twice", encode(unary(node("Neg", ["x"], ["y"]), node("Abs", ["x"], ["y"])))],
    ['nothing defines the value "z"', encode(unary(node("Neg", ["z"], ["y"])))],
    ["opset 99", encode(unary(node("Neg", ["x"], ["y"])), 99)],
    ["needs 8 bytes, but has 4", holding({ dataType: TYPES.float32, floatData: [1] })],
    ["impossible shape", holding({ dataType: TYPES.float32, dims: [-1n] })],
  ])("name the cause: %s", (cause, bytes) => {
    expect(refusalOf(bytes).message).toContain(cause);
  });

  test("list all that is unsupported at once", () => {
    const nodes = [
      node("Bernoulli", ["x"], ["a"]),
      node("own.Magic", ["a"], ["b"]),
      node("Relu", ["b"], ["c"], { slope: 1 }),
      node("Cast", ["c"], ["y"], { to: 8 }),
    ];
    expect(refusalOf(encode(unary(...nodes))).message).toMatch(
      /Bernoulli.*own\.Magic.*attribute slope of Relu.*string/,
    );
  });

  test("name the node", () => {
    const refusal = refusalOf(
      encode(
        unary(
          { ...node("MatMul", ["x", "x"], ["t"]), name: "dot" },
          { ...node("MatMul", ["t", "x"], ["y"]), name: "again" },
        ),
      ),
    );
    expect(refusal.span).toEqual({ kind: "node", name: "again" });
  });

  test("are all that a damaged byte can cause", () => {
    const files = CASES.map(({ build, opset }) => built(build, opset).bytes);
    const survives = fc.property(fc.constantFrom(...files), fc.nat(), fc.nat(255), (file, place, byte) => {
      expect(["Left", "Right"]).toContain(importOnnx(file.with(place % file.length, byte))._tag);
    });
    fc.assert(survives, { seed: 1, numRuns: 2000 });
  });
});

import { expect, test } from "vitest";
import { CASES, SIZES } from "../../onnx/test/cases.js";
import { built, declared, encode, floats, ints, node, TYPES, tensor } from "../../onnx/test/models.js";
import { expectRecorded } from "../../onnx/test/recorded.js";
import { compile, type Tensor } from "../src/index.js";

const ON_C = /Conv|LSTM|Loop|NonMax|sequence/;
const runs = CASES.flatMap((each) =>
  (ON_C.test(each.name) ? (["wasm", "c"] as const) : (["wasm"] as const)).map((target) => ({ ...each, target })),
);

test.each(runs)("$name on $target agrees with ONNX Runtime", async ({ name, opset, build, target }) => {
  const { bytes, builder } = built(build, opset);
  const program = await compile(bytes, { target, threads: 1 });
  const types = (program.signature.result as { fields: readonly { dtype: Tensor["dtype"] }[] }).fields;
  for (const [i, sizes] of SIZES.entries()) {
    const outputs = Object.values(program.run(builder.argumentsAt(sizes)) as object);
    expectRecorded(
      name,
      i,
      outputs.map((output, k) => (typeof output === "object" ? output : tensor(types[k]!.dtype, [], output))),
    );
  }
  program.dispose();
});

test("sizes that disagree are refused by name", async () => {
  const program = await compile(built((g) => g.op("Add", [g.input(["batch"]), g.input(["batch"])])).bytes);
  expect(() => program.run([floats(1, 2), floats(1, 2, 3)])).toThrow(/batch/);
});

test("an index out of range fails the run, and not the next", async () => {
  const program = await compile(built((g) => g.op("Gather", [floats(5, 6), g.input(["n"], "int64")])).bytes);
  expect(() => program.run([ints(0, 2 ** 40)])).toThrow(/node v2: .*out of range/);
  expect(program.run([ints(-1)])).toEqual({ v2: floats(6) });
});

test("a shape that an input sets is compiled for each value", async () => {
  const program = await compile(built((g) => g.op("Reshape", [g.input(["n"]), g.input([2], "int64")])).bytes);
  expect(program.run([floats(1, 2), ints(-1, 1)])).toEqual({ v2: tensor("float32", [2, 1], 1, 2) });
  expect(program.run([floats(1, 2, 3), ints(1, 3)])).toEqual({ v2: tensor("float32", [1, 3], 1, 2, 3) });
});

test("a tensor past the memory limit is refused", async () => {
  const { bytes } = built((g) => g.op("Add", [g.op("ConstantOfShape", [ints(2 ** 20, 2 ** 20)]), g.input([1])]));
  await expect(compile(bytes).then((program) => program.run([floats(1)]))).rejects.toThrow(/takes 4398046511104 bytes/);
});

test("outputs may be inputs or weights, under any name", async () => {
  const names = ["__proto__", '*/ "x"\n'];
  const graph = {
    node: [node("Constant", [], [names[1]!], { value: floats(7) })],
    input: [declared(names[0]!, "float32", [1])],
    output: names.map((name) => declared(name)),
  };
  const program = await compile(encode(graph), { target: "c" });
  expect(Object.entries(program.run([floats(3)]) as object)).toEqual([
    [names[0], floats(3)],
    [names[1], floats(7)],
  ]);
});

test("sequences cross the edge of a model in order, and float16 as its bits", async () => {
  const type = { value: { case: "sequenceType", value: { elemType: declared("", "float32", ["n"]).type } } } as const;
  const nodes = [
    node("SequenceInsert", ["xs", "x"], ["ys"]),
    node("ConcatFromSequence", ["ys"], ["all"], { axis: 0 }),
    node("Cast", ["all"], ["half"], { to: TYPES.float16 }),
  ];
  const graph = {
    node: nodes,
    input: [{ name: "xs", type }, declared("x", "float32", [1])],
    output: [{ name: "ys", type }, declared("half")],
  };
  const program = await compile(encode(graph));
  const cons = (head: Tensor, tail: object) => ({ ctor: "Cons", fields: [head, tail] });
  expect(program.run([[floats(1, 2), floats(3)], floats(4)])).toEqual({
    ys: cons(floats(1, 2), cons(floats(3), cons(floats(4), { ctor: "Nil", fields: [] }))),
    half: tensor("float16", [4], 1, 2, 3, 4),
  });
});

import { create, toBinary } from "@bufbuild/protobuf";
import { ModelProtoSchema } from "onnx-buf";
import { expect, test } from "vitest";
import * as r from "../../src/tensor/index.js";
import { largestGap, plain } from "./evaluate.js";

const FLOAT = 1;
const TENSOR = 4;
const floats = (name: string, dims: bigint[], floatData: number[]) => ({ name, dataType: FLOAT, dims, floatData });
const dim = [{ value: { case: "dimParam" as const, value: "N" } }, { value: { case: "dimValue" as const, value: 2n } }];
const port = (name: string) => ({
  name,
  type: { value: { case: "tensorType" as const, value: { elemType: FLOAT, shape: { dim } } } },
});

/** `x` times a matrix, then a normalisation that halves it. */
const bytes = toBinary(
  ModelProtoSchema,
  create(ModelProtoSchema, {
    irVersion: 9n,
    opsetImport: [{ version: 17n }],
    graph: {
      node: [
        {
          opType: "Constant",
          output: ["gain"],
          attribute: [{ name: "value", type: TENSOR, t: floats("", [2n], [1, 1]) }],
        },
        { opType: "MatMul", input: ["x", "fc.weight"], output: ["h"] },
        { opType: "BatchNormalization", input: ["h", "gain", "shift", "mean", "variance"], output: ["y"] },
      ],
      initializer: [
        floats("fc.weight", [2n, 2n], [2, 4, 6, 8]),

        floats("shift", [2n], [0, 0]),
        floats("mean", [2n], [0, 0]),
        floats("variance", [2n], [4, 4]),
      ],
      input: [port("x")],
      output: [port("y")],
    },
  }),
);
const model = r.onnx(bytes);

test("a model is a function: it is called twice, on derived sizes, and differentiated by its input", async () => {
  const apply = (x: r.Matrix) => model({ x })[0].as("float32", 2);
  const program = await r.compile([r.f32("n", 2)], (x) => [
    apply(apply(r.concat([x, x]))),
    r.grad((input: r.Matrix) => apply(input).sum())(x),
  ]);
  expect(
    largestGap(plain(program.run(r.array([[1, 0]]))), [
      [7, 10, 7, 10],
      [3, 7],
    ]),
  ).toBeLessThan(1e-4);
});

test("its weights are parameters on request, but for its statistics and constants", async () => {
  expect(Object.keys(model.weights())).toEqual(["fc.weight", "shift"]);
  const regained = await r.compile([r.f32(2)], (gain) => model([r.array([[1, 0]])], { gain })[0].as("float32", 2));
  expect(largestGap(regained.run(r.array([3, 5])), [3, 10])).toBeLessThan(1e-4);
  const trainer = await r.trainer({
    weights: model.weights((name) => name.startsWith("fc.")),
    inputs: [r.f32(2, 2)],
    loss: (weights, x) => r.meanSquaredError(model([x], weights)[0].as("float32", 2), x),
    optimiser: r.sgd({ learningRate: 4 }),
  });
  for (let step = 0; step < 30; step++)
    trainer.step(
      r.array([
        [1, 0],
        [0, 1],
      ]),
    );
  expect(largestGap(trainer.weights(), [2, 0, 0, 2])).toBeLessThan(1e-4);
});

test("where a model has no initializers, its weights are its constants", () => {
  const node = [
    { opType: "Constant", output: ["gain"], attribute: [{ name: "value", type: TENSOR, t: floats("", [2n], [1, 2]) }] },
    { opType: "Mul", input: ["x", "gain"], output: ["y"] },
  ];
  const graph = { node, input: [port("x")], output: [port("y")] };
  const proto = create(ModelProtoSchema, { irVersion: 9n, opsetImport: [{ version: 17n }], graph });
  expect(r.onnx(toBinary(ModelProtoSchema, proto)).weights()).toEqual({ gain: r.array([1, 2]) });
});

test("a wrong input or weight is refused by name", () => {
  const traced = (call: (x: r.Matrix) => unknown) => () => r.trace([r.f32(1, 2)], call);
  expect(traced((x) => model([x.transpose()]))).toThrow('expected float32 (N, 2) for "x", got float32 (2, 1)');
  expect(traced((x) => model({ input: x }))).toThrow("expected the inputs x");
  expect(traced((x) => model([x], { bias: x }))).toThrow('the model has no weight "bias"');
});

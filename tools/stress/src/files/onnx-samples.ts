// Small models that between them use each part of ONNX's format: weights, symbolic sizes, subgraphs and sequences.
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  type AttributeProtoSchema,
  type GraphProtoSchema,
  type ModelProto,
  ModelProtoSchema,
  type NodeProtoSchema,
} from "onnx-buf";

type Graph = MessageInitShape<typeof GraphProtoSchema>;
type Attribute = number | string | readonly number[] | Graph;

const ELEMENT = { float: 1, int64: 7, bool: 9 };
const ATTRIBUTE = { float: 1, int: 2, string: 3, graph: 5, ints: 7 };

function attribute([name, value]: [string, Attribute]): MessageInitShape<typeof AttributeProtoSchema> {
  if (Array.isArray(value)) return { name, type: ATTRIBUTE.ints, ints: value.map(BigInt) };
  if (typeof value === "string") return { name, type: ATTRIBUTE.string, s: new TextEncoder().encode(value) };
  if (typeof value === "object") return { name, type: ATTRIBUTE.graph, g: value as Graph };
  return Number.isInteger(value)
    ? { name, type: ATTRIBUTE.int, i: BigInt(value) }
    : { name, type: ATTRIBUTE.float, f: value };
}

/** From text such as `y = Add x w`. An omitted input is `_`. */
function node(text: string, attributes: Record<string, Attribute> = {}): MessageInitShape<typeof NodeProtoSchema> {
  const [output, [opType, ...input]] = text.split(" = ").map((side) => side.split(" ")) as [string[], [string]];
  const named = input.map((name) => (name === "_" ? "" : name));
  return { opType, input: named, output, attribute: Object.entries(attributes).map(attribute) };
}

function port(name: string, shape?: readonly (number | string)[], elemType = ELEMENT.float) {
  const dim = shape?.map((extent) => ({
    value:
      typeof extent === "string"
        ? ({ case: "dimParam", value: extent } as const)
        : ({ case: "dimValue", value: BigInt(extent) } as const),
  }));
  return {
    name,
    type: { value: { case: "tensorType" as const, value: { elemType, ...(dim && { shape: { dim } }) } } },
  };
}

function weights(name: string, ...shape: number[]) {
  const data = Float32Array.from(
    { length: shape.reduce((count, extent) => count * extent, 1) },
    (_, i) => 1 + Math.sin(i),
  );
  return { name, dataType: ELEMENT.float, dims: shape.map(BigInt), rawData: new Uint8Array(data.buffer) };
}

const integers = (name: string, values: number | readonly number[]) => ({
  name,
  dataType: ELEMENT.int64,
  dims: typeof values === "number" ? [] : [BigInt(values.length)],
  int64Data: [values].flat().map(BigInt),
});

const branch = (text: string): Graph => ({ node: [node(text)], output: [port(text.split(" ")[0]!)] });

const GRAPHS: readonly Graph[] = [
  {
    input: [port("x", [1, 2, 6, 6])],
    initializer: [weights("w", 4, 2, 3, 3), weights("b", 4), weights("d", 3, 36)],
    node: [
      node("c = Conv x w b", { pads: [1, 1, 1, 1], strides: [1, 1], dilations: [1, 1], group: 1 }),
      node("n = BatchNormalization c b b b b", { epsilon: 0.5 }),
      node("p = MaxPool n", { kernel_shape: [2, 2], strides: [2, 2], ceil_mode: 0 }),
      node("f = Flatten p", { axis: 1 }),
      node("y = Gemm f d", { transB: 1, alpha: 0.5 }),
    ],
  },
  {
    input: [port("x", ["n", 4, 6])],
    initializer: [
      integers("zero", [0]),
      integers("rest", [-1, 2]),
      integers("two", [2]),
      integers("pads", [0, 1, 0, 0, 2, 1]),
    ],
    node: [
      node("s = Shape x"),
      node("g = Gather s zero", { axis: 0 }),
      node("k = Concat g rest", { axis: 0 }),
      node("r = Reshape x k"),
      node("p = Pad r pads", { mode: "reflect" }),
      node("t = Transpose p", { perm: [2, 0, 1] }),
      node("u = Slice t zero two zero"),
      node("y z = Split u", { axis: 0, num_outputs: 2 }),
    ],
  },
  {
    input: [port("x", [3]), port("flag", [], ELEMENT.bool)],
    initializer: [integers("turns", 3), integers("zero", 0)],
    node: [
      node("a = If flag", { then_branch: branch("p = Relu x"), else_branch: branch("q = Neg x") }),
      node("last all = Loop turns flag a", {
        body: {
          input: [port("i", [], ELEMENT.int64), port("going", [], ELEMENT.bool), port("state", [3])],
          node: [node("next = Add state x"), node("goes = Identity going"), node("row = Tanh next")],
          output: [port("goes", [], ELEMENT.bool), port("next", [3]), port("row", [3])],
        },
      }),
      node("items = SequenceConstruct last a"),
      node("first = SequenceAt items zero"),
      node("y = Mul all first"),
    ],
  },
  {
    input: [port("x", [3, 1, 2])],
    initializer: [
      weights("w", 1, 8, 2),
      weights("r", 1, 8, 2),
      weights("g", 2),
      integers("axes", [1]),
      integers("k", [2]),
    ],
    node: [
      node("all h = LSTM x w r", { hidden_size: 2, direction: "forward" }),
      node("s = Squeeze all axes"),
      node("n = LayerNormalization s g", { axis: -1 }),
      node("e = Einsum n h", { equation: "tbi,dbi->bt" }),
      node("top at = TopK e k", { axis: -1 }),
      node("m = ReduceMean top axes", { keepdims: 0 }),
      node("y = Cast m", { to: 6 }),
    ],
  },
  {
    input: [port("x", [1, 2, 3, 3])],
    initializer: [
      integers("size", [1, 2, 5, 4]),
      integers("reps", [1, 2, 1, 1]),
      weights("w", 4, 1, 2, 2),
      integers("axis", 3),
    ],
    node: [
      node("r = Resize x _ _ size", { mode: "linear" }),
      node("t = Tile r reps"),
      node("c = ConvTranspose t w", { strides: [2, 1], output_padding: [1, 0] }),
      node("a = AveragePool c", { kernel_shape: [2, 3], auto_pad: "SAME_UPPER" }),
      node("u = CumSum a axis"),
      node("s = Softmax u", { axis: 2 }),
      node("y = ArgMax s", { axis: 3 }),
    ],
  },
];

export const ONNX_SAMPLES: readonly (() => ModelProto)[] = GRAPHS.map((graph) => () => {
  const { node = [], input = [], initializer = [] } = structuredClone(graph);
  const whole = { node, input, initializer, output: [{ name: "y" }] };
  return create(ModelProtoSchema, { irVersion: 9n, opsetImport: [{ version: 20n }], graph: whole });
});

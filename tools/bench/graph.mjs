import { create, toBinary } from "@bufbuild/protobuf";
import { ModelProtoSchema } from "onnx-buf";
import { countOf, randomFloats } from "./random.mjs";

const FLOAT = 1;
const INT64 = 7;
const ATTRIBUTE = { float: 1, int: 2, string: 3, ints: 7 };

function attribute([name, value]) {
  if (Array.isArray(value)) return { name, type: ATTRIBUTE.ints, ints: value.map(BigInt) };
  if (typeof value === "string") return { name, type: ATTRIBUTE.string, s: new TextEncoder().encode(value) };
  return Number.isInteger(value)
    ? { name, type: ATTRIBUTE.int, i: BigInt(value) }
    : { name, type: ATTRIBUTE.float, f: value };
}

const floatValue = (name, shape) => {
  const dim = shape?.map((extent) => ({ value: { case: "dimValue", value: BigInt(extent) } }));
  return { name, type: { value: { case: "tensorType", value: { elemType: FLOAT, shape: dim && { dim } } } } };
};

/** Builds an ONNX model with one input, `x`, and seeded weights. */
export class Graph {
  nodes = [];
  initializers = [];

  #initializer(dataType, shape, data) {
    const name = `w${this.initializers.length}`;
    this.initializers.push({ name, dataType, dims: shape.map(BigInt), rawData: new Uint8Array(data.buffer) });
    return name;
  }

  weights(shape, scale) {
    return this.#initializer(FLOAT, shape, randomFloats(countOf(shape), scale, this.initializers.length));
  }

  floats(shape, values) {
    return this.#initializer(FLOAT, shape, Float32Array.from(values));
  }

  integers(values) {
    return this.#initializer(INT64, [values.length], BigInt64Array.from(values, BigInt));
  }

  op(opType, input, attributes = {}) {
    const name = `n${this.nodes.length}`;
    this.nodes.push({ name, opType, input, output: [name], attribute: Object.entries(attributes).map(attribute) });
    return name;
  }

  bytes(inputShape, output) {
    const graph = { name: "benchmark", node: this.nodes, initializer: this.initializers };
    const ends = { input: [floatValue("x", inputShape)], output: [floatValue(output)] };
    const model = create(ModelProtoSchema, {
      irVersion: 9n,
      opsetImport: [{ version: 20n }],
      graph: { ...graph, ...ends },
    });
    return toBinary(ModelProtoSchema, model);
  }
}

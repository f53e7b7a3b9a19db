// Writes ONNX files for tests, with a protobuf library and a schema that the importer does not use.
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { type DType, isFloat, type TensorValue, tensorOfElements, toBytes } from "@residua/ir-core";
import {
  type AttributeProtoSchema,
  type GraphProtoSchema,
  ModelProtoSchema,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from "onnx-buf";

export type GraphInit = MessageInitShape<typeof GraphProtoSchema>;
export type ModelInit = MessageInitShape<typeof ModelProtoSchema>;
export type TensorInit = MessageInitShape<typeof TensorProtoSchema>;
export type Dims = readonly (number | string)[];

export const TYPES = {
  float32: 1,
  uint8: 2,
  int8: 3,
  uint16: 4,
  int16: 5,
  int32: 6,
  int64: 7,
  bool: 9,
  float16: 10,
  float64: 11,
  uint32: 12,
  uint64: 13,
  bfloat16: 16,
} as const;

/** A float attribute whose value happens to be whole. Other numbers tell their own kind. */
export const real = (value: number): Real => ({ real: value });
type Real = { readonly real: number };
export type Attributes = Record<
  string,
  number | string | Real | number[] | string[] | TensorValue | { graph: GraphInit } | { refersTo: string }
>;

export const tensor = (dtype: DType, shape: readonly number[], ...elements: (number | bigint)[]): TensorValue =>
  tensorOfElements(dtype, shape, elements);
export const ints = (...elements: (number | bigint)[]): TensorValue => tensor("int64", [elements.length], ...elements);
export const floats = (...elements: number[]): TensorValue => tensor("float32", [elements.length], ...elements);
export const scalar = (value: number, dtype: DType = "float32"): TensorValue => tensor(dtype, [], value);

/** Elements that look random and are the same in every run: floats from -2 to 2, or integers from 0 to 4. */
export function scattered(shape: readonly number[], seed = 0, dtype: DType = "float32"): TensorValue {
  const elements = Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, i) => {
    const unit = (((i + 1 + 31 * seed) ** 2 * 7919) % 1009) / 1009;
    return isFloat(dtype) ? 4 * unit - 2 : Math.floor(5 * unit);
  });
  return tensorOfElements(dtype, shape, elements);
}

export const stored = (name: string, value: TensorValue): TensorInit => ({
  name,
  dataType: TYPES[value.dtype],
  dims: value.shape.map(BigInt),
  rawData: toBytes(value).bytes as Uint8Array<ArrayBuffer>,
});

export function declared(name: string, dtype?: DType, dims?: Dims): MessageInitShape<typeof ValueInfoProtoSchema> {
  const dim = dims?.map((each) => ({
    value:
      typeof each === "string"
        ? { case: "dimParam" as const, value: each }
        : { case: "dimValue" as const, value: BigInt(each) },
  }));
  return {
    name,
    type: dtype && { value: { case: "tensorType", value: { elemType: TYPES[dtype], shape: dim && { dim } } } },
  };
}

function attribute([name, value]: [string, Attributes[string]]): MessageInitShape<typeof AttributeProtoSchema> {
  const encoded = (text: string) => new TextEncoder().encode(text);
  if (typeof value === "string") return { name, type: 3, s: encoded(value) };
  if (typeof value === "number")
    return Number.isInteger(value) ? { name, type: 2, i: BigInt(value) } : { name, type: 1, f: value };
  if ("real" in value) return { name, type: 1, f: value.real };
  if ("graph" in value) return { name, type: 5, g: value.graph };
  if ("refersTo" in value) return { name, type: 1, refAttrName: value.refersTo };
  if ("dtype" in value) return { name, type: 4, t: stored(name, value) };
  if (value.every((item) => typeof item === "string")) return { name, type: 8, strings: value.map(encoded) };
  return value.every(Number.isInteger) ? { name, type: 7, ints: value.map(BigInt) } : { name, type: 6, floats: value };
}

export type NodeInit = NonNullable<GraphInit["node"]>[number];

/** `operator` may start with a domain. */
export function node(operator: string, input: string[], output: string[], attributes: Attributes = {}): NodeInit {
  const dot = operator.lastIndexOf(".");
  return {
    opType: operator.slice(dot + 1),
    domain: operator.slice(0, Math.max(dot, 0)),
    input,
    output,
    attribute: Object.entries(attributes).map(attribute),
  };
}

export function encode(graph: GraphInit, opset = 21, rest: ModelInit = {}): Uint8Array {
  const opsetImport = [{ version: BigInt(opset) }, { domain: "com.microsoft", version: 1n }];
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 10n, opsetImport, graph: { name: "test", ...graph }, ...rest } as ModelInit),
  );
}

/** A name, `""` for an input that is left out, or a constant. */
type Operand = string | TensorValue;

/** Collects a graph, in which values are names. */
export class Builder {
  readonly graph = {
    name: "test",
    node: [] as NodeInit[],
    initializer: [] as TensorInit[],
    input: [] as ReturnType<typeof declared>[],
  };
  private readonly makers: [string, (sizes: Record<string, number>) => TensorValue][] = [];
  private count = 0;

  constructor(private readonly prefix = "v") {}

  private fresh(): string {
    return `${this.prefix}${this.count++}`;
  }

  input(dims: Dims, dtype: DType = "float32"): string {
    const [name, seed] = [this.fresh(), this.count];
    this.graph.input.push(declared(name, dtype, dims));
    this.makers.push([
      name,
      (sizes) =>
        scattered(
          dims.map((dim) => (typeof dim === "string" ? sizes[dim]! : dim)),
          seed,
          dtype,
        ),
    ]);
    return name;
  }

  weights(...shape: number[]): TensorValue {
    return scattered(shape, ++this.count);
  }

  several(count: number, operator: string, operands: Operand[], attributes?: Attributes): string[] {
    const names = operands.map((operand) => {
      if (typeof operand === "string") return operand;
      this.graph.initializer.push(stored(this.fresh(), operand));
      return this.graph.initializer.at(-1)!.name!;
    });
    const outputs = Array.from({ length: count }, () => this.fresh());
    this.graph.node.push(node(operator, names, outputs, attributes));
    return outputs;
  }

  op(operator: string, operands: Operand[], attributes?: Attributes): string {
    return this.several(1, operator, operands, attributes)[0]!;
  }

  /** The extent of an axis, as exporters spell it. */
  extent(x: string, axis: number): string {
    return this.op("Gather", [this.op("Shape", [x]), scalar(axis, "int64")]);
  }

  subgraph(build: (inner: Builder) => string[], dtype?: DType): { graph: GraphInit } {
    const inner = new Builder(`${this.fresh()}_`);
    return { graph: inner.finish(build(inner), dtype) };
  }

  finish(outputs: string[], dtype?: DType): GraphInit {
    return { ...this.graph, output: outputs.map((name) => declared(name, dtype)) };
  }

  argumentsAt(sizes: Record<string, number>): Record<string, TensorValue> {
    return Object.fromEntries(this.makers.map(([name, make]) => [name, make(sizes)]));
  }
}

export type Build = (g: Builder) => string | string[];

export function built(build: Build, opset?: number): { bytes: Uint8Array; builder: Builder } {
  const builder = new Builder();
  return { bytes: encode(builder.finish([build(builder)].flat()), opset), builder };
}

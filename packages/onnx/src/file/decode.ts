// Protobuf to the structures of model.ts. The numbers are those of the fields in onnx.proto.
import { fromBytes, refuse, type Scalar } from "@residua/ir-core";
import { damaged, Fields } from "./message.js";
import type {
  Attribute,
  Declaration,
  DeclaredDim,
  DeclaredType,
  StoredFunction,
  StoredGraph,
  StoredModel,
  StoredNode,
  StoredTensor,
} from "./model.js";

/** How deep graphs, types and calls of functions may nest. */
export const MAX_NESTING = 100;

const UNDECLARED: DeclaredType = { kind: "undeclared" };
const emptyGraph = (): StoredGraph => ({ nodes: [], initializers: [], inputs: [], outputs: [] });
const domainOf = (name: string) => (name === "ai.onnx" ? "" : name);
const operatorName = (domain: string, name: string, overload: string) =>
  `${domain && `${domain}.`}${name}${overload && `:${overload}`}`;

type Visit = (field: number) => void;

class Decoder extends Fields {
  readonly externalFiles = new Set<string>();
  private depth = 0;

  private nested(visit: Visit): void {
    if (++this.depth > MAX_NESTING) refuse(`the model nests more than ${MAX_NESTING} graphs or types`);
    this.message(visit);
    this.depth--;
  }

  private pair<A>(into: Map<string, A>, readValue: () => A): void {
    let [key, value] = ["", undefined as A | undefined];
    this.message((field) => {
      if (field === 1) key = this.text();
      else if (field === 2) value = readValue();
    });
    if (value !== undefined) into.set(domainOf(key), value);
  }

  tensor(enter: (visit: Visit) => void = (visit) => this.message(visit)): StoredTensor {
    const tensor: StoredTensor = { name: "", elementType: 0, shape: [], chunks: [], integers: [] };
    const [dims, external] = [[] as Scalar[], new Map<string, string>()];
    enter((field) => {
      if (field === 1) this.integers(dims);
      else if (field === 2) tensor.elementType = this.number();
      else if (field === 4 || field === 10) tensor.chunks.push(this.floatBytes(field === 4 ? 4 : 8));
      else if (field === 5 || field === 7 || field === 11) this.integers(tensor.integers);
      else if (field === 8) tensor.name = this.text();
      else if (field === 9) tensor.chunks.push(this.bytes());
      else if (field === 13) this.pair(external, () => this.text());
      else if (field === 14 && this.number() === 1) tensor.external = external;
    });
    tensor.shape = dims.map(Number);
    if (tensor.external) this.externalFiles.add(external.get("location") ?? damaged("external data has no location"));
    return tensor;
  }

  private sparseTensor(): StoredTensor {
    const parts: StoredTensor[] = [];
    const dims: Scalar[] = [];
    this.message((field) => {
      if (field === 1 || field === 2) parts[field - 1] = this.tensor();
      else if (field === 3) this.integers(dims);
    });
    const [values, indices] = parts;
    if (!values || !indices) damaged("a sparse tensor lacks its values or its indices");
    return { ...values, sparse: { shape: dims.map(Number), indices } };
  }

  private dim(): DeclaredDim {
    let dim: DeclaredDim;
    this.message((field) => {
      if (field === 1 || field === 2) dim = field === 1 ? this.number() : this.text();
    });
    return dim;
  }

  private tensorType(): DeclaredType {
    let [elementType, shape] = [0, undefined as DeclaredDim[] | undefined];
    this.message((field) => {
      if (field === 1) elementType = this.number();
      else if (field === 2) {
        const dims: DeclaredDim[] = [];
        this.message((inner) => inner === 1 && dims.push(this.dim()));
        shape = dims;
      }
    });
    return { kind: "tensor", elementType, shape };
  }

  private type(): DeclaredType {
    let type = UNDECLARED;
    this.nested((field) => {
      if (field === 1) type = this.tensorType();
      else if (field === 5 || field === 8) type = { kind: field === 5 ? "map" : "sparse tensor" };
      else if (field === 4 || field === 9) {
        let content = UNDECLARED;
        this.message((inner) => {
          if (inner === 1) content = this.type();
        });
        type = { kind: field === 4 ? "sequence" : "optional", content };
      }
    });
    return type;
  }

  private declaration(): Declaration {
    const declared: Declaration = { name: "", type: UNDECLARED };
    this.message((field) => {
      if (field === 1) declared.name = this.text();
      else if (field === 2) declared.type = this.type();
    });
    return declared;
  }

  private attribute(): Attribute {
    const attribute: Attribute = { name: "", floats: [], integers: [], texts: [] };
    this.message((field) => {
      if (field === 1) attribute.name = this.text();
      else if (field === 2) attribute.floats.push(this.float());
      else if (field === 3 || field === 8) this.integers(attribute.integers);
      else if (field === 4 || field === 9) attribute.texts.push(this.text());
      else if (field === 5 || field === 22) attribute.tensor = field === 5 ? this.tensor() : this.sparseTensor();
      else if (field === 6) attribute.graph = this.graph();
      else if (field === 14) attribute.type = this.type();
      else if (field === 21) attribute.reference = this.text();
      else if (field === 7) {
        const bytes = this.floatBytes(4);
        for (const value of fromBytes({ dtype: "float32", shape: [bytes.length / 4], bytes }).data)
          attribute.floats.push(value as number);
      }
    });
    return attribute;
  }

  private node(): StoredNode {
    const node: StoredNode = { name: "", operator: "", domain: "", inputs: [], outputs: [], attributes: [] };
    let overload = "";
    this.message((field) => {
      if (field === 1 || field === 2) (field === 1 ? node.inputs : node.outputs).push(this.text());
      else if (field === 3) node.name = this.text();
      else if (field === 4) node.operator = this.text();
      else if (field === 5) node.attributes.push(this.attribute());
      else if (field === 7) node.domain = domainOf(this.text());
      else if (field === 8) overload = this.text();
    });
    node.operator = operatorName(node.domain, node.operator, overload);
    return node;
  }

  private graph(): StoredGraph {
    const graph = emptyGraph();
    this.nested((field) => {
      if (field === 1) graph.nodes.push(this.node());
      else if (field === 5 || field === 15) graph.initializers.push(field === 5 ? this.tensor() : this.sparseTensor());
      else if (field === 11 || field === 12) (field === 11 ? graph.inputs : graph.outputs).push(this.declaration());
    });
    return graph;
  }

  private function(into: Map<string, StoredFunction>): void {
    const fn: StoredFunction = { body: emptyGraph(), defaults: [], opsets: new Map() };
    let [name, domain, overload] = ["", "", ""];
    this.message((field) => {
      if (field === 1) name = this.text();
      else if (field === 4 || field === 5)
        (field === 4 ? fn.body.inputs : fn.body.outputs).push({ name: this.text(), type: UNDECLARED });
      else if (field === 7) fn.body.nodes.push(this.node());
      else if (field === 9) this.pair(fn.opsets, () => this.number());
      else if (field === 10) domain = domainOf(this.text());
      else if (field === 11) fn.defaults.push(this.attribute());
      else if (field === 13) overload = this.text();
    });
    into.set(operatorName(domain, name, overload), fn);
  }

  model(): StoredModel {
    let graph: StoredGraph | undefined;
    const [opsets, functions] = [new Map<string, number>(), new Map<string, StoredFunction>()];
    this.each((field) => {
      if (field === 7) graph = this.graph();
      else if (field === 8) this.pair(opsets, () => this.number());
      else if (field === 25) this.function(functions);
    });
    if (!graph) damaged("it holds no graph");
    if (opsets.size === 0) damaged("it names no opset");
    return { graph, opsets, functions, externalFiles: this.externalFiles };
  }
}

/** What a download leaves in place of a model, known by how it starts. No model starts so. */
const IMPOSTORS: readonly (readonly [RegExp, string])[] = [
  [/^$/, "the file is empty"],
  [/^version https:\/\/git-lfs/, "the file is a Git LFS pointer: fetch the model with `git lfs pull`"],
  [/^\s*<[!?a-z]/i, "the file is an HTML or XML page: download the raw model"],
  [/^\s*\{\s*"/, "the file is JSON"],
  [/^PK\p{Cc}\p{Cc}/u, "the file is a zip archive, as a PyTorch checkpoint is: unpack it, or export it to ONNX"],
  [/^.{4}ORTM/s, "the file is in ONNX Runtime's own format: use the .onnx file that it was made from"],
];

export function decodeModel(bytes: Uint8Array): StoredModel {
  const start = new TextDecoder().decode(bytes.subarray(0, 64));
  const impostor = IMPOSTORS.find(([pattern]) => pattern.test(start));
  return impostor ? refuse(`expected an ONNX model, but ${impostor[1]}`) : new Decoder(bytes).model();
}

export function decodeStoredTensor(bytes: Uint8Array): StoredTensor {
  const decoder = new Decoder(bytes);
  return decoder.tensor((visit) => decoder.each(visit));
}

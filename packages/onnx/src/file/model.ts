// The parts of onnx.proto that bear on what a model computes.
import type { Scalar } from "@residua/ir-core";

export interface StoredTensor {
  name: string;
  elementType: number;
  shape: number[];
  /** Little-endian elements, from `raw_data`, `float_data` or `double_data`. */
  chunks: Uint8Array[];
  /** Elements from one of the fields of integers. */
  integers: Scalar[];
  /** Where the elements are, if not in the model's own file. */
  external?: Map<string, string>;
  /** The dense shape and the places of the elements, if it is sparse. */
  sparse?: { shape: number[]; indices: StoredTensor };
}

/** An extent, a name, or neither. */
export type DeclaredDim = number | string | undefined;

export type DeclaredType =
  | { readonly kind: "tensor"; readonly elementType: number; readonly shape: DeclaredDim[] | undefined }
  | { readonly kind: "sequence" | "optional"; readonly content: DeclaredType }
  | { readonly kind: "map" | "sparse tensor" | "undeclared" };

export interface Declaration {
  name: string;
  type: DeclaredType;
}

export interface Attribute {
  name: string;
  /** The attribute of the enclosing function that this one stands for. */
  reference?: string;
  floats: number[];
  integers: Scalar[];
  texts: string[];
  tensor?: StoredTensor;
  graph?: StoredGraph;
  type?: DeclaredType;
}

export interface StoredNode {
  name: string;
  /** The operator, after its domain where that is not ONNX's own, and before any overload. */
  operator: string;
  domain: string;
  inputs: string[];
  outputs: string[];
  attributes: Attribute[];
}

export interface StoredGraph {
  nodes: StoredNode[];
  initializers: StoredTensor[];
  inputs: Declaration[];
  outputs: Declaration[];
}

export interface StoredFunction {
  body: StoredGraph;
  defaults: Attribute[];
  opsets: Map<string, number>;
}

export interface StoredModel {
  graph: StoredGraph;
  opsets: Map<string, number>;
  /** By the `operator` of the nodes that call them. */
  functions: Map<string, StoredFunction>;
  /** The files that any tensor keeps its elements in. */
  externalFiles: Set<string>;
}

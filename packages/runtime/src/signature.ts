import type { DType } from "./values/dtypes.js";

/** A fixed extent, the name of a size that the arguments settle, or `null` for one that the program works out. */
export type Extent = number | string | null;

export interface TensorSignature {
  readonly kind: "tensor";
  readonly dtype: DType;
  readonly shape: readonly Extent[];
  /** Where an ONNX model leaves even the rank open. `shape` is then empty. */
  readonly anyRank?: true;
}

/** The type of a value that can enter or leave a program. */
export type TypeSignature =
  | TensorSignature
  | { readonly kind: "tuple"; readonly fields: readonly TypeSignature[] }
  /** `index` is its place in the signature's `dataTypes`. */
  | { readonly kind: "data"; readonly name: string; readonly index: number };

export interface DataSignature {
  readonly name: string;
  /** Whether it is the prelude's `List`, for which an array is accepted. */
  readonly list: boolean;
  readonly constructors: readonly { readonly name: string; readonly fields: readonly TypeSignature[] }[];
}

export interface Signature {
  readonly params: readonly { readonly name: string; readonly type: TypeSignature }[];
  readonly result: TypeSignature;
  /** For an ONNX model: the names of the fields of `result`, a tuple, which is returned as an object. */
  readonly outputNames?: readonly string[];
  readonly dataTypes: readonly DataSignature[];
}

/** The tensors and data values that `types` hold directly or in tuples, in order. */
export const leavesOf = (types: readonly TypeSignature[]): TypeSignature[] =>
  types.flatMap((type) => (type.kind === "tuple" ? leavesOf(type.fields) : [type]));

export const isScalar = (type: TypeSignature): boolean => type.kind === "tensor" && type.shape.length === 0;

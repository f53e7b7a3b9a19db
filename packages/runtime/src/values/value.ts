import { ARRAYS, type DType, type Elements } from "./dtypes.js";

/** Elements in row-major order. 16-bit floats are held as their bits. */
export interface Tensor {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly data: Elements;
}

export type Scalar = number | bigint | boolean;

export interface DataValue {
  readonly ctor: string;
  readonly fields: readonly Value[];
}

/** An array is a tuple, or a `List`. */
export type Value = Tensor | Scalar | DataValue | readonly Value[];

export type NamedValues = { readonly [name: string]: Value };

/** In parameter order, or by parameter name. */
export type Arguments = readonly Value[] | NamedValues;

/** The value of `@main`, or an ONNX model's outputs by name. */
export type Result = Value | NamedValues;

export function countOf(shape: readonly number[]): number {
  let count = 1;
  for (const extent of shape) count *= extent;
  return count;
}

/** `set` for arrays that are known to be of one kind. */
export function copyElements(to: Elements, from: Elements): void {
  (to as Uint8Array).set(from as Uint8Array);
}

/** A copy that shares no memory with `tensor`, as the `slice` of a Node Buffer would. */
export const copyTensor = ({ dtype, shape, data }: Tensor): Tensor => ({
  dtype,
  shape: [...shape],
  data: Reflect.construct(ARRAYS[dtype], [data]),
});

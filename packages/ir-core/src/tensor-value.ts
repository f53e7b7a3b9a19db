import type { DType } from "./dtype.js";

const ARRAYS = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
} as const;

export type TypedArray =
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** Known elements, in row-major order. 16-bit floats are held as their bits. */
export interface TensorValue {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly data: TypedArray;
}

/** Little-endian elements at any alignment, so that a model's weights are never copied out of its file. */
export interface TensorBytes {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly bytes: Uint8Array;
}

export const elementCount = (shape: readonly number[]): number => shape.reduce((count, extent) => count * extent, 1);

export function zeroTensor(dtype: DType, shape: readonly number[]): TensorValue {
  return { dtype, shape, data: new ARRAYS[dtype](elementCount(shape)) };
}

export function toBytes({ dtype, shape, data }: TensorValue): TensorBytes {
  return { dtype, shape, bytes: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
}

/** A view of the bytes where they are aligned, else a copy. */
export function fromBytes({ dtype, shape, bytes }: TensorBytes): TensorValue {
  const Elements = ARRAYS[dtype];
  const aligned = bytes.byteOffset % Elements.BYTES_PER_ELEMENT === 0 ? bytes : new Uint8Array(bytes);
  return { dtype, shape, data: new Elements(aligned.buffer as ArrayBuffer, aligned.byteOffset, elementCount(shape)) };
}

const BYTES = {
  bool: 1,
  int8: 1,
  int16: 2,
  int32: 4,
  int64: 8,
  uint8: 1,
  uint16: 2,
  uint32: 4,
  uint64: 8,
  float16: 2,
  bfloat16: 2,
  float32: 4,
  float64: 8,
} as const;

/** The element type of a tensor. */
export type DType = keyof typeof BYTES;

/**
 * `index` is a mathematical integer that never wraps: extents, subscripts and loop counters. `address` is a place in
 * memory. Both are as wide as a pointer in a register, and take an 8-byte slot in memory on every target.
 */
export type ScalarType = DType | "index" | "address";

export const DTYPES = Object.keys(BYTES) as readonly DType[];

export const isDType = (name: string): name is DType => Object.hasOwn(BYTES, name);
export const byteWidth = (type: ScalarType): number => (type === "index" || type === "address" ? 8 : BYTES[type]);
export const isFloat = (type: ScalarType): boolean => type === "float32" || type === "float64" || isHalf(type);
export const isHalf = (type: ScalarType): boolean => type === "float16" || type === "bfloat16";
export const isSigned = (type: ScalarType): boolean => type === "index" || type.startsWith("int");
const isUnsigned = (type: ScalarType): boolean => type.startsWith("uint");
export const isInteger = (type: ScalarType): boolean => isSigned(type) || isUnsigned(type);
/** Whether JavaScript holds values of this type as `bigint`. */
export const isWide = (type: ScalarType): boolean => type === "int64" || type === "uint64";

/** The type in which values of `type` are added and multiplied: 16-bit floats are only a way to store. */
export const arithmeticType = <T extends ScalarType>(type: T): T | "float32" => (isHalf(type) ? "float32" : type);

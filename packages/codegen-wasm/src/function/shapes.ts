import { isSigned, type ScalarType, type ValueType } from "@residua/ir-core";
import type { WasmType } from "../binary/module.js";

export type ScalarShape = "i32" | "i64" | "f32" | "f64";
export type Shape = ScalarShape | "i32x4" | "i64x2" | "f32x4" | "f64x2";
type Shapes<S> = Partial<Record<ScalarType, S>>;

/** A narrow integer is always held extended to 32 bits. A lane of a mask is all ones or all zeros. */
const SHAPES: Record<number, Shapes<Shape>> = {
  1: {
    bool: "i32",
    int8: "i32",
    int16: "i32",
    int32: "i32",
    uint8: "i32",
    uint16: "i32",
    uint32: "i32",
    index: "i32",
    address: "i32",
    int64: "i64",
    uint64: "i64",
    float32: "f32",
    float64: "f64",
  },
  2: { bool: "i64x2", int64: "i64x2", uint64: "i64x2", float64: "f64x2" },
  4: {
    bool: "i32x4",
    int8: "i32x4",
    int16: "i32x4",
    uint8: "i32x4",
    uint16: "i32x4",
    int32: "i32x4",
    uint32: "i32x4",
    float32: "f32x4",
  },
};

export function shapeOf({ type, lanes }: ValueType): Shape {
  const shape = SHAPES[lanes]?.[type];
  if (!shape) throw new Error(`WebAssembly has no ${type}${lanes > 1 ? `x${lanes}` : ""}`);
  return shape;
}

export const wasmTypeOf = (value: ValueType): WasmType => (value.lanes > 1 ? "v128" : (shapeOf(value) as ScalarShape));

/** The ending of an instruction that comes in a signed and an unsigned form. */
export const signOf = (type: ScalarType): string => (isSigned(type) ? "_s" : "_u");

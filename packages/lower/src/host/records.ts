import {
  bitcast,
  type Expr,
  int,
  literal,
  load,
  offset,
  type ScalarType,
  type StatementBuilder,
} from "@residua/ir-core";
import { RECORD, SLOT_BYTES, slotOffsets } from "@residua/runtime";

export const NULL: Expr = bitcast("address", int(0));

export const int32 = (value: number): Expr => literal("int32", value);
export const zeroOf = (type: ScalarType): Expr => (type === "address" ? NULL : literal(type, 0));

export const loadAt = (type: ScalarType, base: Expr, bytes: number): Expr =>
  load(type, offset(base, int(bytes)), int(0));

export function storeAt(code: StatementBuilder, base: Expr, bytes: number, value: Expr): void {
  code.store(offset(base, int(bytes)), 0, value);
}

export const tagOf = (record: Expr): Expr => loadAt("int32", record, RECORD.tag);
export const extentOffset = (axis: number): number => RECORD.extents + axis * SLOT_BYTES;

/** Where values of `types` lie in a record of them. */
export const offsetsOf = (types: readonly ScalarType[]): number[] =>
  slotOffsets(types.map((type) => type === "address"));

export const typesOf = (values: readonly Expr[]): ScalarType[] => values.map((value) => value.type);

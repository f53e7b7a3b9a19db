import {
  type Dim,
  type Func,
  fieldTypesOf,
  type Local,
  type Module,
  printType,
  refuse,
  somePart,
  type TensorValue,
  type Type,
} from "@residua/ir-core";
import { evaluateExtent } from "@residua/ops";

export interface DataValue {
  readonly ctor: string;
  readonly fields: readonly Value[];
}

export interface ClosureValue {
  readonly fn: Func;
  readonly captured: ReadonlyMap<Local, Value>;
}

export interface CellValue {
  content: Value;
}

/** A tuple is an array, and a scalar is a tensor of rank 0. */
export type Value = TensorValue | readonly Value[] | DataValue | ClosureValue | CellValue;

export const isTuple = (value: Value): value is readonly Value[] => Array.isArray(value);

export function describeValue(value: Value): string {
  if (isTuple(value)) return `a tuple of ${value.length}`;
  if ("dtype" in value) return `a ${value.dtype} tensor of shape (${value.shape.join(", ")})`;
  if ("ctor" in value) return `${value.ctor} with ${value.fields.length} fields`;
  return "fn" in value ? "a function" : "a cell";
}

/** Whether `shape` agrees with `dims`. A size that is met for the first time takes the extent that it stands for. */
export function shapeFits(shape: readonly number[], dims: readonly Dim[], sizes: Map<string, number>): boolean {
  const fits = (dim: Dim, axis: number) => {
    if (dim === "?") return true;
    if (dim.kind === "size" && !sizes.has(dim.name)) sizes.set(dim.name, shape[axis]!);
    if (dim.kind === "literal") return dim.value === shape[axis];
    const isUnsettled = somePart(dim, (part) => part.kind === "size" && !sizes.has(part.name));
    return isUnsettled || evaluateExtent(dim, sizes) === shape[axis];
  };
  return shape.length === dims.length && dims.every(fits);
}

/** Refuses `value` unless it is data of the type of `param`, and adds to `sizes` those that it settles. */
export function checkArgument(module: Module, param: Local, value: Value, sizes: Map<string, number>): void {
  const pending: (readonly [Value, Type])[] = [[value, param.type]];
  for (const [part, type] of pending) {
    const mismatch = () => refuse(`%${param.name}: expected ${printType(type)}, but got ${describeValue(part)}`);
    const checkFields = (fields: readonly Value[], types: readonly Type[] | undefined) => {
      if (types?.length !== fields.length) mismatch();
      for (const [i, field] of fields.entries()) pending.push([field, types![i]!]);
    };
    if (isTuple(part)) checkFields(part, type.kind === "tuple" ? type.fields : undefined);
    else if ("ctor" in part) checkFields(part.fields, fieldTypesOf(module, type, part.ctor));
    else if (!("dtype" in part) || type.kind !== "tensor" || type.dtype !== part.dtype) mismatch();
    else if (!shapeFits(part.shape, type.shape, sizes)) mismatch();
  }
}

import type { DType } from "../dtype.js";
import { type ExprLike, lift } from "../scalar/algebra.js";
import type { Expr } from "../scalar/expr.js";

/**
 * An index expression over the program's sizes, which the parameters of `@main` fix for a whole run; or `?`, an
 * extent that each value carries for itself, and that unifies with any other.
 */
export type Dim = Expr | "?";

export interface TensorType {
  readonly kind: "tensor";
  readonly dtype: DType;
  readonly shape: readonly Dim[];
}

/** Equal only to itself. */
export interface TypeParameter {
  readonly kind: "parameter";
  readonly name: string;
}

export interface FunctionType {
  readonly kind: "function";
  readonly typeParams: readonly TypeParameter[];
  readonly params: readonly Type[];
  readonly result: Type;
}

export type Type =
  | TensorType
  | FunctionType
  | TypeParameter
  | { readonly kind: "tuple"; readonly fields: readonly Type[] }
  | { readonly kind: "data"; readonly name: string; readonly args: readonly Type[] }
  | { readonly kind: "ref"; readonly content: Type }
  /** Left for inference. A typed module has none. */
  | { readonly kind: "unknown" };

export const UNKNOWN: Type = { kind: "unknown" };
export const UNIT: Type = { kind: "tuple", fields: [] };

export function tensorType(dtype: DType, shape: readonly (ExprLike | "?")[] = []): TensorType {
  return { kind: "tensor", dtype, shape: shape.map((dim) => (dim === "?" ? dim : lift(dim))) };
}

export const tupleType = (fields: readonly Type[]): Type => ({ kind: "tuple", fields });
export const dataType = (name: string, args: readonly Type[] = []): Type => ({ kind: "data", name, args });
export const refType = (content: Type): Type => ({ kind: "ref", content });

export function functionType(
  params: readonly Type[],
  result: Type,
  typeParams: readonly TypeParameter[] = [],
): FunctionType {
  return { kind: "function", typeParams, params, result };
}

/** `type` with `f` applied to the types directly inside it. */
export function mapType(type: Type, f: (inner: Type) => Type): Type {
  switch (type.kind) {
    case "tensor":
    case "parameter":
    case "unknown":
      return type;
    case "function":
      return functionType(
        type.params.map((param) => f(param)),
        f(type.result),
        type.typeParams,
      );
    case "tuple":
      return tupleType(type.fields.map((field) => f(field)));
    case "data":
      return dataType(
        type.name,
        type.args.map((arg) => f(arg)),
      );
    case "ref":
      return refType(f(type.content));
  }
}

export function substituteTypes(type: Type, params: readonly TypeParameter[], args: readonly Type[]): Type {
  if (params.length === 0) return type;
  const visit = (inner: Type): Type =>
    inner.kind === "parameter" ? (args[params.indexOf(inner)] ?? inner) : mapType(inner, visit);
  return visit(type);
}

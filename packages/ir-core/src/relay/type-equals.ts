import { exprEquals } from "../scalar/equal.js";
import type { Expr } from "../scalar/expr.js";
import { type Dim, substituteTypes, type Type } from "./type.js";

function alike(first: Type, second: Type, sameDim: (a: Dim, b: Dim) => boolean): boolean {
  const all = (a: readonly Type[], b: readonly Type[]) => a.length === b.length && a.every((t, i) => same(t, b[i]!));
  const same = (a: Type, b: Type): boolean => {
    if (a === b) return true;
    switch (a.kind) {
      case "tensor":
        return (
          b.kind === "tensor" &&
          a.dtype === b.dtype &&
          a.shape.length === b.shape.length &&
          a.shape.every((dim, axis) => sameDim(dim, b.shape[axis]!))
        );
      case "function":
        return (
          b.kind === "function" &&
          a.typeParams.length === b.typeParams.length &&
          all(
            [...a.params, a.result],
            [...b.params, b.result].map((part) => substituteTypes(part, b.typeParams, a.typeParams)),
          )
        );
      case "tuple":
        return b.kind === "tuple" && all(a.fields, b.fields);
      case "data":
        return b.kind === "data" && a.name === b.name && all(a.args, b.args);
      case "ref":
        return b.kind === "ref" && same(a.content, b.content);
      case "parameter":
        return false;
      case "unknown":
        return b.kind === "unknown";
    }
  };
  return same(first, second);
}

/** Equality up to the names of bound type parameters. `?` equals only `?`. */
export function typeEquals(a: Type, b: Type, sameDim: (a: Expr, b: Expr) => boolean = exprEquals): boolean {
  return alike(a, b, (x, y) => (x === "?" || y === "?" ? x === y : sameDim(x, y)));
}

/** Whether a value of one type may stand where the other is expected: equality, with `?` matching any extent. */
export function typesFit(a: Type, b: Type, sameDim: (a: Expr, b: Expr) => boolean = exprEquals): boolean {
  return alike(a, b, (x, y) => x === "?" || y === "?" || sameDim(x, y));
}

// A `?` fits any extent, so a value's own type may say more or less than the type of the place that it reaches.
import { exprEquals, mapType, type Span, type Type, type TypeRules, tensorType, typeEquals } from "@residua/ir-core";
import type { Emitter } from "./emitter.js";
import type { Partial } from "./partial.js";

function innerTypes(type: Type): Type[] {
  const inner: Type[] = [];
  mapType(type, (part) => {
    inner.push(part);
    return part;
  });
  return inner;
}

/** A type that both fit, with `?` wherever they differ. */
export function commonType(a: Type, b: Type): Type {
  if (typeEquals(a, b)) return a;
  if (a.kind === "tensor" && b.kind === "tensor")
    return tensorType(
      a.dtype,
      a.shape.map((dim, axis) => {
        const other = b.shape[axis]!;
        return dim !== "?" && other !== "?" && exprEquals(dim, other) ? dim : "?";
      }),
    );
  const others = innerTypes(b).values();
  return mapType(a, (inner) => commonType(inner, others.next().value!));
}

/** `value`, bound again if `declared` states an extent that its own type does not: that is a check at run time. */
export function narrow(emitter: Emitter, rules: TypeRules, value: Partial, declared: Type, span?: Span): Partial {
  const { type } = value;
  if (type === declared || type.kind !== "tensor" || declared.kind !== "tensor" || !("atom" in value)) return value;
  const agrees = type.shape.map((dim, axis) => {
    const stated = declared.shape[axis]!;
    return stated === "?" || (dim !== "?" && (exprEquals(dim, stated) || rules.sameDim(dim, stated)));
  });
  if (!agrees.includes(false)) return value;
  const rebind = (from: typeof value, dims: typeof type.shape) => {
    const shape = type.shape.map((dim, axis) => (agrees[axis] ? dim : dims[axis]!));
    const target = tensorType(type.dtype, shape);
    return typeEquals(from.type, target) ? from : emitter.emit(from.atom, target, "t", span);
  };
  // By way of `?`, because two stated extents that differ would be a type error, and this code may never run.
  return rebind(rebind(value, Array(agrees.length).fill("?")), declared.shape);
}

import {
  constantOf,
  type Func,
  forEachBlock,
  type Module,
  mapType,
  type ScalarType,
  substituteTypes,
  type Type,
} from "@residua/ir-core";
import { simplified } from "@residua/ops";

/** The types of the variables that hold a value of `type`. */
export function slotsOf(type: Type): ScalarType[] {
  if (type.kind === "tuple") return type.fields.flatMap(slotsOf);
  return [type.kind === "tensor" && type.shape.length === 0 ? type.dtype : "address"];
}

/** Types that fit one another have one key. Fixed extents tell types apart only where the module has no `?`. */
export function typeKey(type: Type, hasOpenExtents: boolean): string {
  const keys = (types: readonly Type[]) => types.map((part) => typeKey(part, hasOpenExtents)).join(",");
  switch (type.kind) {
    case "tensor": {
      const extents = type.shape.map((dim) =>
        dim === "?" || hasOpenExtents ? "_" : (constantOf(simplified(dim)) ?? "_"),
      );
      return `${type.dtype}[${extents.join(",")}]`;
    }
    case "tuple":
      return `(${keys(type.fields)})`;
    case "function":
      return `fn(${keys([...type.params, type.result])})`;
    case "data":
      return `${type.name}<${keys(type.args)}>`;
    case "ref":
      return `ref(${keys([type.content])})`;
    case "parameter":
    case "unknown":
      return "?";
  }
}

export interface ConstructorInfo {
  readonly tag: number;
  readonly fields: readonly Type[];
  /** Whether its type has no other. */
  readonly alone: boolean;
}

/** Finds a constructor in a data type at its arguments. */
export function constructorFinder(module: Module): (type: Type, ctor: string) => ConstructorInfo {
  const tags = new Map<string, number>();
  for (const { constructors } of module.types.values())
    for (const [tag, { name }] of constructors.entries()) tags.set(name, tag);
  return (type, ctor) => {
    if (type.kind !== "data") throw new Error(`${ctor} does not make a ${type.kind}`);
    const { constructors, typeParams } = module.types.get(type.name)!;
    const tag = tags.get(ctor)!;
    const fields = constructors[tag]!.fields.map((field) => substituteTypes(field, typeParams, type.args));
    return { tag, fields, alone: constructors.length === 1 };
  };
}

/** Whether some tensor's type may not tell its shape: the module has a `?`. */
export function hasOpenExtents(module: Module): boolean {
  const seen = new Set<Type>();
  let found = false;
  const visit = (type: Type): Type => {
    if (type.kind === "tensor") found ||= type.shape.includes("?");
    else if (!seen.has(type)) mapType(type, visit);
    if (type.kind !== "tensor") seen.add(type);
    return type;
  };
  const visitHead = (fn: Func) => [fn.resultType, ...fn.params.map((param) => param.type)].forEach(visit);
  for (const { constructors } of module.types.values()) for (const { fields } of constructors) fields.forEach(visit);
  for (const fn of module.functions.values()) {
    visitHead(fn);
    forEachBlock(fn.body, ({ bindings }) => {
      for (const { local, term } of bindings) {
        visit(local.type);
        if (term.kind === "lambda") visitHead(term.fn);
      }
    });
  }
  return found;
}

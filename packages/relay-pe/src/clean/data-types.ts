import { type Module, mapType, type Type } from "@residua/ir-core";

/** The names of the data types that `types` mention, directly or through other data types. */
export function dataTypesIn(module: Module, types: Iterable<Type>): Set<string> {
  const found = new Set<string>();
  const pending = new Set(types);
  const add = (type: Type) => {
    pending.add(type);
    return type;
  };
  for (const type of pending) {
    mapType(type, add);
    if (type.kind !== "data" || found.has(type.name)) continue;
    found.add(type.name);
    for (const { fields } of module.types.get(type.name)!.constructors) fields.forEach(add);
  }
  return found;
}

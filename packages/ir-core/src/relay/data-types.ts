import type { Module } from "./module.js";
import { substituteTypes, type Type } from "./type.js";

/** The types of the fields of `ctor` in a value of `type`, if it is one of that type's constructors. */
export function fieldTypesOf(module: Pick<Module, "types">, type: Type, ctor: string): readonly Type[] | undefined {
  if (type.kind !== "data") return undefined;
  const { constructors, typeParams } = module.types.get(type.name)!;
  const found = constructors.find(({ name }) => name === ctor);
  return found?.fields.map((field) => substituteTypes(field, typeParams, type.args));
}

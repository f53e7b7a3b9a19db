import {
  attempt,
  constantOf,
  type Diagnostic,
  type Dim,
  isPreludeList,
  type Module,
  printType,
  refuse,
  substituteTypes,
  type Type,
} from "@residua/ir-core";
import { simplified } from "@residua/ops";
import type { DataSignature, Extent, Signature, TypeSignature } from "@residua/runtime";
import type * as E from "fp-ts/lib/Either.js";

/** A nested data type such as `Nest[A] { More(Nest[(A, A)]) }` has no end of instances. */
const MOST_INSTANCES_OF_A_TYPE = 1000;
const LONGEST_TYPE_NAME = 1 << 16;

export interface EntryTypes {
  readonly signature: Signature;
  /** The sizes that stand alone as an extent of an argument, which the caller therefore knows. */
  readonly sizes: readonly string[];
  /** Whether an argument has an extent such as `2 * n`, which only the program can check. */
  readonly hasDerivedExtents: boolean;
}

/** What the caller of `@main` sees of its type. */
export function entryTypesOf(module: Module, outputNames?: readonly string[]): EntryTypes {
  const main = module.functions.get("main") ?? refuse("there is no @main to run");
  const dataTypes: DataSignature[] = [];
  const places = new Map<string, number>();
  const instanceCounts = new Map<string, number>();
  const waiting: (() => void)[] = [];
  const sizes = new Set<string>();
  let hasDerivedExtents = false;
  let inParams = true;

  function extentOf(dim: Dim): Extent {
    if (dim === "?") return null;
    const extent = simplified(dim);
    if (extent.kind === "size" && inParams) sizes.add(extent.name);
    const shown = extent.kind === "size" ? extent.name : (constantOf(extent) ?? null);
    hasDerivedExtents ||= inParams && shown === null;
    return shown;
  }

  function describe(type: Type, what: string): TypeSignature {
    if (type.kind === "tensor") return { kind: "tensor", dtype: type.dtype, shape: type.shape.map(extentOf) };
    if (type.kind === "tuple") return { kind: "tuple", fields: type.fields.map((field) => describe(field, what)) };
    const name = printType(type);
    if (type.kind !== "data")
      refuse(`${what} holds ${name}, but only tensors, tuples and data types can enter or leave @main`, main.span);
    if (!places.has(name)) {
      const count = (instanceCounts.get(type.name) ?? 0) + 1;
      if (count > MOST_INSTANCES_OF_A_TYPE || name.length > LONGEST_TYPE_NAME)
        refuse(
          `${what} holds ${type.name} at ever larger type arguments, so it cannot enter or leave @main`,
          main.span,
        );
      instanceCounts.set(type.name, count);
      const index = places.size;
      places.set(name, index);
      const definition = module.types.get(type.name)!;
      waiting.push(() => {
        const constructors = definition.constructors.map((ctor) => ({
          name: ctor.name,
          fields: ctor.fields.map((field) => describe(substituteTypes(field, definition.typeParams, type.args), what)),
        }));
        dataTypes[index] = { name, list: isPreludeList(definition), constructors };
      });
    }
    return { kind: "data", name, index: places.get(name)! };
  }

  function describeFully(type: Type, what: string): TypeSignature {
    const described = describe(type, what);
    for (const work of waiting) work();
    waiting.length = 0;
    return described;
  }

  const params = main.params.map(({ name, type }) => ({ name, type: describeFully(type, `the parameter %${name}`) }));
  inParams = false;
  const value = describeFully(main.resultType, "the result");
  // A tuple of one field lies in memory just as the field does.
  const result: TypeSignature = outputNames && value.kind !== "tuple" ? { kind: "tuple", fields: [value] } : value;
  const signature = { params, result, dataTypes, ...(outputNames && { outputNames }) };
  return { signature, sizes: [...sizes], hasDerivedExtents };
}

export function signatureOf(module: Module, outputNames?: readonly string[]): E.Either<Diagnostic, Signature> {
  return attempt(() => entryTypesOf(module, outputNames).signature);
}

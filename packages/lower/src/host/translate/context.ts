import {
  constantTensor,
  elementCount,
  type Module,
  type Size,
  size,
  type TensorBytes,
  type Type,
} from "@residua/ir-core";
import type { OperatorTable } from "@residua/ops";
import type { Definition, Procedure } from "../flow.js";
import { type ConstructorInfo, constructorFinder, typeKey } from "../types.js";
import type { Dispatchers } from "./dispatch.js";
import type { Known } from "./meaning.js";

/** What the translations of a module's functions share. */
export class Context {
  readonly globals = new Map<string, Procedure>();
  readonly findConstructor: (type: Type, ctor: string) => ConstructorInfo;
  private readonly constants = new Map<TensorBytes, Known>();
  private readonly keys = new Map<Type, string>();
  private readonly nameCounts = new Map<string, number>();

  /** Where it `checksExtents`, a type does not prove a shape, so each tensor is measured as it arrives. */
  constructor(
    readonly module: Module,
    readonly operators: OperatorTable,
    readonly dispatchers: Dispatchers,
    readonly checksExtents: boolean,
    readonly optimise: (procedure: Procedure, definition: Definition) => Definition,
  ) {
    this.findConstructor = constructorFinder(module);
  }

  /** How often `name` has been counted, this time included. */
  count(name: string): number {
    const count = (this.nameCounts.get(name) ?? 0) + 1;
    this.nameCounts.set(name, count);
    return count;
  }

  /** `name` starts with `%`, as no named dimension does. */
  freshSize(name: string): Size {
    const count = this.count(name);
    return size(count > 1 ? `${name}#${count}` : name);
  }

  keyOf(type: Type): string {
    const key = this.keys.get(type) ?? typeKey(type, this.checksExtents);
    this.keys.set(type, key);
    return key;
  }

  constant(value: TensorBytes): Known {
    const known = this.constants.get(value) ?? {
      kind: "known",
      tensor: constantTensor(value),
      basis: elementCount(value.shape),
    };
    this.constants.set(value, known);
    return known;
  }
}

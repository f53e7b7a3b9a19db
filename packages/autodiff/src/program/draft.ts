import {
  type Constructor,
  type DataDefinition,
  dataType,
  type Func,
  type Global,
  globalAtom,
  type Module,
  substituteTypes,
  type Type,
  type TypeParameter,
  typeOfFunc,
} from "@residua/ir-core";

export type DataType = Extract<Type, { kind: "data" }>;

/** A new data type, open to more constructors. */
export interface OpenType {
  readonly type: Type;
  /** Returns the name that the constructor was given. */
  readonly add: (hint: string, fields: readonly Type[]) => string;
}

/** A module under construction. Whatever is added gets a name that nothing else in it has. */
export class Draft {
  readonly types: Map<string, DataDefinition>;
  readonly functions: Map<string, Func>;
  /** For each name in use, the next suffix to try. */
  private readonly names = new Map<string, number>();

  constructor(private readonly original: Module) {
    this.types = new Map(original.types);
    this.functions = new Map(original.functions);
    for (const name of original.functions.keys()) this.names.set(name, 2);
    for (const { name, constructors } of original.types.values()) {
      this.names.set(name, 2);
      for (const ctor of constructors) this.names.set(ctor.name, 2);
    }
  }

  freshName(hint: string): string {
    const stem = hint.replace(/\W/g, "_").replace(/^(?![A-Za-z])/, "f");
    let name = stem;
    while (this.names.has(name)) {
      const suffix = this.names.get(stem)!;
      this.names.set(stem, suffix + 1);
      name = `${stem}_${suffix}`;
    }
    this.names.set(name, 2);
    return name;
  }

  /** Names of types and constructors start with a capital, which keeps them apart from dtypes and operators. */
  private capitalName(hint: string): string {
    return this.freshName(hint.replace(/^[^A-Za-z]*/, "").replace(/^.?/, (first) => first.toUpperCase() || "T"));
  }

  openType(hint: string, typeParams: readonly TypeParameter[] = []): OpenType {
    const name = this.capitalName(hint);
    const constructors: Constructor[] = [];
    this.types.set(name, { name, typeParams, constructors });
    const add = (ctorHint: string, fields: readonly Type[]) => {
      const ctor = this.capitalName(ctorHint);
      constructors.push({ name: ctor, fields });
      return ctor;
    };
    return { type: dataType(name), add };
  }

  constructorsOf({ name, args }: DataType): Constructor[] {
    const { typeParams, constructors } = this.types.get(name)!;
    return constructors.map((ctor) => ({
      name: ctor.name,
      fields: ctor.fields.map((field) => substituteTypes(field, typeParams, args)),
    }));
  }

  fieldsOf(type: Type, ctor: string): readonly Type[] {
    const { name, args } = type as DataType;
    const { typeParams, constructors } = this.types.get(name)!;
    const { fields } = constructors.find((candidate) => candidate.name === ctor)!;
    return fields.map((field) => substituteTypes(field, typeParams, args));
  }

  global(name: string): Global {
    return globalAtom(name, typeOfFunc(this.functions.get(name)!));
  }

  /** Changes the field types of the given definitions. */
  retype(definitions: Iterable<DataDefinition>, change: (type: Type) => Type): void {
    for (const definition of [...definitions]) {
      const constructors = definition.constructors.map(({ name, fields }) => ({ name, fields: fields.map(change) }));
      this.types.set(definition.name, { ...definition, constructors });
    }
  }

  finish(): Module {
    return { ...this.original, types: this.types, functions: this.functions };
  }
}

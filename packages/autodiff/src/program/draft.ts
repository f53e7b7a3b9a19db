import {
  type Constructor,
  type DataDefinition,
  dataType,
  type Func,
  fieldTypesOf,
  type Global,
  globalAtom,
  type Module,
  Names,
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
  private readonly names: Names;

  constructor(private readonly original: Module) {
    this.types = new Map(original.types);
    this.functions = new Map(original.functions);
    const declared = [...original.types.values()].flatMap((type) => [type, ...type.constructors]);
    this.names = new Names([...original.functions.keys(), ...declared.map(({ name }) => name)]);
  }

  freshName(hint: string): string {
    return this.names.fresh(hint.replace(/\W/g, "_").replace(/^(?![A-Za-z])/, "f"));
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
    return fieldTypesOf(this, type, ctor)!;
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

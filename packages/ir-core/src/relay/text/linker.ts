import { refuse, type Span } from "../../diagnostic.js";
import { didYouMean } from "../../did-you-mean.js";
import { DTYPES } from "../../dtype.js";
import type { DataDefinition } from "../module.js";
import { dataType, functionType, mapType, type Type } from "../type.js";
import { typeEquals } from "../type-equals.js";
import { parseDefinitions } from "./parse-definitions.js";
import { PRELUDE_FUNCTIONS, PRELUDE_TYPES } from "./prelude.js";
import type { FunctionSyntax, ModuleSyntax } from "./syntax.js";

export type Origin = "module" | "prelude";

let parsedPreludeTypes: ModuleSyntax | undefined;

function preludeTypes(): ModuleSyntax {
  parsedPreludeTypes ??= parseDefinitions(PRELUDE_TYPES);
  return parsedPreludeTypes;
}

const freeName = (name: string, taken: ReadonlyMap<string, unknown>): string =>
  taken.has(name) ? freeName(`prelude_${name}`, taken) : name;

/** The definition as one type, so that two can be compared up to the names of their parameters. */
function outline({ typeParams, constructors }: DataDefinition): Type {
  const sorted = constructors.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return functionType(
    sorted.map(({ name, fields }) => dataType(name, fields)),
    dataType(""),
    typeParams,
  );
}

/**
 * Resolves the names of globals, types and constructors, and brings in the prelude's definitions as they are used.
 * The prelude always means its own definitions: one whose name the module has taken is renamed, unless it is a type
 * that the module has only repeated, as modules printed by TVM do.
 */
export class Linker {
  /** Grows while it is iterated, as bodies name more of the prelude. */
  readonly functions = new Map<string, { readonly syntax: FunctionSyntax; readonly origin: Origin }>();
  readonly types = new Map<string, DataDefinition>();
  private readonly importedTypes = new Map<string, string>();

  constructor(private readonly own: ModuleSyntax) {
    for (const [name, syntax] of own.functions) this.functions.set(name, { syntax, origin: "module" });
    for (const definition of own.types.values()) this.define(definition, "module");
  }

  private define(definition: DataDefinition, origin: Origin, name = definition.name): void {
    const constructors = definition.constructors.map((ctor) => {
      const span = origin === "module" ? this.own.constructors.get(ctor.name)!.span : undefined;
      const resolve = (field: Type): Type =>
        field.kind === "unknown"
          ? refuse(`the fields of ${ctor.name} need their types in full`, span)
          : mapType(field, resolve);
      return {
        name: origin === "module" ? ctor.name : freeName(ctor.name, this.own.constructors),
        fields: ctor.fields.map((field) => this.type(resolve(field), origin, span)),
      };
    });
    this.types.set(name, { name, typeParams: definition.typeParams, constructors });
  }

  private repeats(name: string): boolean {
    const own = this.own.types.get(name);
    const usesOwnList = name === "Tree" && this.own.types.has("List") && !this.repeats("List");
    return own !== undefined && !usesOwnList && typeEquals(outline(own), outline(preludeTypes().types.get(name)!));
  }

  private importType(name: string): string {
    const known = this.importedTypes.get(name);
    if (known) return known;
    if (this.repeats(name)) return name;
    const renamed = freeName(name, this.own.types);
    this.importedTypes.set(name, renamed);
    this.define(preludeTypes().types.get(name)!, "prelude", renamed);
    return renamed;
  }

  type(type: Type, origin: Origin, near?: Span): Type {
    const resolve = (inner: Type) => this.type(inner, origin, near);
    if (type.kind !== "data") return mapType(type, resolve);
    const span = this.own.reader.typeSpans.get(type) ?? near;
    const own = origin === "module" ? this.own.types.get(type.name) : undefined;
    const definition = own ?? preludeTypes().types.get(type.name);
    if (!definition) {
      const known = [...this.own.types.keys(), ...preludeTypes().types.keys(), ...DTYPES, "Tensor"];
      refuse(`the type ${type.name} is not defined${didYouMean(type.name, known)}`, span);
    }
    const arity = definition.typeParams.length;
    if (type.args.length !== arity)
      refuse(`${type.name} takes ${arity} type argument${arity === 1 ? "" : "s"}, not ${type.args.length}`, span);
    return dataType(own ? type.name : this.importType(type.name), type.args.map(resolve));
  }

  global(name: string, origin: Origin, span: Span): string {
    if (origin === "module" && this.own.functions.has(name)) return name;
    if (!Object.hasOwn(PRELUDE_FUNCTIONS, name)) {
      const known = [...this.own.functions.keys(), ...Object.keys(PRELUDE_FUNCTIONS)];
      refuse(`@${name} is not defined${didYouMean(name, known, "@")}`, span);
    }
    const renamed = freeName(name, this.own.functions);
    if (!this.functions.has(renamed)) {
      const { functions } = parseDefinitions(`def @${name}${PRELUDE_FUNCTIONS[name]}`);
      this.functions.set(renamed, { syntax: functions.get(name)!, origin: "prelude" });
    }
    return renamed;
  }

  /** A lower-case name that is used on a line above its constructor's declaration means an operator. */
  ctor(name: string, origin: Origin, line: number): { name: string; arity: number } | undefined {
    const own = origin === "module" ? this.own.constructors.get(name) : undefined;
    const capital = name < "[";
    if (own) return capital || own.span.line <= line ? { name, arity: own.arity } : undefined;
    for (const definition of capital ? preludeTypes().types.values() : []) {
      const found = definition.constructors.find((candidate) => candidate.name === name);
      if (!found) continue;
      this.importType(definition.name);
      const renamed = this.importedTypes.has(definition.name) ? freeName(name, this.own.constructors) : name;
      return { name: renamed, arity: found.fields.length };
    }
    return undefined;
  }

  unknownConstructor(name: string, span: Span): never {
    const known = [...this.own.constructors.keys(), ...preludeTypes().constructors.keys()];
    return refuse(`there is no constructor ${name}${didYouMean(name, known)}`, span);
  }
}

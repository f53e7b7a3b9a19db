import { byteWidth, type ScalarType, type ValueType } from "@residua/ir-core";
import { boxMacros, callable, type Parameter } from "./boxes.js";

const SCALARS: Partial<Record<ScalarType, readonly [tag: string, name: string]>> = {
  bool: ["bool", "bool"],
  int8: ["i8", "int8_t"],
  int16: ["i16", "int16_t"],
  int32: ["i32", "int32_t"],
  int64: ["i64", "int64_t"],
  uint8: ["u8", "uint8_t"],
  uint16: ["u16", "uint16_t"],
  uint32: ["u32", "uint32_t"],
  uint64: ["u64", "uint64_t"],
  float32: ["f32", "float"],
  float64: ["f64", "double"],
  index: ["i64", "int64_t"],
  address: ["address", "char *"],
};

function spellings(type: ScalarType): readonly [string, string] {
  const found = SCALARS[type];
  if (!found) throw new Error(`C has no ${type}`);
  return found;
}

/** The integers of `width` bytes a lane. */
export const signedOf = (width: number, lanes: number): ValueType => ({ type: width > 4 ? "int64" : "int32", lanes });
export const unsignedOf = (width: number, lanes: number): ValueType => ({
  type: width > 4 ? "uint64" : "uint32",
  lanes,
});

/** A mask is a vector of integers that are all ones or all zeros. This is its type where nothing suggests a width. */
export const plainMask = (lanes: number): ValueType => signedOf(lanes === 2 ? 8 : 4, lanes);

/** The short name of a type, as helpers end in it. */
export function tagOf(value: ValueType): string {
  if (value.lanes === 1) return spellings(value.type)[0];
  return value.type === "bool" ? tagOf(plainMask(value.lanes)) : `${spellings(value.type)[0]}x${value.lanes}`;
}

/** The types and helpers of one source file. Each is defined when first used, after those that it uses. */
export class Unit {
  private readonly definitions = new Map<string, string>();
  private widestParameter = 0;

  /** Gives `name`. */
  define(name: string, write: (name: string) => string): string {
    if (!this.definitions.has(name)) this.definitions.set(name, write(name));
    return name;
  }

  type(value: ValueType): string {
    if (value.lanes === 1) return spellings(value.type)[1];
    const { type, lanes } = value.type === "bool" ? plainMask(value.lanes) : value;
    return this.define(
      tagOf(value),
      (name) => `typedef ${spellings(type)[1]} ${name} __attribute__((vector_size(${byteWidth(type) * lanes})));`,
    );
  }

  declaration(value: ValueType, name: string): string {
    return value.type === "address" ? `char *${name}` : `${this.type(value)} ${name}`;
  }

  /** The type through which memory is reached: it holds values of many types in turn, at any alignment. */
  memoryType(value: ValueType): string {
    return this.define(
      `mem_${tagOf(value)}`,
      (name) => `typedef ${this.type(value)} ${name} __attribute__((may_alias, aligned(1)));`,
    );
  }

  parameter(value: ValueType, name: string): Parameter {
    const declaration = this.declaration(value, name);
    const bytes = byteWidth(value.type === "bool" ? plainMask(value.lanes).type : value.type) * value.lanes;
    if (bytes <= 16) return { name, declaration };
    this.widestParameter = Math.max(this.widestParameter, bytes);
    const wideType = this.type(value);
    this.define(`box_${wideType}`, (box) => `typedef struct __attribute__((packed)) { ${wideType} value; } ${box};`);
    return { name, declaration, wideType };
  }

  /** A function of the parameters `a`, `b` and `c`, named for what it does and the types that tell it apart. */
  helper(name: string, result: ValueType, params: readonly ValueType[], body: () => string): string {
    return this.define(name, () => {
      const { declarator, opening, macro } = callable(
        name,
        params.map((param, i) => this.parameter(param, "abc"[i]!)),
      );
      const lines = body().replace(/^(?!#)/gm, "  ");
      return `INLINE ${this.declaration(result, declarator)} {\n${opening}${lines}\n}${macro ? `\n${macro}` : ""}`;
    });
  }

  text(): string {
    const all = [...this.definitions.values()];
    const isType = (definition: string) => definition.startsWith("typedef");
    const boxing = this.widestParameter > 0 ? [boxMacros(this.widestParameter)] : [];
    return [all.filter(isType).join("\n"), ...boxing, ...all.filter((definition) => !isType(definition))].join("\n\n");
  }
}

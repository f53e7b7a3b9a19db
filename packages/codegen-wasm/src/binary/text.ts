// The text format, read back from the encoded instructions, so that it shows exactly what runs.
import { type DefinedFunction, MAX_PAGES, NO_RESULT, VALUE_CODES, type WasmModule, type WasmType } from "./module.js";
import { opcodes } from "./opcodes.js";

/** Deeper code is indented no further, which keeps the text linear in the program. */
const MAX_INDENT = 40;

class ByteReader {
  private readonly view: DataView;
  position = 0;

  constructor(bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  private skip(count: number): number {
    this.position += count;
    return this.position - count;
  }

  byte = (): number => this.view.getUint8(this.skip(1));
  word = (): number => this.view.getUint32(this.skip(4), true);
  float32 = (): number => this.view.getFloat32(this.skip(4), true);
  float64 = (): number => this.view.getFloat64(this.skip(8), true);
  unsigned = (): number => Number(this.integer(false));

  integer(signed: boolean): bigint {
    let [value, bits, byte] = [0n, 0, 0x80];
    for (; byte & 0x80; bits += 7) {
      byte = this.byte();
      value |= BigInt(byte & 0x7f) << BigInt(bits);
    }
    return signed ? BigInt.asIntN(bits, value) : value;
  }
}

const times = <A>(count: number, read: () => A): A[] => Array.from({ length: count }, read);
const clause = (word: string, types: readonly WasmType[]) => (types.length > 0 ? ` (${word} ${types.join(" ")})` : "");
const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");

function printFloat(value: number): string {
  if (Number.isFinite(value)) return Object.is(value, -0) ? "-0" : String(value);
  return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

function readBlockType(reader: ByteReader): string[] {
  const type = Number(reader.integer(true));
  if (type >= 0) return [`(type ${type})`];
  if ((type & 0x7f) === NO_RESULT) return [];
  return [`(result ${Object.entries(VALUE_CODES).find(([, code]) => code === (type & 0x7f))![0]})`];
}

function readImmediates(name: string, reader: ByteReader, functionNames: readonly string[]): (string | number)[] {
  if (/load|store|atomic/.test(name)) {
    const [alignment, offset] = times(2, reader.unsigned) as [number, number];
    const access = [...(offset > 0 ? [`offset=${offset}`] : []), `align=${2 ** alignment}`];
    return name.endsWith("_lane") ? [...access, reader.byte()] : access;
  }
  if (/^(local|global)\.|^br(_if)?$|_lane$/.test(name)) return [reader.unsigned()];
  switch (name) {
    case "block":
    case "loop":
    case "if":
      return readBlockType(reader);
    case "br_table":
      return times(reader.unsigned() + 1, reader.unsigned);
    case "call":
      return [`$${functionNames[reader.unsigned()]}`];
    case "i32.const":
    case "i64.const":
      return [String(reader.integer(true))];
    case "f32.const":
      return [printFloat(reader.float32())];
    case "f64.const":
      return [printFloat(reader.float64())];
    case "v128.const":
      return ["i32x4", ...times(4, () => `0x${hex(reader.word(), 8)}`)];
    case "i8x16.shuffle":
      return times(16, reader.byte);
    case "memory.copy":
    case "memory.fill":
      reader.position += name === "memory.copy" ? 2 : 1;
      return [];
    default:
      return [];
  }
}

function instructionNames(): Map<number, string> {
  const names = new Map<number, string>();
  for (const [family, codes] of Object.entries(opcodes()))
    for (const [name, code] of codes) names.set(code, family ? `${family}.${name}` : name);
  return names;
}

export function printModule(module: WasmModule): string {
  const instructions = instructionNames();
  const functionNames = [...module.imports, ...module.functions].map(({ name }) => name);
  const printSignature = (index: number) =>
    clause("param", module.signatures[index]!.params) + clause("result", module.signatures[index]!.results);
  const lines = ["(module"];

  function printFunction({ name, signature, locals, code }: DefinedFunction): void {
    lines.push(`  (func $${name} (type ${signature})${printSignature(signature)}${clause("local", locals)}`);
    const reader = new ByteReader(code);
    let depth = 2;
    while (reader.position < code.length) {
      const first = reader.byte();
      const instruction = instructions.get(first >= 0xfc ? (first << 16) + reader.unsigned() : first)!;
      if (instruction === "end" || instruction === "else") depth--;
      const text = [instruction, ...readImmediates(instruction, reader, functionNames)].join(" ");
      lines.push("  ".repeat(Math.min(depth, MAX_INDENT)) + text);
      if (["block", "loop", "if", "else"].includes(instruction)) depth++;
    }
    lines.push("  )");
  }

  for (const index of module.signatures.keys()) lines.push(`  (type (func${printSignature(index)}))`);
  for (const { name, signature } of module.imports)
    lines.push(`  (import "${name.replace(":", '" "')}" (func $${name} (type ${signature})))`);
  lines.push(`  (import "env" "memory" (memory 1 ${MAX_PAGES}${module.shared ? " shared" : ""}))`);
  for (const type of module.globals)
    lines.push(`  (global (mut ${type}) (${type}.const ${type === "v128" ? "i64x2 0 0" : "0"}))`);
  for (const [name, index] of module.exports) lines.push(`  (export "${name}" (func $${functionNames[index]}))`);
  for (const defined of module.functions) printFunction(defined);
  return `${lines.join("\n")}\n)\n`;
}

import { ByteWriter } from "./byte-writer.js";
import { type DefinedFunction, MAX_PAGES, VALUE_CODES, type WasmModule, type WasmType } from "./module.js";

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const SECTIONS = { custom: 0, type: 1, import: 2, function: 3, global: 6, export: 7, code: 10 } as const;
const END = 0x0b;

/** The instruction that gives each type's zero. */
const ZEROS: Record<WasmType, readonly number[]> = {
  i32: [0x41, 0],
  i64: [0x42, 0],
  f32: [0x43, 0, 0, 0, 0],
  f64: [0x44, 0, 0, 0, 0, 0, 0, 0, 0],
  v128: [0xfd, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
};

function writeFunction(out: ByteWriter, { locals, code }: DefinedFunction): void {
  const runs: { type: WasmType; count: number }[] = [];
  for (const type of locals) {
    if (runs.at(-1)?.type === type) runs.at(-1)!.count++;
    else runs.push({ type, count: 1 });
  }
  out.list(runs, ({ type, count }) => {
    out.unsigned(count);
    out.byte(VALUE_CODES[type]);
  });
  out.bytes(code);
  out.byte(END);
}

function writeNames(out: ByteWriter, module: WasmModule): void {
  out.name("name");
  out.byte(1);
  out.sized(() =>
    out.list([...module.imports, ...module.functions], ({ name }, index) => {
      out.unsigned(index);
      out.name(name);
    }),
  );
}

/** `memoryFlagsAt` is the place of the one byte that says whether the imported memory is shared. */
export function encodeModule(
  module: WasmModule,
  names: boolean,
): { code: Uint8Array<ArrayBuffer>; memoryFlagsAt: number; fusable: number[] } {
  const out = new ByteWriter();
  const writeTypes = (types: readonly WasmType[]) => out.list(types, (type) => out.byte(VALUE_CODES[type]));
  const section = (id: keyof typeof SECTIONS, write: () => void) => {
    out.byte(SECTIONS[id]);
    out.sized(write);
  };
  const listSection = <A>(id: keyof typeof SECTIONS, items: readonly A[], write: (item: A) => void) => {
    if (items.length > 0) section(id, () => out.list(items, write));
  };

  out.bytes(HEADER);
  listSection("type", module.signatures, ({ params, results }) => {
    out.byte(0x60);
    writeTypes(params);
    writeTypes(results);
  });
  let limitsLength = 0;
  section("import", () => {
    out.unsigned(module.imports.length + 1);
    for (const { name, signature } of module.imports) {
      for (const part of name.split(":")) out.name(part);
      out.byte(0);
      out.unsigned(signature);
    }
    out.name("env");
    out.name("memory");
    out.byte(2);
    const limitsStart = out.length;
    out.bytes([module.shared ? 3 : 1, 1]);
    out.unsigned(MAX_PAGES);
    limitsLength = out.length - limitsStart;
  });
  const memoryFlagsAt = out.length - limitsLength;
  listSection("function", module.functions, ({ signature }) => out.unsigned(signature));
  listSection("global", module.globals, (type) => out.bytes([VALUE_CODES[type], 1, ...ZEROS[type], END]));
  listSection("export", [...module.exports], ([name, index]) => {
    out.name(name);
    out.byte(0);
    out.unsigned(index);
  });
  const fusable: number[] = [];
  let codeEnd = 0;
  listSection("code", module.functions, (defined) => {
    out.sized(() => writeFunction(out, defined));
    codeEnd = out.length;
    for (const place of defined.fusable) fusable.push(codeEnd - 1 - defined.code.length + place);
  });
  // The section's length has been put in front of it since.
  const shift = out.length - codeEnd;
  if (names) section("custom", () => writeNames(out, module));
  return { code: out.take(), memoryFlagsAt, fusable: fusable.map((place) => place + shift) };
}

/** `code` with a section at its end that engines ignore, and whose last bytes are `contents`. */
export function withCustomSection(code: Uint8Array, name: string, contents: Uint8Array): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter();
  out.bytes(code);
  out.byte(SECTIONS.custom);
  out.sized(() => {
    out.name(name);
    out.bytes(contents);
  });
  return out.take();
}

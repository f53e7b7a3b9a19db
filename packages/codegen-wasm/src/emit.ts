import {
  eq,
  int,
  type LoopFunction,
  type LoopProgram,
  literal,
  load,
  PREFETCH_REACH,
  refuse,
  StatementBuilder,
  TRUE,
} from "@residua/ir-core";
import { ByteWriter } from "./binary/byte-writer.js";
import { encodeModule } from "./binary/encode.js";
import type { DefinedFunction, WasmModule } from "./binary/module.js";
import { printModule } from "./binary/text.js";
import { emitFunction } from "./function/calls.js";
import { Frame } from "./function/frame.js";
import { ABORTED } from "./function/statements.js";
import { CONSTANTS_OFFSET, MAX_THREADS } from "./layout.js";
import { ENGINE_ARITY, Linker } from "./linker.js";

export interface WasmOptions {
  /** Whether the engine has relaxed SIMD, and so a fused multiply-add. Off by default. */
  readonly relaxedSimd?: boolean | undefined;
  /** Whether the memory is shared, as threads need and as lets it grow under its views. On by default. */
  readonly shared?: boolean | undefined;
  /** Whether to name the functions, for profilers. Off by default. */
  readonly names?: boolean | undefined;
}

/**
 * A module, and the layout of the memory that it imports as `env.memory`. Each export of the program gives 1, or 0 if
 * it aborts. Where the program needs them, it also imports `env.reserve(bytes)` and `env.clock()`.
 */
export interface WasmImage {
  readonly code: Uint8Array<ArrayBuffer>;
  readonly shared: boolean;
  /** The place in `code` of the byte that says so. */
  readonly memoryFlagsAt: number;
  /** The places in `code` of each `mul` and `add` that a loader with relaxed SIMD may turn into one `relaxed_madd`. */
  readonly fusable: readonly number[];
  readonly constantsOffset: number;
  readonly workspaceOffset: number;
  readonly workspaceBytes: number;
  /** 1 for a program that starts no tasks. */
  readonly threads: number;
}

const ENGINE_LOCALS = 50_000;
const ENGINE_FUNCTION_BYTES = 7_500_000;

function entryPoint(name: string, mayAbort: boolean): LoopFunction {
  const b = new StatementBuilder();
  if (mayAbort) b.store(ABORTED, 0, literal("int32", 0));
  b.call(name, []);
  b.emit({ kind: "return", values: [mayAbort ? eq(load("int32", ABORTED, int(0)), 0) : TRUE] });
  return { name: `export:${name}`, params: [], results: [TRUE], body: b.statements };
}

function assembleFunction(linker: Linker, code: ByteWriter, fn: LoopFunction): DefinedFunction {
  const frame = new Frame(linker, code, fn.results);
  emitFunction(frame, fn);
  if (frame.locals.length > ENGINE_LOCALS)
    refuse(`a function keeps ${frame.locals.length} values at once, and WebAssembly engines allow ${ENGINE_LOCALS}`);
  if (code.length > ENGINE_FUNCTION_BYTES)
    refuse(`a function takes ${code.length} bytes, and WebAssembly engines allow ${ENGINE_FUNCTION_BYTES}`);
  const locals = frame.locals.slice(Math.min(fn.params.length, ENGINE_ARITY));
  const signature = linker.signature(fn.params, fn.results);
  return { name: fn.name, signature, locals, code: code.take(), fusable: frame.fusable };
}

function assemble(program: LoopProgram, options: WasmOptions): { module: WasmModule; linker: Linker } {
  const { relaxedSimd = false, shared = true } = options;
  const linker = new Linker(program, shared ? Math.min(program.threads, MAX_THREADS) : 1, relaxedSimd);
  const exports = new Map<string, number>();
  for (const name of program.exports) {
    const entry = entryPoint(name, linker.mayAbort.has(name));
    linker.define(entry);
    exports.set(name, linker.functionIndex(entry.name));
  }
  for (const name of linker.pool.exports) exports.set(name, linker.functionIndex(name));

  const code = new ByteWriter();
  const functions: DefinedFunction[] = [];
  // The list grows as the functions in it call others.
  for (const name of linker.called.items) functions.push(assembleFunction(linker, code, linker.lookUp(name)));
  const module: WasmModule = {
    signatures: linker.signatures.items,
    imports: linker.imports.items,
    globals: linker.globals.items,
    functions,
    exports,
    shared,
  };
  return { module, linker };
}

/** The program must be free of sizes, 16-bit floats and the operations that lowering expands. */
export function emitWasm(program: LoopProgram, options: WasmOptions = {}): WasmImage {
  const { module, linker } = assemble(program, options);
  return {
    ...encodeModule(module, options.names ?? false),
    shared: module.shared,
    constantsOffset: CONSTANTS_OFFSET,
    workspaceOffset: linker.workspaceOffset,
    // A prefetch is a real load here. Pages that are never written cost nothing.
    workspaceBytes: Math.max(program.workspaceBytes, PREFETCH_REACH),
    threads: linker.pool.threads,
  };
}

/** The module that `emitWasm` writes, in the text format. */
export function printWat(program: LoopProgram, options: WasmOptions = {}): string {
  return printModule(assemble(program, options).module);
}

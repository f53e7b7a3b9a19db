export const VALUE_CODES = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b } as const;
export const NO_RESULT = 0x40;
export const MAX_PAGES = 65536;

export type WasmType = keyof typeof VALUE_CODES;

export interface Signature {
  readonly params: readonly WasmType[];
  readonly results: readonly WasmType[];
}

export interface DeclaredFunction {
  readonly name: string;
  /** A position in the module's signatures. */
  readonly signature: number;
}

export interface DefinedFunction extends DeclaredFunction {
  readonly locals: readonly WasmType[];
  /** Encoded instructions, without the closing `end`. */
  readonly code: Uint8Array;
  /** The places in `code` of the halves of multiply-adds. */
  readonly fusable: readonly number[];
}

/** What both the binary and the text are written from. Imports come first in the numbering of functions. */
export interface WasmModule {
  readonly signatures: readonly Signature[];
  /** Each is named `module:field`. */
  readonly imports: readonly DeclaredFunction[];
  readonly functions: readonly DefinedFunction[];
  readonly globals: readonly WasmType[];
  readonly exports: ReadonlyMap<string, number>;
  readonly shared: boolean;
}

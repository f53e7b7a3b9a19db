// What ties the files of a built model together. weights.bin opens with a stamp and model.wasm closes with the same
// one: "RESIDUA", the version of the format in a byte, and eight bytes that are a fingerprint of the whole build.
import type { Description } from "../abi.js";
import { ResiduaError } from "../error.js";
import type { WasmImage } from "../machine/index.js";

const FORMAT_VERSION = 1;
export const STAMP_BYTES = 16;
/** The stamp and then zeros, so that weights stay aligned when the file is mapped into memory. */
export const WEIGHTS_HEADER_BYTES = 64;

const MAGIC = "RESIDUA";

/** What index.js knows of the other files. */
export interface Manifest {
  readonly fingerprint: readonly number[];
  readonly description: Description;
  readonly image: Omit<WasmImage, "code">;
  readonly wasmBytes: number;
  /** Where the list of `encodePlaces` begins in model.wasm. The stamp follows it. */
  readonly placesAt: number;
  readonly weightsBytes: number;
  readonly constantBytes: number;
  /** Whether the weights went through `packWeights`. */
  readonly packed: boolean;
}

export function stampOf(fingerprint: readonly number[]): Uint8Array {
  return Uint8Array.of(...Array.from(MAGIC, (letter) => letter.charCodeAt(0)), FORMAT_VERSION, ...fingerprint);
}

function checkFile(name: string, file: Uint8Array, length: number, stampAt: number, { fingerprint }: Manifest): void {
  const refuse = (reason: string): never => {
    throw new ResiduaError(`${name} ${reason}`);
  };
  const differsAt = stampOf(fingerprint).findIndex((byte, i) => byte !== file[stampAt + i]);
  if (differsAt < 0 && file.length === length) return;
  if (file[0] === "<".charCodeAt(0)) refuse("is a web page: is the server serving the file at that address?");
  if (differsAt < 0 || file.length < stampAt + STAMP_BYTES)
    refuse(`is truncated or belongs to another model: expected ${length} bytes, got ${file.length}`);
  if (differsAt === MAGIC.length) refuse(`has format version ${file[stampAt + differsAt]}, expected ${FORMAT_VERSION}`);
  refuse("belongs to another model, or to another build of this one");
}

export const checkWeights = (file: Uint8Array, manifest: Manifest): void =>
  checkFile("weights.bin", file, manifest.weightsBytes, 0, manifest);

export const checkWasm = (file: Uint8Array, manifest: Manifest): void =>
  checkFile("model.wasm", file, manifest.wasmBytes, manifest.wasmBytes - STAMP_BYTES, manifest);

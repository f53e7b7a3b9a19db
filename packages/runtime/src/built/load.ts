import { createProgram } from "../compiled-program.js";
import { ResiduaError } from "../error.js";
import { availableThreads, hasRelaxedSimd, loadWasmMachine, type Machine } from "../machine/index.js";
import type { Program } from "../program.js";
import { showValue } from "../values/traverse.js";
import { type FileSource, readFile } from "./files.js";
import { checkWasm, checkWeights, type Manifest, STAMP_BYTES, WEIGHTS_HEADER_BYTES } from "./format.js";
import { unpackWeights } from "./packing.js";
import { relax } from "./relax.js";

export interface LoadOptions {
  readonly wasm?: FileSource | Promise<FileSource>;
  readonly weights?: FileSource | Promise<FileSource>;
  readonly threads?: number;
}

function checkOptions(options: LoadOptions): void {
  if (Object.prototype.toString.call(options) !== "[object Object]")
    throw new ResiduaError(`expected an object of options, such as { wasm, weights }, got ${showValue(options)}`);
  const stray = Object.keys(options).find((name) => !["wasm", "weights", "threads"].includes(name));
  if (stray) throw new ResiduaError(`there is no option ${stray}: the options are wasm, weights and threads`);
  const { threads = 1 } = options;
  if (!Number.isInteger(threads) || threads < 1)
    throw new ResiduaError(`option threads: expected a positive integer, got ${showValue(threads)}`);
}

function startMachine(file: Uint8Array, manifest: Manifest, threads: number): Promise<Machine> {
  checkWasm(file, manifest);
  const code = new Uint8Array(file);
  if (hasRelaxedSimd()) relax(code, code.subarray(manifest.placesAt, -STAMP_BYTES));
  return loadWasmMachine({ ...manifest.image, code, threads: Math.min(threads, manifest.image.threads) });
}

/** The `load` of a built model. `beside` has the addresses of its files, in the form that bundlers recognise. */
export async function load(
  manifest: Manifest,
  beside: Readonly<Record<"wasm" | "weights", () => URL>>,
  options: LoadOptions = {},
): Promise<Program> {
  checkOptions(options);
  const threads = Math.min(options.threads ?? Number.POSITIVE_INFINITY, availableThreads());
  const [machine, weights] = await Promise.all([
    readFile("wasm", options.wasm, beside.wasm).then((file) => startMachine(file, manifest, threads)),
    readFile("weights", options.weights, beside.weights),
  ]);
  checkWeights(weights, manifest);
  const stored = weights.subarray(WEIGHTS_HEADER_BYTES);
  const constants = machine.bytes.subarray(machine.constantsOffset, machine.constantsOffset + manifest.constantBytes);
  if (manifest.packed) unpackWeights(stored, constants);
  else constants.set(stored);
  return createProgram(machine, manifest.description);
}

import { emitWasm, wasmTarget, withCustomSection } from "@residua/codegen-wasm";
import { joinBytes } from "@residua/ir-core";
import { encodePlaces, LOADER_SOURCE, type Manifest, packWeights, stampOf } from "@residua/runtime";
import type { Compilation } from "../../compile/compilation.js";
import { throwing } from "../../compile/refusals.js";
import type { Build } from "../build.js";
import { utf8 } from "../text.js";
import { constantsOf, fingerprintOf, weightsFile } from "../weights.js";
import { declarations } from "./declarations.js";

/** The escape keeps a user's name from closing a script element that the module is pasted into. */
const literal = (manifest: Manifest) => JSON.stringify(manifest).replaceAll("<", "\\u003c");

const loaderModule = (manifest: Manifest) => `// Built by Residua. index.d.ts describes it.
${LOADER_SOURCE}
const manifest = ${literal(manifest)};
const beside = {
  wasm: () => new URL("./model.wasm", import.meta.url),
  weights: () => new URL("./weights.bin", import.meta.url),
};

export const load = (options) => runtime.load(manifest, beside, options);
`;

export function buildWasm(compilation: Compilation, threads: number, packed: boolean): Build {
  const lowered = compilation.lower(wasmTarget({ threads }));
  const { program, description } = lowered;
  const { code, fusable, ...image } = throwing(() => emitWasm(program));
  const constants = constantsOf(lowered);
  const stored = packed ? packWeights(constants) : constants;
  const fingerprint = fingerprintOf(code, stored);
  const trailer = joinBytes([encodePlaces(fusable), stampOf(fingerprint)]);
  const wasm = withCustomSection(code, "residua", trailer);
  const weights = weightsFile(fingerprint, stored);
  const manifest = {
    fingerprint,
    description,
    image,
    wasmBytes: wasm.length,
    placesAt: wasm.length - trailer.length,
    weightsBytes: weights.length,
    constantBytes: constants.length,
    packed,
  };
  const files = new Map([
    ["index.js", utf8(loaderModule(manifest))],
    ["index.d.ts", utf8(declarations(description.signature))],
    ["model.wasm", wasm],
    ["weights.bin", weights],
  ]);
  return { files, flags: [] };
}

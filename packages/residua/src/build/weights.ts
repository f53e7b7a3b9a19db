import { mixHash } from "@residua/ir-core";
import type { Lowered } from "@residua/lower";
import { stampOf, WEIGHTS_HEADER_BYTES } from "@residua/runtime";
import { constantWriter } from "../compile/back-ends.js";

export function constantsOf(lowered: Lowered): Uint8Array {
  const constants = new Uint8Array(lowered.program.constantBytes);
  constantWriter(lowered)(constants);
  return constants;
}

/** Eight bytes that tell one build from another. They guard against mix-ups, and not against forgery. */
export function fingerprintOf(...parts: readonly Uint8Array[]): number[] {
  let [first, second] = [1, 2];
  for (const part of parts) {
    const words = new Int32Array(part.buffer, part.byteOffset, part.length >>> 2);
    for (const run of [words, part.subarray(words.byteLength), [part.length]])
      for (let i = 0; i < run.length; i++) {
        first = mixHash(first, run[i]!);
        second = mixHash(second ^ run[i]!, first);
      }
  }
  return [...new Uint8Array(Int32Array.of(first, second).buffer)];
}

export function weightsFile(fingerprint: readonly number[], stored: Uint8Array): Uint8Array<ArrayBuffer> {
  const file = new Uint8Array(WEIGHTS_HEADER_BYTES + stored.length);
  file.set(stampOf(fingerprint));
  file.set(stored, WEIGHTS_HEADER_BYTES);
  return file;
}

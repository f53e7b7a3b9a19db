import type { Target } from "@residua/ir-core";
import { MAX_THREADS } from "./layout.js";

/** A module cannot ask about its processor, so the caches are those that nearly every one has. */
export function wasmTarget(options: { readonly threads: number; readonly relaxedSimd?: boolean | undefined }): Target {
  return {
    vectorBytes: 16,
    // V8 keeps one of the sixteen of x86-64 for itself.
    registers: 15,
    fma: options.relaxedSimd ?? false,
    jit: true,
    l1Bytes: 32 * 1024,
    l2Bytes: 512 * 1024,
    threads: Math.min(options.threads, MAX_THREADS),
  };
}

import type { ProfiledKernel } from "@residua/lower";
import { type Machine, refuseDisposed } from "@residua/runtime";
import type { BackEnd } from "./back-ends.js";
import { measurePeak } from "./peak.js";

export interface KernelProfile {
  readonly name: string;
  readonly template: string;
  /** The source operators that it computes. */
  readonly origins: readonly string[];
  readonly calls: number;
  /** Over all its calls, as is `operations`. */
  readonly ms: number;
  /** Floating-point operations of the plain algorithm. */
  readonly operations: number;
  readonly gflops: number;
  /** `gflops` over what the program's threads reach in a loop of bare arithmetic. Winograd's method can pass 1. */
  readonly shareOfPeak: number;
}

/** Gives the totals of each place that runs a kernel, in program order, and starts them afresh. */
export function profileReader(
  machine: Machine,
  kernels: readonly ProfiledKernel[],
  backEnd: BackEnd,
): () => KernelProfile[] {
  const totalsAt = (offset: number) =>
    new Float64Array(machine.bytes.buffer, machine.bytes.byteOffset + machine.workspaceOffset + offset, 3);
  for (const { totals } of kernels) totalsAt(totals).fill(0);
  let peak: number | undefined;
  return () =>
    kernels.map(({ totals, ...kernel }) => {
      if (machine.bytes.length === 0) refuseDisposed("program");
      peak ??= measurePeak(backEnd);
      const [ms = 0, calls = 0, operations = 0] = totalsAt(totals);
      totalsAt(totals).fill(0);
      const gflops = ms > 0 ? operations / ms / 1e6 : 0;
      return { ...kernel, calls, ms, operations, gflops, shareOfPeak: gflops / peak / machine.threads };
    });
}

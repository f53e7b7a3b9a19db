import type { ProfiledKernel } from "@residua/lower";
import type { Machine } from "@residua/runtime";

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
}

/** Gives the totals of each place that runs a kernel, in program order, and starts them afresh. */
export function profileReader(machine: Machine, kernels: readonly ProfiledKernel[]): () => KernelProfile[] {
  const read = () =>
    kernels.map(({ totals, ...kernel }) => {
      const { buffer, byteOffset } = machine.bytes;
      const view = new Float64Array(buffer, byteOffset + machine.workspaceOffset + totals, 3);
      const profile = { ...kernel, ms: view[0]!, calls: view[1]!, operations: view[2]! };
      view.fill(0);
      return profile;
    });
  read();
  return read;
}

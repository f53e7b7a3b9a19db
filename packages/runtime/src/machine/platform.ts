/**
 * One of Node's own modules, where there are any. Bundlers see no import in this, and leave it alone.
 * @internal Its type would make users install Node's.
 */
export const builtin: typeof process.getBuiltinModule = (name: string) =>
  globalThis.process?.getBuiltinModule?.(name) as never;

/** A container's share of the processors, which Node 20 does not take into account. */
function processorQuota(): number {
  try {
    const [quota, period] = builtin("node:fs").readFileSync("/sys/fs/cgroup/cpu.max", "utf8").split(" ");
    return Math.ceil(Number(quota) / Number(period)) || Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

let available: number | undefined;

/** How many threads can run at once here: 1 on a page that is not cross-origin isolated, and in a worklet. */
export function availableThreads(): number {
  if (available !== undefined) return available;
  const os = builtin("node:os");
  if (os) available = Math.min(os.availableParallelism(), processorQuota());
  else available = hasWebWorkers() ? navigator.hardwareConcurrency || 1 : 1;
  return available;
}

/** Whether there are Web Workers that can share memory. */
export const hasWebWorkers = (): boolean => typeof Worker === "function" && globalThis.crossOriginIsolated === true;

/** A module whose function `f` gives a lane of `f32x4.relaxed_madd(2, 3, 4)`. */
// biome-ignore format: bytes
const RELAXED_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 125, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10, 31, 1, 29, 0,
  67, 0, 0, 0, 64, 253, 19, 67, 0, 0, 64, 64, 253, 19, 67, 0, 0, 128, 64, 253, 19, 253, 133, 2, 253, 31, 0, 11,
];

/** Whether the engine has relaxed SIMD, with the operands in their final order, which early drafts did not. */
export function hasRelaxedSimd(): boolean {
  const code = new Uint8Array(RELAXED_PROBE);
  if (!WebAssembly.validate(code)) return false;
  return (new WebAssembly.Instance(new WebAssembly.Module(code)).exports.f as () => number)() === 10;
}

/** A page's main thread may not block. */
export function mayWait(memory: WebAssembly.Memory): boolean {
  try {
    Atomics.wait(new Int32Array(memory.buffer), 0, 1, 0);
    return true;
  } catch {
    return false;
  }
}

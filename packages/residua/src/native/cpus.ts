import type { Target } from "@residua/ir-core";
import { ResiduaError } from "@residua/runtime";

export interface Cpu extends Pick<Target, "vectorBytes" | "registers" | "fma" | "l1Bytes" | "l2Bytes"> {
  /** For GCC and Clang. */
  readonly flags: readonly string[];
}

const KIB = 1024;
const narrow = { vectorBytes: 16, registers: 16, fma: false, l1Bytes: 32 * KIB, l2Bytes: 256 * KIB };

/** The families of processor that C is tuned for, each with the least caches that its members have. */
const CPUS = {
  avx512: {
    vectorBytes: 64,
    registers: 32,
    fma: true,
    l1Bytes: 32 * KIB,
    l2Bytes: 1024 * KIB,
    flags: ["-march=skylake-avx512", "-mprefer-vector-width=512"],
  },
  avx2: { ...narrow, vectorBytes: 32, fma: true, flags: ["-march=haswell"] },
  sse4: { ...narrow, flags: ["-msse4.2"] },
  neon: { ...narrow, registers: 32, fma: true, flags: [] },
  generic: { ...narrow, flags: [] },
} satisfies Record<string, Cpu>;

const ALIASES: Readonly<Record<string, CpuName>> = {
  "x86-64-v4": "avx512",
  "x86-64-v3": "avx2",
  "x86-64-v2": "sse4",
  "x86-64": "generic",
  sse: "generic",
  sse2: "generic",
  aarch64: "neon",
  arm64: "neon",
};

export type CpuName = keyof typeof CPUS;

/** The most threads that a pool of native threads has. */
export const MAX_THREADS = 256;

export function cpuName(name: string): CpuName {
  const spelling = name.toLowerCase().replace("_", "-").replace("avx-", "avx");
  if (Object.hasOwn(CPUS, spelling)) return spelling as CpuName;
  if (Object.hasOwn(ALIASES, spelling)) return ALIASES[spelling]!;
  throw new ResiduaError(`cpu must be native, ${Object.keys(CPUS).join(", ")}, but is ${JSON.stringify(name)}`);
}

export const cpuNamed = (name: CpuName): Cpu => CPUS[name];

export function targetFor({ flags: _, ...cpu }: Cpu, threads: number): Target {
  return { ...cpu, jit: false, threads: Math.min(threads, MAX_THREADS) };
}

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "vitest";

export interface Toolchain {
  readonly name: string;
  readonly command: readonly string[];
  /** What `build` is told. */
  readonly cpu: string;
  readonly vectorBytes: number;
  readonly runner?: readonly string[];
  /** Whether it only looks for races. */
  readonly forThreads?: boolean;
}

const STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"];
const SANITIZED = ["-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"];

const hasFeature = (name: string) => readFileSync("/proc/cpuinfo", "utf8").includes(` ${name} `);

function allToolchains(): Toolchain[] {
  const x86 = (feature: string, toolchain: Toolchain) => (hasFeature(feature) ? [toolchain] : []);
  return [
    { name: "gcc with sanitizers", command: ["gcc", ...SANITIZED], cpu: "generic", vectorBytes: 16 },
    { name: "clang", command: ["clang", "-O2", "-march=native"], cpu: "native", vectorBytes: 32 },
    ...x86("sse4_2", { name: "gcc for SSE4", command: ["gcc", "-O2", "-msse4.2"], cpu: "sse4", vectorBytes: 16 }),
    ...x86("avx2", { name: "gcc for AVX2", command: ["gcc", "-O2", "-march=haswell"], cpu: "avx2", vectorBytes: 32 }),
    ...x86("avx512vl", {
      name: "gcc for AVX-512",
      command: ["gcc", "-O2", "-march=skylake-avx512"],
      cpu: "avx512",
      vectorBytes: 64,
    }),
    {
      name: "gcc for AArch64",
      command: ["aarch64-linux-gnu-gcc", "-O2", "-static"],
      cpu: "neon",
      vectorBytes: 16,
      runner: ["qemu-aarch64"],
    },
    {
      name: "gcc with the thread sanitizer",
      command: ["gcc", "-O1", "-fsanitize=thread"],
      cpu: "generic",
      vectorBytes: 16,
      // It needs the address space laid out as older kernels do.
      runner: ["setarch", "-R"],
      forThreads: true,
    },
  ];
}

export const EVERY_TOOLCHAIN: boolean = process.env.TOOLCHAINS === "all";

/** The machine's own compiler, or with `TOOLCHAINS=all` those that `.ci/run` installs. */
export const TOOLCHAINS: readonly Toolchain[] = EVERY_TOOLCHAIN
  ? allToolchains()
  : [{ name: "cc", command: [process.env.CC ?? "cc", "-O1"], cpu: "generic", vectorBytes: 16 }];

/** What a command prints. It must succeed, and say nothing on standard error. */
export function outputOf(folder: string, [command, ...args]: readonly string[]): Buffer {
  const { error, status, stdout, stderr } = spawnSync(command!, args, { cwd: folder, maxBuffer: 2 ** 28 });
  expect({ error, status, stderr: String(stderr).slice(0, 3000) }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

export function compileAndRun(folder: string, { command, runner = [] }: Toolchain, args: readonly string[]): Buffer {
  outputOf(folder, [...command, ...STRICT, ...args, "-lm", "-o", "program"]);
  return outputOf(folder, [...runner, "./program"]);
}

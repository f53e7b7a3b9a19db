// What `#native` is in Node. Elsewhere it is unavailable.ts.
import { emitC } from "@residua/codegen-c";
import type { LoopProgram } from "@residua/ir-core";
import { type Machine, ResiduaError } from "@residua/runtime";
import { loadAddon } from "./addon.js";
import { type LibrarySource, withLibrary, withLibraryAsync } from "./c-compiler.js";
import { type Cpu, type CpuName, cpuName, cpuNamed } from "./cpus.js";
import { NativeMachine } from "./native-machine.js";
import type { NativeOptions } from "./options.js";
import { threadsUsedBy } from "./thread-pool-source.js";

export { watchHeap } from "./heap.js";

const OPTIMISATION = ["-O2", "-fno-math-errno", "-fno-trapping-math", "-fno-tree-vectorize"];

/** Each runs the code of those before it. */
const X86_FAMILIES: readonly CpuName[] = ["generic", "sse4", "avx2", "avx512"];

/** This machine's processor, or the family `name`, which need not be one that runs here. */
export function nativeCpu(name = "native"): Cpu {
  if (name !== "native") return cpuNamed(cpuName(name));
  const { cpu, l1Bytes = 0, l2Bytes = 0 } = loadAddon();
  return l1Bytes > 0 && l2Bytes > 0 ? { ...cpuNamed(cpu), l1Bytes, l2Bytes } : cpuNamed(cpu);
}

function checkRunsHere(name = "native"): void {
  const own = loadAddon().cpu;
  const family = name === "native" ? own : cpuName(name);
  if (!["generic", own, ...X86_FAMILIES.slice(0, X86_FAMILIES.indexOf(own) + 1)].includes(family))
    throw new ResiduaError(`code for the cpu ${family} cannot run on this machine, whose cpu is ${own}`);
}

function prepare(program: LoopProgram, options: NativeOptions): [LibrarySource, (path: string) => Machine] {
  checkRunsHere(options.cpu);
  const source = {
    text: emitC(program, { divisible: true }),
    flags: [...OPTIMISATION, ...nativeCpu(options.cpu).flags],
  };
  const { constantBytes, workspaceBytes } = program;
  const threads = threadsUsedBy(program);
  const image = { threads, constantBytes, workspaceBytes, flushDenormals: options.flushDenormals ?? false };
  return [source, (path) => new NativeMachine(path, image)];
}

export function createNativeMachine(program: LoopProgram, options: NativeOptions = {}): Machine {
  return withLibrary(...prepare(program, options));
}

/** The event loop turns while the C compiler runs. */
export async function loadNativeMachine(program: LoopProgram, options: NativeOptions = {}): Promise<Machine> {
  return withLibraryAsync(...prepare(program, options));
}

import { emitWasm, wasmTarget } from "@residua/codegen-wasm";
import type { LoopProgram, Target } from "@residua/ir-core";
import type { ConstantWriter, Lowered, RunOnWasm } from "@residua/lower";
import { availableThreads, createWasmMachine, hasRelaxedSimd, loadWasmMachine, type Machine } from "@residua/runtime";
import { createNativeMachine, loadNativeMachine, nativeCpu } from "#native";
import { targetFor } from "../native/cpus.js";
import type { CompileOptions } from "./options.js";
import { throwing } from "./refusals.js";
import type { Stopwatch } from "./stopwatch.js";

export interface BackEnd {
  readonly target: Target;
  create(program: LoopProgram): Machine;
  /** Leaves the caller's thread free while the engine or the C compiler works. */
  load(program: LoopProgram): Promise<Machine>;
}

export function backEndFor(options: CompileOptions, stopwatch: Stopwatch): BackEnd {
  const threads = options.threads ?? availableThreads();
  if (options.target === "c")
    return {
      target: targetFor(nativeCpu(options.cpu), threads),
      create: (program) => createNativeMachine(program, options),
      load: (program) => loadNativeMachine(program, options),
    };
  const relaxedSimd = hasRelaxedSimd();
  const emit = (program: LoopProgram) => stopwatch.timed("emit wasm", () => emitWasm(program, { relaxedSimd }));
  return {
    target: wasmTarget({ threads, relaxedSimd }),
    create: (program) => createWasmMachine(emit(program)),
    load: (program) => loadWasmMachine(emit(program)),
  };
}

const constantsIn = (machine: Machine, program: LoopProgram) =>
  machine.bytes.subarray(machine.constantsOffset, machine.constantsOffset + program.constantBytes);

const runOnWasm: RunOnWasm = (program, write) => {
  const machine = createWasmMachine(emitWasm(program, { shared: false }));
  write(constantsIn(machine, program));
  machine.entry(program.exports[0]!)();
  return machine.bytes.subarray(machine.workspaceOffset);
};

/** Writes the `constantBytes` of a program's constants, computing and packing them as it goes. */
export function constantWriter(lowered: Lowered): ConstantWriter {
  return (segment) => throwing(() => lowered.constants(runOnWasm)(segment));
}

export function loadConstants(machine: Machine, lowered: Lowered): void {
  constantWriter(lowered)(constantsIn(machine, lowered.program));
}

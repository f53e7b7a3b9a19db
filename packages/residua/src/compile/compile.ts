import type { Lowered } from "@residua/lower";
import { type Arguments, createProgram, type Machine, type Program, ResiduaError, type Result } from "@residua/runtime";
import { type BackEnd, backEndFor, loadConstants } from "./back-ends.js";
import { Compilation } from "./compilation.js";
import { interpretedProgram } from "./interpreted.js";
import type { CompileOptions, Source } from "./options.js";
import { type KernelProfile, profileReader } from "./profile.js";
import { specialisingProgram } from "./specialising.js";

export interface CompiledProgram<Args = Arguments, Out = Result> extends Program<Args, Out> {
  /** What each kernel has cost since the last call of this. It needs the option `profile`. */
  profile(): KernelProfile[];
}

function refuseProfile(): never {
  throw new ResiduaError("there is no profile: compile for wasm or c with the option profile: true");
}

function start(machine: Machine, lowered: Lowered, backEnd: BackEnd, { profile }: CompileOptions): CompiledProgram {
  loadConstants(machine, lowered);
  const program = createProgram(machine, lowered.description);
  return Object.assign(program, {
    profile: profile ? profileReader(machine, lowered.profiled, backEnd) : refuseProfile,
  });
}

function compileNow(compilation: Compilation): CompiledProgram {
  const { options, stopwatch } = compilation;
  if (options.target === "interp") return Object.assign(interpretedProgram(compilation), { profile: refuseProfile });
  const backEnd = backEndFor(options, stopwatch);
  const lowered = compilation.lower(backEnd.target);
  return start(backEnd.create(lowered.program), lowered, backEnd, options);
}

/**
 * Compiles an ONNX model or a Relay program. `Args` and `Out` let a caller who knows the program state its types,
 * which are still checked at each run.
 */
export async function compile<Args = Arguments, Out = Result>(
  source: Source,
  options: CompileOptions = {},
): Promise<CompiledProgram<Args, Out>> {
  const compilation = new Compilation(source, options);
  const typed = (program: CompiledProgram) => program as CompiledProgram<Args, Out>;
  if (compilation.needs()) return typed(specialisingProgram(compilation.detached(), compileNow));
  if (options.target === "interp") return typed(compileNow(compilation.detached()));
  const backEnd = backEndFor(options, compilation.stopwatch);
  const lowered = compilation.lower(backEnd.target);
  return typed(start(await backEnd.load(lowered.program), lowered, backEnd, options));
}

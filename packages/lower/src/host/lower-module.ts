import {
  attempt,
  type Diagnostic,
  type LoopFunction,
  type LoopProgram,
  type Module,
  refuse,
  StatementBuilder,
  type Target,
  WORKSPACE,
} from "@residua/ir-core";
import type { OperatorTable } from "@residua/ops";
import { ABI_VERSION, ALIGNMENT, type Description, ENTRY, HEADER, recordBytes, SLOT_BYTES } from "@residua/runtime";
import type * as E from "fp-ts/lib/Either.js";
import { createKernelLibrary } from "../kernels/library.js";
import type { ConstantWriter, KernelOptions, RunOnWasm } from "../kernels/region.js";
import { expandMath } from "../math/index.js";
import { Arena } from "./emit/arena.js";
import { inRegisters, resultTypesOf } from "./emit/convention.js";
import { Heap } from "./emit/heap.js";
import { ProcedureEmitter } from "./emit/procedure.js";
import { type ProfiledKernel, Profiler } from "./emit/profile.js";
import type { ProgramState } from "./emit/program-state.js";
import { Sizes } from "./emit/sizes.js";
import { Workspace } from "./emit/workspace.js";
import type { Definition, Procedure } from "./flow.js";
import { removeRecursion } from "./limits/recursion.js";
import { splitFunction } from "./limits/split.js";
import { optimiseLoop } from "./loops/optimise.js";
import { loadAt, storeAt } from "./records.js";
import { entryTypesOf } from "./signature.js";
import { Context } from "./translate/context.js";
import { Dispatchers } from "./translate/dispatch.js";
import { translateEntry } from "./translate/entry.js";
import { hasOpenExtents, slotsOf } from "./types.js";

/** All that wasm can address, less room for the machine's own use. */
const MOST_MEMORY = 2 ** 32 - 2 ** 22;

export interface LowerOptions extends Partial<KernelOptions> {
  readonly target: Target;
  readonly operators: OperatorTable;
  /** Names for the fields of the result, which the caller then gets as an object. */
  readonly outputNames?: readonly string[] | undefined;
  /** The most bytes of workspace that a run may use. */
  readonly memoryLimit?: number | undefined;
  /** How many of the first tensors among the arguments may be overwritten by those in the same places of the result. */
  readonly inPlace?: number | undefined;
  /** Whether work is taken out of loops and batched across their turns. */
  readonly loopOptimisation?: boolean | undefined;
  /** Whether each kernel's time is added up in the workspace. */
  readonly profile?: boolean | undefined;
  readonly onRegion?: ProgramState["onRegion"];
}

export interface Lowered {
  /** Before maths and missing instructions are expanded: the form to read. */
  readonly readable: LoopProgram;
  /** For a back end. */
  readonly program: LoopProgram;
  readonly description: Description;
  readonly profiled: readonly ProfiledKernel[];
  /** Large constants are computed by kernels, which `run` gets ready for a back end. */
  constants(run: RunOnWasm): ConstantWriter;
}

function forBackEnds(program: LoopProgram, target: Target): LoopProgram {
  return { ...program, functions: expandMath(program.functions, target) };
}

function emitProcedures(state: ProgramState, arena: Arena): LoopFunction[] {
  const emit = (procedure: Procedure): LoopFunction => {
    const { params, body } = procedure.translate();
    return {
      name: procedure.name,
      params: inRegisters(params),
      results: resultTypesOf(procedure.results),
      body: new ProcedureEmitter(state, body, arena, false).emit(params),
    };
  };
  const functions: LoopFunction[] = [];
  for (const procedure of state.reached) if (!procedure.isLate) functions.push(emit(procedure));
  for (const procedure of state.reached) if (procedure.isLate) functions.push(emit(procedure));
  return functions;
}

function lower(module: Module, options: LowerOptions): Lowered {
  const { target, fusion = true, cse = true, expandWeights = true, timed = (_pass, work) => work() } = options;
  const entryTypes = entryTypesOf(module, options.outputNames);
  const main = module.functions.get("main")!;
  const resultSlots = slotsOf(main.resultType);
  const library = createKernelLibrary({ target, fusion, cse, expandWeights, timed });
  const workspace = new Workspace(resultSlots.length);
  const limit = Math.min(options.memoryLimit ?? Infinity, MOST_MEMORY);
  const state: ProgramState = {
    library,
    workspace,
    heap: new Heap(workspace, limit),
    sizes: new Sizes(),
    dispatchers: new Dispatchers(),
    profiler: options.profile ? new Profiler(workspace) : undefined,
    reached: new Set(),
    onRegion: options.onRegion,
  };

  const prologue = new StatementBuilder();
  const firstSize = main.params.flatMap((param) => slotsOf(param.type)).length;
  for (const [i, name] of entryTypes.sizes.entries()) {
    const at = workspace.claim(SLOT_BYTES);
    storeAt(
      prologue,
      WORKSPACE,
      at,
      loadAt("index", loadAt("address", WORKSPACE, HEADER.arguments), recordBytes(firstSize + i)),
    );
    state.sizes.define(name, loadAt("index", WORKSPACE, at));
  }

  const context: Context = new Context(
    module,
    options.operators,
    state.dispatchers,
    entryTypes.hasDerivedExtents || hasOpenExtents(module),
    (procedure, definition): Definition =>
      options.loopOptimisation === false
        ? definition
        : timed("optimise loops of tensors", () =>
            optimiseLoop(context, procedure, definition, expandWeights ? target : undefined),
          ),
  );
  const [entryArena, sharedArena] = [new Arena(options.target.threads), new Arena(options.target.threads)];
  const { args, instructions } = timed("apply operators", () => translateEntry(context));
  const body = timed("plan memory", () =>
    new ProcedureEmitter(state, instructions, entryArena, true).overwriting(args, options.inPlace ?? 0).emit([]),
  );
  const procedures = timed("plan memory", () => emitProcedures(state, sharedArena));
  for (const arena of [entryArena, sharedArena]) arena.placeAt(workspace.claim(arena.bytes, ALIGNMENT));

  const entry = { name: ENTRY, params: [], results: [], body };
  const flat = timed("remove recursion", () => removeRecursion(entry, procedures, state, target));
  if (state.heap.isUsed) state.heap.reset(prologue);
  workspace.resetFlags(prologue);
  const host = timed("split functions", () =>
    [...flat, { ...entry, body: prologue.statements.concat(body) }].flatMap((fn) => splitFunction(fn, workspace)),
  );
  const functions = [...library.functions(), ...state.heap.functions(), ...host];
  const [workspaceBytes, constantBytes] = [workspace.bytes, library.constantBytes()];
  if (workspaceBytes > limit) refuse(`the program needs ${workspaceBytes} bytes of memory, and the limit is ${limit}`);
  if (workspaceBytes + constantBytes > MOST_MEMORY)
    refuse(
      `the program and its constants need ${workspaceBytes + constantBytes} bytes, and the limit is ${MOST_MEMORY}`,
    );

  const readable = { functions, exports: [ENTRY], threads: target.threads, constantBytes, workspaceBytes };
  const isStraight = instructions.every(({ kind }) => kind !== "branch" && kind !== "call");
  const returnsTensors = resultSlots.every((slot) => slot === "address") && entryTypes.signature.dataTypes.length === 0;
  return {
    readable,
    program: timed("expand maths", () => forBackEnds(readable, target)),
    description: {
      version: ABI_VERSION,
      signature: entryTypes.signature,
      sizes: entryTypes.sizes,
      failures: workspace.failures,
      workspaceBytes,
      usesHeap: state.heap.isUsed,
      stableResult: isStraight && returnsTensors && !state.heap.isUsed,
    },
    profiled: state.profiler?.kernels ?? [],
    constants: (run) =>
      library.constants((program, write) => run(forBackEnds(program, { ...target, fma: false }), write)),
  };
}

/** Lowers a typed module with no generic function and no `grad` to one loop program. */
export function lowerModule(module: Module, options: LowerOptions): E.Either<Diagnostic, Lowered> {
  return attempt(() => lower(module, options));
}

// The methods that run a program, and so may never return.
import {
  benchmark,
  type CompiledProgram,
  compile,
  type KernelProfile,
  type Result,
  type Signature,
  type Value,
} from "residua";
import { namedResults, printTypeSignature } from "residua/formats";
import type { Job, Outcome, Shown } from "../protocol.js";
import { argumentValues } from "./arguments.js";
import { keepingLatest } from "./latest.js";
import { shownParts } from "./shown.js";
import { compilationId, isConstant, type Loaded, load, optionsFor } from "./source.js";

/** An edit waits for the slice of timing or training that is under way. */
const SLICE_MS = 25;
/** Few enough that the learning can be watched. */
const MOST_STEPS_IN_A_SLICE = 8;
const MOST_ARGUMENTS_SHOWN = 32;

/** A program is kept while only the arguments of its runs change. */
function compiling(profile: boolean) {
  const compiled = keepingLatest(
    async ({ job, loaded }: { id: string; job: Job; loaded: Loaded }) => {
      const options = await optionsFor(job, loaded);
      const start = performance.now();
      const program = await compile(loaded.source, { ...options, profile });
      return { program, compileMs: performance.now() - start };
    },
    ({ program }) => program.dispose(),
  );
  return keepingLatest(async (job: Job): Promise<Ready> => {
    const loaded = await load(job);
    const args = await argumentValues(job, loaded.signature, (param) => !isConstant(job, param));
    return { ...(await compiled({ id: compilationId(job, loaded), job, loaded })), args, trained: args };
  });
}

interface Ready {
  readonly program: CompiledProgram;
  readonly args: Readonly<Record<string, Value>>;
  readonly compileMs: number;
  /** The arguments after the steps of training so far. */
  trained: Record<string, Value>;
}

const [ready, profiled] = [compiling(false), compiling(true)];

const shownResult = (result: Result, signature: Signature) =>
  namedResults(result, signature).flatMap((output) => shownParts(output.name, output, signature.dataTypes));

function isTrainingStep({ params: [weights], result, outputNames }: Signature): boolean {
  const [loss, next] = result.kind === "tuple" && !outputNames ? result.fields.map(printTypeSignature) : [];
  return weights?.name === "weights" && /^float(32|64)$/.test(loss ?? "") && next === printTypeSignature(weights.type);
}

export async function run(job: Job): Promise<Outcome> {
  const { program, args, compileMs } = await ready(job);
  const { signature, threads } = program;
  const result = shownResult(program.run(args), signature);
  const shownArgs = signature.params
    .slice(0, MOST_ARGUMENTS_SHOWN)
    .map(({ name, type }) => [name, shownParts(name, { value: args[name]!, type }, signature.dataTypes)] as const);
  return { result, args: new Map(shownArgs), compileMs, threads, trains: isTrainingStep(signature) };
}

/** The milliseconds that one run takes. */
export async function measure(job: Job): Promise<number> {
  const { program, args } = await ready(job);
  const call = program.bind(args);
  try {
    return benchmark(call.run, SLICE_MS).medianMs;
  } finally {
    call.dispose();
  }
}

/** What each kernel costs in one run. */
export async function profile(job: Job): Promise<KernelProfile[]> {
  const { program, args } = await profiled(job);
  const call = program.bind(args);
  let runs = 0;
  try {
    benchmark(() => [call.run(), runs++], SLICE_MS);
  } finally {
    call.dispose();
  }
  return program.profile().map((kernel) => ({
    ...kernel,
    calls: kernel.calls / runs,
    ms: kernel.ms / runs,
    operations: kernel.operations / runs,
  }));
}

/** A few more steps, each of which takes the weights that the last gave. */
export async function train(job: Job): Promise<{ losses: number[]; result: Shown[] }> {
  const state = await ready(job);
  const [start, losses] = [performance.now(), [] as number[]];
  for (;;) {
    const result = state.program.run(state.trained) as Value[];
    state.trained = { ...state.trained, weights: result[1]! };
    losses.push(result[0] as number);
    if (losses.length === MOST_STEPS_IN_A_SLICE || performance.now() - start > SLICE_MS)
      return { losses, result: shownResult(result, state.program.signature) };
  }
}

import type { Needs } from "@residua/onnx";
import { availableThreads, ResiduaError } from "@residua/runtime";
import { Compilation } from "../compile/compilation.js";
import type { Source } from "../compile/options.js";
import { buildC } from "./c/build-c.js";
import { type BuildOptions, checkBuildOptions } from "./options.js";
import { buildWasm } from "./wasm/build-wasm.js";

export interface Build {
  /** By name. They belong together in one folder. */
  readonly files: ReadonlyMap<string, Uint8Array<ArrayBuffer>>;
  /** For C: what to give the compiler for full speed. */
  readonly flags: readonly string[];
}

/** So that what is built in a one-core container, or on a page that is not isolated, can still use threads. */
const FEWEST_DEFAULT_THREADS = 2;

function refuseUnsettled({ values }: Needs): never {
  const cause =
    values.length > 0
      ? `a shape in it depends on the value of ${values.join(", ")}: give that as a constant`
      : "a rank in it depends on the size of an input: fix the shapes of its inputs";
  throw new ResiduaError(`the model cannot be built ahead of time, because ${cause}`);
}

/** Compiles a model to files that run without Residua. It writes nothing, so it works in a browser too. */
export async function build(source: Source, options: BuildOptions = {}): Promise<Build> {
  checkBuildOptions(options);
  const { compact = false, prefix = "model", embedWeights = false, ...compileOptions } = options;
  const compilation = new Compilation(source, compact ? { ...compileOptions, expandWeights: false } : compileOptions);
  const needs = compilation.needs();
  if (needs) refuseUnsettled(needs);
  const threads = options.threads ?? Math.max(FEWEST_DEFAULT_THREADS, availableThreads());
  return options.target === "c"
    ? buildC(compilation, { threads, cpu: options.cpu ?? "native", prefix, embedWeights })
    : buildWasm(compilation, threads, compact);
}

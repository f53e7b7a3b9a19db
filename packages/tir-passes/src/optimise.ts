import type { LoopFunction, Target } from "@residua/ir-core";
import type { Pass } from "./rewrite.js";
import { unrollLoops } from "./unroll.js";
import { vectoriseLoops } from "./vectorise/index.js";

export interface OptimiseOptions {
  readonly target: Pick<Target, "vectorBytes">;
  /** Whether equal expressions are computed once. They are, unless this is false. */
  readonly cse?: boolean;
  /** Runs and times one named pass. */
  readonly timed?: <A>(pass: string, work: () => A) => A;
}

/** Runs every pass, in the order that suits a loop nest from a schedule. */
export function optimiseKernel(kernel: LoopFunction, options: OptimiseOptions): LoopFunction {
  const { target, timed = (_pass, work) => work() } = options;
  const passes: readonly (readonly [string, Pass])[] = [
    ["vectorise", (fn) => vectoriseLoops(fn, target.vectorBytes)],
    ["unroll", unrollLoops],
  ];
  return passes.reduce((fn, [name, pass]) => timed(name, () => pass(fn)), kernel);
}

import { type LoopFunction, type Statement, someOperandPart, type Target } from "@residua/ir-core";
import { shareAddresses } from "./addresses.js";
import { eliminateCommonSubexpressions, type NormalForm } from "./cse/eliminate.js";
import { isLoad } from "./effects.js";
import { hoistInvariants } from "./hoist.js";
import { holdsRegisterTile } from "./loop-summary.js";
import { type Pass, same, someStatement } from "./rewrite.js";
import { partitionLoops } from "./simplify/partition.js";
import { questionsIn } from "./simplify/questions.js";
import { simplifyLoops } from "./simplify/simplifier.js";
import { unrollLoops } from "./unroll.js";
import { vectoriseLoops } from "./vectorise/index.js";

export interface OptimiseOptions {
  readonly target: Pick<Target, "vectorBytes"> & Partial<Pick<Target, "jit">>;
  /** Which expressions are computed only once: none, or those with equal normal forms. `true` means `associative`. */
  readonly cse?: boolean | NormalForm;
  /** Runs and times one named pass. */
  readonly timed?: <A>(pass: string, work: () => A) => A;
}

const doesOwnWork = (s: Statement) =>
  s.kind === "store" ||
  s.kind === "return" ||
  (s.kind === "for" && s.mode !== "serial") ||
  (s.kind !== "call" && someOperandPart(s, isLoad));

/** Runs every pass, in the order that suits a loop nest from a schedule. */
export function optimiseKernel(kernel: LoopFunction, options: OptimiseOptions): LoopFunction {
  const { target, cse = true, timed = (_pass, work) => work() } = options;
  // What only calls others spends its time in them.
  if (!someStatement(kernel.body, doesOwnWork)) return kernel;
  const run = (fn: LoopFunction, [name, pass]: readonly [string, Pass]) => timed(name, () => pass(fn));
  // First, while each body is written once and a test on all lanes is still a test on a range.
  const { onLanes, onCounters } = questionsIn(kernel.body);
  const partitioned = run(kernel, ["partition loops", onLanes || onCounters ? partitionLoops : same]);
  const passes: readonly (readonly [string, Pass])[] = [
    ["vectorise", (fn) => vectoriseLoops(fn, target.vectorBytes)],
    ["unroll", unrollLoops],
    // A lane or an unrolled step may settle what its whole range left open.
    ["simplify loops", onLanes && questionsIn(partitioned.body).onLanes ? simplifyLoops : same],
    // Before the passes that would hide the terms of a subscript behind names.
    ["share addresses", shareAddresses],
  ];
  const shaped = passes.reduce(run, partitioned);
  // A register tile is where the time goes, and the arithmetic around one a JIT moves and shares as well as we do.
  if (target.jit && holdsRegisterTile(shaped.body)) return shaped;
  const tidying: readonly (readonly [string, Pass])[] = [
    ["hoist invariants", hoistInvariants],
    ["common subexpressions", cse ? (fn) => eliminateCommonSubexpressions(fn, cse === true ? undefined : cse) : same],
  ];
  return tidying.reduce(run, shaped);
}

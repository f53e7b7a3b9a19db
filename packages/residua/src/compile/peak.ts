import {
  add,
  type Expr,
  int,
  type LoopProgram,
  literal,
  load,
  mul,
  mulAdd,
  StatementBuilder,
  type Target,
  WORKSPACE,
} from "@residua/ir-core";
import type { BackEnd } from "./back-ends.js";

/** Enough independent chains to hide the latency of arithmetic, and few enough to stay in registers. */
const CHAINS = 12;
const STEPS = 20_000;
const MEASURING_MS = 100;

function arithmeticLoop({ vectorBytes, fma }: Target): LoopProgram {
  const lanes = vectorBytes / 4;
  const code = new StatementBuilder();
  // Every value comes from memory, so that no compiler can work the loop out.
  const held = (i: number) => load("float32", WORKSPACE, int(i * lanes), lanes);
  code.for("i", (CHAINS + 1) * lanes, (i) => code.store(WORKSPACE, i, literal("float32", 0)));
  code.call("chains", []);
  const prepare = code.statements;
  const body = code.collect(() => {
    const operand = code.let("operand", held(CHAINS));
    const chains = Array.from({ length: CHAINS }, (_, i) => code.mutable("chain", held(i)));
    const advance = (chain: Expr, i: number) =>
      fma ? mulAdd(chain, operand, operand) : (i % 2 ? add : mul)(chain, operand);
    code.for("step", STEPS, () => {
      for (const [i, chain] of chains.entries()) code.assign(chain, advance(chain, i));
    });
    for (const [i, chain] of chains.entries()) code.store(WORKSPACE, i * lanes, chain);
  });
  const functions = [
    { name: "chains", params: [], results: [], body, inline: "never" as const },
    { name: "peak", params: [], results: [], body: prepare },
  ];
  return { functions, exports: ["peak"], threads: 1, constantBytes: 0, workspaceBytes: (CHAINS + 1) * vectorBytes };
}

/** The most float32 GFLOP/s that one thread reaches in a back end's code, with no access to memory. */
export function measurePeak({ target, create }: BackEnd): number {
  const machine = create(arithmeticLoop(target));
  const run = machine.entry("peak");
  let leastMs = Number.POSITIVE_INFINITY;
  for (let now = performance.now(), end = now + MEASURING_MS; now < end; now = performance.now()) {
    run();
    leastMs = Math.min(leastMs, performance.now() - now);
  }
  machine.dispose();
  return (STEPS * CHAINS * (target.vectorBytes / 4) * (target.fma ? 2 : 1)) / leastMs / 1e6;
}

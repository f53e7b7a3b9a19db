// Times lowering, from a typed module to final loop IR, on the image pipelines of the examples. Each runs in a process
// of its own: the first time is that of JavaScript which the engine has not yet optimised.
import { execFileSync } from "node:child_process";
import { inspect } from "residua";
import { localLaplacian } from "../../examples/local-laplacian.mjs";
import { stencilChain } from "../../examples/stencil-chain.mjs";

const PIPELINES = {
  "local Laplacian, 20 levels": () => localLaplacian(20),
  "stencil chain, 100 stages": () => stencilChain(100),
  "stencil chain, 300 stages": () => stencilChain(300),
};
const ROUNDS = 20;

function loweringMs(source) {
  const inspection = inspect(source, { threads: 1 });
  inspection.text("fused");
  const passes = inspection.timings.filter(({ pass }) => pass !== "parse" && pass !== "infer types");
  return passes.reduce((total, { ms }) => total + ms, 0);
}

const [script, name] = process.argv.slice(1);
if (name) {
  const [first, ...later] = Array.from({ length: ROUNDS }, () => loweringMs(PIPELINES[name]()));
  const median = later.slice(-9).sort((a, b) => a - b)[4];
  console.log(`${name}: ${first.toFixed(0)} ms at first, and ${median.toFixed(0)} ms once warm`);
} else for (const each of Object.keys(PIPELINES)) execFileSync(process.execPath, [script, each], { stdio: "inherit" });

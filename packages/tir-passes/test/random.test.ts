import { type LoopFunction, printLoopFunction } from "@residua/ir-core";
import { test } from "vitest";
import * as passes from "../src/index.js";
import { randomKernel } from "./generate.js";
import { expectSameResults } from "./run.js";

const FIRST = Number(process.env.FIRST_SEED ?? 0);
const COUNT = Number(process.env.SEEDS ?? 100);

const PASSES: Record<string, (fn: LoopFunction, seed: number) => LoopFunction> = {
  simplifyLoops: passes.simplifyLoops,
  partitionLoops: passes.partitionLoops,
  vectoriseLoops: (fn, seed) => passes.vectoriseLoops(fn, seed % 2 ? 16 : 64),
  unrollLoops: passes.unrollLoops,
  shareAddresses: passes.shareAddresses,
  hoistInvariants: passes.hoistInvariants,
  eliminateCommonSubexpressions: (fn, seed) =>
    passes.eliminateCommonSubexpressions(fn, (["syntactic", "associative", "simplified"] as const)[seed % 3]),
  optimiseKernel: (fn, seed) => passes.optimiseKernel(fn, { target: { vectorBytes: seed % 2 ? 16 : 64 } }),
};

test.each(Object.entries(PASSES))("%s leaves the results of random kernels unchanged", (_name, pass) => {
  for (let seed = FIRST; seed < FIRST + COUNT; seed++) {
    const before = randomKernel(seed);
    let after = before;
    try {
      after = pass(before, seed);
      expectSameResults(before, after);
    } catch (cause) {
      throw new Error(`seed ${seed}:\n${printLoopFunction(before)}${printLoopFunction(after)}`, { cause });
    }
  }
});

import { printLoopFunction } from "@residua/ir-core";
import { test } from "vitest";
import { optimiseKernel } from "../src/index.js";
import { randomKernel } from "./generate.js";
import { expectSameResults } from "./run.js";

const FIRST = Number(process.env.FIRST_SEED ?? 0);
const COUNT = Number(process.env.SEEDS ?? 150);

test("the whole list of passes leaves the results of random kernels unchanged", () => {
  for (let seed = FIRST; seed < FIRST + COUNT; seed++) {
    const before = randomKernel(seed);
    try {
      expectSameResults(before, optimiseKernel(before, { target: { vectorBytes: seed % 2 ? 16 : 64 } }));
    } catch (cause) {
      throw new Error(`seed ${seed}:\n${printLoopFunction(before)}`, { cause });
    }
  }
});

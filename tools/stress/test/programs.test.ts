import { expect, test } from "vitest";
import { type Generator, type Subject, tryProgram } from "../src/programs.js";

const RUNS: readonly (readonly [Generator, Subject, seeds: number])[] = [
  ["control", "residual", 150],
  ["control-grad", "residual", 50],
  ["control", "wasm", 25],
  ["control-grad", "wasm", 10],
  ["graph", "wasm", 50],
  ["graph-grad", "wasm", 10],
  ["network", "wasm", 12],
  ["control", "c", 2],
  ["graph", "c", 3],
  ["network", "c", 2],
];

test.each(RUNS)("%s programs agree with the interpreter as %s", async (generator, subject, seeds) => {
  const verdicts = [];
  for (let seed = 0; seed < seeds; seed++) verdicts.push(await tryProgram(generator, subject, seed, () => 50));
  expect(verdicts.filter((verdict) => typeof verdict !== "string")).toEqual([]);
  expect(verdicts.filter((verdict) => verdict === "passed").length).toBeGreaterThan(0.8 * seeds);
});

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../release/workspace.mjs";

const run = (name: string) =>
  execFileSync(process.execPath, [join(ROOT, "examples/training", `${name}.mjs`)], { encoding: "utf8" });

test.each(["digits", "tree-lstm"])("%s gets over 97% right on data that it has not seen", (name) => {
  expect(Number(/([\d.]+)% of/.exec(run(name))![1])).toBeGreaterThan(97);
});

test("pendulum finds its three parameters", () => {
  const found = [...run("pendulum").matchAll(/is ([\d.]+), and truly ([\d.]+)/g)];
  expect(found.map(([, fitted, truth]) => Math.abs(Number(fitted) - Number(truth)) < 0.02)).toEqual([true, true, true]);
});

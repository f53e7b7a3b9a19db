import { expect, test } from "vitest";
import { Choices, type ChoiceTree, seededRandom } from "../src/choices.js";
import { difference } from "../src/compare.js";
import { GENERATORS } from "../src/programs.js";
import { shrink } from "../src/shrink.js";

function generate(source: ConstructorParameters<typeof Choices>[0]) {
  const choices = new Choices(source);
  return { text: GENERATORS.graph(choices).source, tree: choices.made };
}

test("a long program shrinks to the one call that matters", async () => {
  const calls = (text: string) => text.match(/^let %v/gm)?.length ?? 0;
  const programs = Array.from({ length: 40 }, (_, seed) => generate(seededRandom(seed)));
  const long = programs.find(({ text }) => text.includes("= transpose(") && calls(text) > 6)!;
  const shrunk = await shrink(long.tree, {
    maxAttempts: 300,
    replay: (tree: ChoiceTree) => generate(tree).tree,
    fails: async (tree) => generate(tree).text.includes("= transpose("),
  });
  expect(calls(generate(shrunk).text)).toBe(1);
});

test("a comparison allows rounding, and nothing else", () => {
  const floats = (...data: number[]) => ({
    value: { dtype: "float32" as const, shape: [2], data: Float32Array.from(data) },
  });
  const tolerance = { relative: 1e-4, scale: 1 };
  expect(difference(floats(1.00001, Number.NaN), floats(1, Number.NaN), tolerance)).toBeUndefined();
  expect(difference(floats(1, 2.01), floats(1, 2), tolerance)).toContain("element 1");
  expect(difference(floats(Number.NaN, 2), floats(1, 2), tolerance)).toContain("element 0");
  expect(difference({ refusal: "no" }, floats(1, 2), tolerance)).toContain("refused");
});

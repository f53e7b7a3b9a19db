import { expect, test } from "vitest";
import { compile, inspect } from "../src/index.js";

const SOURCE = `def @main(%x: Tensor[(8, 16), float32], %w: Tensor[(4, 16), float32], %flip: bool) {
  let %y = tanh(nn.dense(%x, %w));
  if (%flip) { negative(%y) } else { %y }
}`;

test("the graph links operators across a branch, and groups them by kernel", () => {
  const inspection = inspect(SOURCE);
  const { nodes, kernels } = inspection.dataflow();
  const edges = nodes.flatMap(({ label, sources }) => sources.map((source) => `${nodes[source]!.label} > ${label}`));
  expect(edges.sort()).toEqual(["nn.dense > tanh", "tanh > negative", "w > nn.dense", "x > nn.dense"]);
  const kernelOf = (op: string) => nodes.find(({ label }) => label === op)!.kernel!;
  expect(kernelOf("tanh")).not.toBe(kernelOf("negative"));
  const { name } = kernels[kernelOf("tanh")]!;
  expect(inspection.kernelText(name)).toContain(`fn ${name}(`);
});

test("its kernels are those of a profile, in order", async () => {
  const program = await compile(SOURCE, { profile: true });
  expect(program.profile()).toMatchObject(inspect(SOURCE).dataflow().kernels);
});

import { constantTensor, tensorOfElements, toBytes } from "@residua/ir-core";
import { expect, test } from "vitest";
import { checkKernels, TARGETS } from "./harness.js";

const target = { ...TARGETS.wasm, l1Bytes: 32768 };
const SKIPPING = "contraction skipping zeros";

test("a product of rectified values skips their zeros, over several batches and an awkward width", () => {
  const templates = checkKernels(
    ({ op, input, weight }) =>
      op("add", [op("nn.dense", [op("nn.relu", [input([21, 65])]), weight([141, 65])]), weight([141])]),
    target,
  );
  expect(templates).toContain(SKIPPING);
});

test("a strided convolution skips zeros piece by piece", () => {
  const templates = checkKernels(
    ({ op, input, weight }) =>
      op("nn.conv", [op("nn.relu", [input([1, 48, 8, 8])]), weight([72, 48, 2, 2])], { strides: [2] }),
    target,
  );
  expect(templates).toContain(SKIPPING);
});

test("zero times an infinite weight is still NaN", () => {
  const elements = Array.from({ length: 144 * 64 }, (_, i) => (i === 70 ? Number.POSITIVE_INFINITY : 0.5));
  const weights = constantTensor(toBytes(tensorOfElements("float32", [144, 64], elements)));
  const templates = checkKernels(({ op, input }) => {
    const product = op("nn.dense", [op("nn.relu", [input([16, 64])]), weights]);
    return op("cast", [op("not_equal", [product, product])], { dtype: "float32" });
  }, target);
  expect(templates).toContain(SKIPPING);
});

import type { Tensor } from "@residua/ir-core";
import { describe, test } from "vitest";
import { type Builder, checkKernels, type Graph, TARGETS } from "./harness.js";

const slice = ({ op }: Builder, x: Tensor, begin: number[], end: number[]) =>
  op("strided_slice", [x], { begin, end, strides: begin.map(() => 1) });

const GRAPHS: Record<string, Graph> = {
  "a crop of two convolutions": (b) => {
    const conv = (x: Tensor, from: number) => b.op("nn.conv", [x, b.weight([8, from, 3, 3])], { padding: [1] });
    return slice(b, conv(conv(b.input([1, 3, 12, 12]), 3), 8), [0, 2, 0, 7], [1, 6, 3, 12]);
  },
  "one row of a product": (b) => slice(b, b.op("nn.dense", [b.input([9, 8]), b.weight([20, 8])]), [8, 0], [9, 20]),
  "two choices between products, one each way": ({ op, input, weight }) => {
    const x = input([16, 16]);
    const positive = op("greater", [op("sum", [x]), op("sum", [weight([3])])]);
    const product = () => op("nn.softmax", [op("nn.dense", [x, weight([16, 16])])]);
    const sorted = op("cast", [op("argsort", [product()])], { dtype: "float32" });
    const scaled = op("multiply", [product(), op("max", [product()])]);
    return [positive, op("logical_not", [positive])].map((condition) =>
      op("where", [condition, product(), condition === positive ? sorted : scaled]),
    );
  },
};

describe.each(Object.entries(TARGETS))("on %s", (_name, target) => {
  test.each(Object.entries(GRAPHS))("%s is right when only what is read is computed", (_title, build) => {
    checkKernels(build, target);
  });
});

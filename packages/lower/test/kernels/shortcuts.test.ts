import type { Tensor } from "@residua/ir-core";
import { describe, test } from "vitest";
import { type Builder, checkKernels, type Graph, TARGETS } from "./harness.js";

const perChannel = ({ op, weight }: Builder, name: string, x: Tensor) => op(name, [x, weight([20, 1, 1])]);

const GRAPHS: Record<string, Graph> = {
  "a window taller than its image": ({ op, input, weight }) => {
    const x = op("nn.conv", [input([2, 3, 2, 9]), weight([20, 3, 1, 1])]);
    const window = op("nn.conv", [x, weight([20, 1, 5, 5])], { padding: [2], groups: 20 });
    return op("nn.conv", [window, weight([17, 20, 3, 3])], { padding: [3], strides: [2] });
  },
  "a pool over padding": ({ op, input, weight }) =>
    op("nn.max_pool", [op("nn.conv", [input([1, 3, 4, 5]), weight([20, 3, 1, 1])])], {
      pool_size: [3],
      strides: [2],
      padding: [1],
    }),
  "a convolution with three outputs": ({ op, input, weight }) =>
    op("nn.conv", [op("nn.conv", [input([1, 2, 4, 11]), weight([36, 2, 1, 1])]), weight([3, 36, 2, 1])]),
  "a transposed convolution with one output": ({ op, input, weight }) => {
    const x = op("nn.conv", [input([1, 2, 5, 7]), weight([20, 2, 1, 1])]);
    return op("nn.relu", [op("nn.conv_transpose", [x, weight([20, 1, 2, 2])], { strides: [2] })]);
  },
  "a product whose run-time factor is copied into panels": ({ op, input }) =>
    op("nn.matmul", [input([32, 9]), input([9, 128])]),
  "running sums along several rows": ({ op, input }) => op("cumsum", [input([6, 7])], { axis: 1 }),
  "scalings on both sides of an activation": (b) => {
    const product = b.op("nn.conv", [b.input([1, 5, 4, 7]), b.weight([20, 5, 1, 1])]);
    const normal = ["subtract", "multiply", "add"].reduce((x, name) => perChannel(b, name, x), product);
    const gated = b.op("multiply", [normal, b.op("nn.relu", [perChannel(b, "add", normal)])]);
    return perChannel(b, "add", perChannel(b, "multiply", b.op("divide", [gated, b.weight([])])));
  },
};

describe.each(Object.entries(TARGETS))("on %s", (_name, target) => {
  test.each(Object.entries(GRAPHS))("%s is right", (_title, build) => {
    checkKernels(build, target);
  });
});

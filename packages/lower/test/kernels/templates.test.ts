import type { Attributes, Tensor } from "@residua/ir-core";
import { describe, expect, test } from "vitest";
import { type Builder, checkKernels, type Graph, TARGETS } from "./harness.js";

const layer = (
  { op, weight }: Builder,
  x: Tensor,
  channels: number,
  inputs: number,
  taps: number,
  attrs: Attributes = {},
) => {
  const y = op("nn.conv", [x, weight([channels, inputs, taps, taps])], { padding: [taps >> 1], ...attrs });
  return op("nn.relu", [op("nn.bias_add", [y, weight([channels])], { axis: 1 })]);
};

/** Each graph, and a template that it must reach on every target. */
const GRAPHS: Record<string, [Graph, RegExp]> = {
  "dense with constant weights and awkward sizes": [
    ({ op, input, weight }) =>
      op("nn.relu", [op("add", [op("nn.dense", [input([11, 9]), weight([37, 9])]), weight([37])])]),
    /^contraction$/,
  ],
  "dense with run-time weights": [({ op, input }) => op("nn.dense", [input([21, 6]), input([19, 6])]), /contraction/],
  "a product of transposed factors": [
    ({ op, input }) => op("nn.matmul", [input([7, 18]), input([7, 20])], { transpose_a: true }),
    /contraction/,
  ],
  "a vector by constant weights": [
    ({ op, input, weight }) => op("nn.dense", [input([1, 33]), weight([150, 33])]),
    /matrix-vector/,
  ],
  "a vector by run-time weights": [
    ({ op, input }) => op("nn.dense", [input([1, 70]), input([23, 70])]),
    /matrix-vector/,
  ],
  "strided convolutions, a pool and a dense layer": [
    (b) => {
      const pooled = b.op("nn.max_pool", [layer(b, b.input([2, 3, 13, 11]), 20, 3, 3, { strides: [2] })], {
        pool_size: [3],
        strides: [2],
        padding: [1],
      });
      return b.op("nn.dense", [b.op("nn.batch_flatten", [pooled]), b.weight([5, 240])]);
    },
    /window/,
  ],
  "an inverted residual block": [
    (b) => {
      const x = layer(b, b.input([1, 2, 32, 3]), 8, 2, 1);
      const wide = layer(b, layer(b, x, 48, 8, 1), 48, 1, 3, { groups: 48 });
      return b.op("nn.global_avg_pool2d", [b.op("add", [layer(b, wide, 8, 48, 1), x])]);
    },
    /window/,
  ],
  "a strided depthwise layer between pointwise ones": [
    (b) =>
      layer(b, layer(b, layer(b, b.input([2, 2, 41, 4]), 20, 2, 1), 20, 1, 5, { groups: 20, strides: [2] }), 4, 20, 1),
    /window/,
  ],
  "a grouped and a transposed convolution": [
    (b) =>
      b.op("nn.conv_transpose", [layer(b, b.input([1, 6, 5, 5]), 12, 3, 3, { groups: 2 }), b.weight([12, 5, 3, 3])], {
        strides: [2],
        padding: [1],
      }),
    /contraction/,
  ],
  "a concatenation that is padded": [
    (b) => {
      const x = layer(b, b.input([1, 2, 6, 5]), 8, 2, 1);
      return layer(b, b.op("concatenate", [[x, layer(b, x, 5, 8, 1)]], { axis: 1 }), 4, 13, 3, { dilation: [2] });
    },
    /contraction/,
  ],
  attention: [
    ({ op, input }) => {
      const heads = () =>
        op("transpose", [op("reshape", [input([26, 24])], { newshape: [26, 6, 4] })], { axes: [1, 0, 2] });
      const scores = op("nn.batch_matmul", [heads(), heads()], { transpose_b: true });
      const mixed = op("nn.batch_matmul", [op("nn.softmax", [scores]), heads()]);
      return op("reshape", [op("transpose", [mixed], { axes: [1, 0, 2] })], { newshape: [26, 24] });
    },
    /row/,
  ],
  "a layer norm": [
    ({ op, input, weight }) => op("nn.layer_norm", [input([50, 37]), weight([37]), weight([37])]),
    /row/,
  ],
  "sums over rows, columns and everything": [
    ({ op, input }) => {
      const x = input([19, 21]);
      return [
        op("sum", [x], { axis: [0] }),
        op("max", [x], { axis: [1] }),
        op("mean", [x]),
        op("argmax", [x], { axis: [1] }),
      ];
    },
    /row/,
  ],
  "a transposition": [({ op, input }) => op("transpose", [input([140, 5])], { axes: [1, 0] }), /elementwise/],
  "gathers, scatters, scans and sorts": [
    ({ op, input }) => {
      const [x, at] = [input([5, 18]), input([3, 18], "int32")];
      return [
        op("take", [x, input([4], "int32")], { axis: 0 }),
        op("scatter_elements", [op("exp", [x]), at, input([3, 18])], { axis: 0 }),
        op("cumsum", [x], { axis: 0 }),
        op("cumsum", [x], { axis: 1 }),
        op("argsort", [x], { axis: 1 }),
      ];
    },
    /ordered/,
  ],
  "a short innermost axis, interleaved": [
    ({ op, input }) => [2, 3].map((repeats) => op("repeat", [input([3, 21])], { repeats, axis: 1 })),
    /elementwise/,
  ],
  "a division that leaves ends over": [
    ({ op, input }) => op("strided_slice", [op("repeat", [input([70])], { repeats: 3 })], { begin: [1], end: [200] }),
    /elementwise\nelementwise\nelementwise/,
  ],
  "a product with a repeated operand": [
    ({ op, input }) => op("nn.dense", [op("broadcast_to", [input([9])], { shape: [20, 9] }), input([5, 9])]),
    /matrix-vector/,
  ],
  "convolutions with few or separate channels, and weights that come at run time": [
    ({ op, input }) => [
      op("nn.conv", [input([1, 16, 4, 5]), input([3, 16, 3, 3])], { padding: [1] }),
      op("nn.conv", [input([1, 16, 4, 5]), input([16, 1, 3, 3])], { padding: [1], groups: 16 }),
    ],
    /window/,
  ],
  "integers and doubles": [
    ({ op, input }) =>
      (["int8", "int32", "int64", "float64"] as const).map((dtype) =>
        op("nn.dense", [input([5, 6], dtype), input([9, 6], dtype)]),
      ),
    /contraction|matrix-vector/,
  ],
};

describe.each(Object.entries(TARGETS))("on %s", (_name, target) => {
  test.each(Object.entries(GRAPHS))("%s", (_graph, [build, template]) => {
    expect(checkKernels(build, target).join("\n")).toMatch(new RegExp(template, "m"));
  });
});

test("tensors between the layers of a block stay in a band's scratch memory", () => {
  const [build] = GRAPHS["an inverted residual block"]!;
  expect(checkKernels(build, TARGETS.avx512).join()).toContain("contraction + window + contraction");
  expect(checkKernels(build, TARGETS.avx512, { fusion: false }).join()).not.toContain("+");
});

import type { Attributes } from "@residua/ir-core";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { OperandValue } from "../src/index.js";
import { call, literalOf, tensor, wholeNumbers } from "./call.js";

const ints = (literal: Parameters<typeof tensor>[0]) => tensor(literal, "int32");
const [GRID, ROW] = [
  tensor([
    [1, 2, 3],
    [4, 5, 6],
  ]),
  tensor([10, 20, 30]),
];
const LINE = tensor([[[1, 5, 3, 7, 4]]]);

test.each<[string, OperandValue[], Attributes, unknown]>([
  ["divide", [ints([-7, 7, 1]), ints([2, -2, 0])], {}, [-3, -3, 0]],
  ["mod", [ints([-7, 7]), ints([2, -2])], {}, [-1, 1]],
  ["floor_divide", [ints([-7, 7]), ints([2, -2])], {}, [-4, -4]],
  ["floor_mod", [ints([-7, 7]), ints([2, -2])], {}, [1, -1]],
  ["round", [tensor([0.5, -2.5, 1.4])], {}, [1, -3, 1]],
  ["round_even", [tensor([1.5, -2.5])], {}, [2, -2]],
  ["maximum", [tensor([Number.NaN, 1]), tensor([1, Number.NaN])], {}, [Number.NaN, Number.NaN]],
  ["cast", [tensor([-1.9, 3e9, Number.NaN])], { dtype: "int32" }, [-1, 2 ** 31 - 1, 0]],
  [
    "where",
    [tensor([[1], [0]], "bool"), ROW, tensor(0)],
    {},
    [
      [10, 20, 30],
      [0, 0, 0],
    ],
  ],
  ["sum", [GRID], { axis: [0], exclude: true, keepdims: true }, [[6], [15]]],
  ["sum", [tensor([])], {}, 0],
  ["variance", [ROW, tensor([20])], { unbiased: true }, 100],
  ["argmax", [tensor([1, 3, 3])], { select_last_index: true }, 2],
  ["argsort", [tensor([2, Number.NaN, 1, 2])], {}, [2, 0, 3, 1]],
  ["cumsum", [GRID], { exclusive: true }, [0, 1, 3, 6, 10, 15]],
  ["collapse_sum_like", [GRID, ROW], {}, [5, 7, 9]],
  ["reshape", [GRID], { newshape: [-3] }, [1, 2, 3, 4, 5, 6]],
  [
    "reshape",
    [GRID],
    { newshape: [-4, 1, -1, -2] },
    [
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
    ],
  ],
  [
    "reshape_like",
    [GRID, tensor([[0], [0], [0]])],
    { lhs_begin: 1, rhs_end: null },
    [
      [[1], [2], [3]],
      [[4], [5], [6]],
    ],
  ],
  ["layout_transform", [tensor([[1, 2, 3, 4]])], { src_layout: "NC", dst_layout: "CN2c" }, [[[1, 2]], [[3, 4]]]],
  [
    "tile",
    [tensor([1, 2])],
    { reps: [2, 2] },
    [
      [1, 2, 1, 2],
      [1, 2, 1, 2],
    ],
  ],
  ["repeat", [tensor([1, 2])], { repeats: 2 }, [1, 1, 2, 2]],
  [
    "stack",
    [[ROW, ROW]],
    { axis: -1 },
    [
      [10, 10],
      [20, 20],
      [30, 30],
    ],
  ],
  [
    "narrow",
    [GRID, ints(1)],
    { axis: 1, start: "?", length: 2 },
    [
      [2, 3],
      [5, 6],
    ],
  ],
  [
    "slice_like",
    [GRID, tensor([[0, 0]])],
    { axes: [1] },
    [
      [1, 2],
      [4, 5],
    ],
  ],
  ["nn.pad", [ROW, tensor(0)], { pad_width: [[3, 1]], pad_mode: "reflect" }, [20, 30, 20, 10, 20, 30, 20]],
  ["take", [ROW, ints([-1, 1, 99])], {}, [10, 20, 30]],
  ["take", [ROW, ints([-1, 4])], { mode: "wrap" }, [30, 20]],
  [
    "gather_nd",
    [
      GRID,
      ints([
        [1, 0],
        [2, 1],
      ]),
    ],
    {},
    [6, 2],
  ],
  ["scatter_elements", [ROW, ints([0, 0, 7]), tensor([1, 2, 3])], { reduction: "add" }, [13, 20, 30]],
  ["dynamic_update", [ROW, tensor([1, 2]), ints(9)], {}, [10, 1, 2]],
  [
    "flat_nonzero",
    [
      tensor([
        [0, 2],
        [3, 0],
      ]),
    ],
    {},
    [1, 2],
  ],
  [
    "one_hot",
    [ints([1, 5]), tensor(1), tensor(0)],
    { depth: 2 },
    [
      [0, 1],
      [0, 0],
    ],
  ],
  ["ndarray_size", [GRID], {}, 6],
  ["nn.dense", [ROW, GRID], {}, [140, 320]],
  ["einsum", [[GRID, GRID, tensor([1, 0])]], { equation: "ij,kj,k" }, [14, 32]],
  ["nn.prelu", [tensor([[-2, -2, 2]]), ROW], {}, [[-20, -40, 2]]],
  ["nn.softmax", [tensor([1000, 1000, Number.NEGATIVE_INFINITY])], {}, [0.5, 0.5, 0]],
  ["nn.layer_norm", [tensor([1e6 - 1, 1e6 + 1]), tensor([2, 2]), tensor([0, 1])], { epsilon: 0 }, [-2, 3]],
  ["nn.max_pool1d", [tensor([[[-1, -5]]])], { pool_size: [2], padding: [1] }, [[[-1, -1, -5]]]],
  ["nn.avg_pool1d", [LINE], { pool_size: [2], strides: [2], ceil_mode: true, count_include_pad: true }, [[[3, 5, 4]]]],
  ["nn.adaptive_avg_pool1d", [LINE], { output_size: [3] }, [[[3, 5, 5.5]]]],
  [
    "nn.adaptive_max_pool2d",
    [
      tensor([
        [
          [
            [1, 2, 8, 3],
            [4, 0, 1, 1],
          ],
        ],
      ]),
    ],
    { output_size: [1, 2] },
    [[[[4, 8]]]],
  ],
])("%s gives what was worked out by hand", (op, operands, attrs, expected) => {
  expect(literalOf(call(op, operands, attrs))).toEqual(expected);
});

test.each(["sinh", "cosh", "asinh", "acosh", "log2", "log10", "expm1"] as const)("%s agrees with Math", (op) => {
  for (const x of [1, 1.5, 30])
    expect(literalOf(call(op, [tensor(x, "float64")]))).toBeCloseTo(Math[op](x), x < 2 ? 12 : 1);
});

test("a long float32 sum stays precise", () => {
  const total = literalOf(call("sum", [call("full", [tensor(0.1)], { shape: [2 ** 20] })])) as number;
  expect(total / (0.1 * 2 ** 20)).toBeCloseTo(1, 4);
});

test("slice is JavaScript's slice", () => {
  const bound = fc.integer({ min: -8, max: 8 });
  const property = fc.property(fc.nat(6), bound, bound, (length, begin, end) => {
    const items = Array.from({ length }, (_, i) => i);
    expect(literalOf(call("slice", [tensor(items)], { begin: [begin], end: [end] }))).toEqual(items.slice(begin, end));
  });
  fc.assert(property, { seed: 1 });
});

const small = fc.integer({ min: 1, max: 3 });
const convolutions = fc.record({
  groups: small,
  depth: small,
  width: small,
  taps: small,
  stride: small,
  dilation: small,
  before: fc.nat(2),
  after: fc.nat(2),
  length: fc.integer({ min: 7, max: 12 }),
});

test("a convolution is its nested loops, and the transposed one is its adjoint", () => {
  const property = fc.property(
    convolutions,
    ({ groups, depth, width, taps, stride, dilation, before, after, length }) => {
      const [x, w] = [wholeNumbers([1, groups * depth, length], 1), wholeNumbers([groups * width, depth, taps], 2)];
      const room = length + before + after - (taps - 1) * dilation - 1;
      const dy = wholeNumbers([1, groups * width, Math.floor(room / stride) + 1], 3);
      const [y, dx] = [new Float32Array(dy.data.length), new Float32Array(x.data.length)];
      for (let out = 0; out < y.length; out++)
        for (let term = 0; term < depth * taps; term++) {
          const [channel, window] = [Math.floor(out / dy.shape[2]!), out % dy.shape[2]!];
          const place = window * stride + (term % taps) * dilation - before;
          if (place < 0 || place >= length) continue;
          const source = (Math.floor(channel / width) * depth + Math.floor(term / taps)) * length + place;
          const weight = Number(w.data[channel * depth * taps + term]);
          y[out]! += weight * Number(x.data[source]);
          dx[source]! += weight * Number(dy.data[out]);
        }
      const attrs = { groups, strides: [stride], dilation: [dilation], padding: [before, after] };
      // Adding 0 turns a product of -0 into the 0 that a sum gives.
      const elementsOf = (...args: Parameters<typeof call>) =>
        (call(...args).data as Float32Array).map((each) => each + 0);
      expect(elementsOf("nn.conv1d", [x, w], attrs)).toEqual(y);
      expect(elementsOf("nn.conv1d_transpose", [dy, w], { ...attrs, output_padding: [room % stride] })).toEqual(dx);
    },
  );
  fc.assert(property, { seed: 1 });
});

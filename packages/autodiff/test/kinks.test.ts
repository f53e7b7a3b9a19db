// The expected values are those of PyTorch's autograd, but for the side not chosen, where PyTorch gives NaN.
import { describe, expect, test } from "vitest";
import { floatsOf, runner, vector } from "./programs.js";

type Row = readonly [expression: string, at: number[], gradient: number[]];

const ROWS: readonly Row[] = [
  ["nn.relu(%x)", [-1, 0, 1], [0, 0, 1]],
  ["abs(%x)", [-1, 0, 1], [-1, 0, 1]],
  ["nn.leaky_relu(%x, alpha=0.5)", [-1, 0, 1], [0.5, 0.5, 1]],
  ["clip(%x, a_min=0, a_max=1)", [-1, 0, 0.5, 1, 2], [0, 1, 1, 1, 0]],
  ["maximum(%x, 0f64)", [-1, 0, 1], [0, 0.5, 1]],
  ["minimum(%x, ones_like(%x))", [0, 1, 2], [1, 0.5, 0]],
  ["maximum(%x, %x)", [3], [1]],
  ["max(%x)", [2, 1, 2], [0.5, 0, 0.5]],
  ["min(%x)", [1, 1, 1, 1], [0.25, 0.25, 0.25, 0.25]],
  ["nn.max_pool(reshape(%x, newshape=[1, 1, 4]), pool_size=[2])", [1, 2, 2, 2], [0, 2, 1, 0]],
  ["sign(%x) + floor(%x) + round(%x)", [0, 0.5, 1], [0, 0, 0]],
  ["stop_gradient(%x) * %x", [3], [3]],
  ["prod(%x)", [0, 2, 3], [6, 0, 0]],
  ["prod(%x)", [0, 0, 3], [0, 0, 0]],
  ["prod(%x)", [1e200, 1e200], [1e200, 1e200]],
  ["prod(%x)", [1e-200, 1e-200], [1e-200, 1e-200]],
  ["cumprod(%x)", [2, 0, 3], [1, 8, 0]],
  ["power(0f64, %x)", [0, 2], [0, 0]],
  ["power(%x, 0f64)", [0, 2], [0, 0]],
  ["power(%x, 2f64)", [0, -3], [0, -6]],
  ["sqrt(%x)", [0, 4], [Number.POSITIVE_INFINITY, 0.25]],
  ["where(%x > 0f64, sqrt(%x), 0f64)", [-1, 0, 4], [0, 0, 0.25]],
  ["where(%x > 0f64, %x * log(%x), 0f64)", [-1, 0, 1], [0, 0, 1]],
  ["where(%x == 0f64, 0f64, 1f64 / %x)", [0, 2], [0, -0.25]],
  ["(let %root = sqrt(%x); if (sum(%x) > 0f64) { %root } else { %x })", [-1, 0], [1, 1]],
  ["strided_slice(log(%x), begin=[1], end=[2])", [0, 2], [0, 0.5]],
];

describe.each([true, false])("with zero elimination %s", (zeroElimination) => {
  test.each(ROWS)("%s at %j has the gradient %j", (expression, at, gradient) => {
    const type = `Tensor[(${at.length}), float64]`;
    const run = runner(`def @main(%a: ${type}) { grad(fn (%x: ${type}) { ${expression} })(%a).1 }`, {
      zeroElimination,
    });
    // Adding 0 makes -0 equal to 0.
    expect(floatsOf(run("main", vector(...at))).map((slope) => slope + 0)).toEqual(gradient);
  });
});

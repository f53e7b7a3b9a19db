import { type Attributes, type ExprLike, placeholder, size, type Tensor, tensorsInOrder } from "@residua/ir-core";
import { OPERATORS } from "@residua/ops";
import { describe, expect, test } from "vitest";
import { differentiate, estimateCost } from "../src/index.js";
import { WINDOWS } from "./operator-cases.js";

type Call = readonly [op: string, attrs: Attributes, ...shapes: (readonly ExprLike[])[]];

function derived([op, attrs, ...shapes]: Call) {
  const inputs = shapes.map((shape) => placeholder("x", "float32", shape));
  const output = OPERATORS.lookup(op)!.apply(inputs, attrs, () => {}) as Tensor;
  const gradients = differentiate(
    [{ output, adjoint: placeholder("dy", "float32", output.shape) }],
    inputs,
  ) as Tensor[];
  return { gradients, forward: estimateCost([output]), backward: estimateCost(gradients, undefined, [output]) };
}

const named = (calls: readonly Call[]) =>
  calls.map((call) => [`${call[0]} ${JSON.stringify(call[1])} ${call[3] ?? ""}`, call] as const);

const windows = WINDOWS.flatMap(([kernel, stride, dilation]) =>
  [0, kernel >> 1].map((padding) => ({
    kernel,
    attrs: { strides: [stride], dilation: [dilation], padding: [padding] },
  })),
);

describe("the two gradients take at most 2.2 times the multiplications, and no Jacobian's memory", () => {
  const calls: Call[] = [
    ["nn.dense", {}, [5, 40], [30, 40]],
    ["nn.dense", {}, [size("n"), 40], [30, 40]],
    ["matmul", { transpose_a: true }, [3, 1, 20, 30], [4, 20, 10]],
    ["nn.conv", { strides: [2], padding: [3] }, [2, 3, 32, 32], [16, 3, 7, 7]],
    ["nn.conv", { strides: [2], padding: [2], groups: 8 }, [2, 8, 14, 14], [8, 1, 5, 5]],
    ["nn.conv", { strides: [2], padding: [1] }, [size("n"), 8, size("h"), size("w")], [16, 8, 3, 3]],
    ...windows.flatMap(({ kernel, attrs }): Call[] => [
      ["nn.conv", attrs, [2, 8, 13, 16], [16, 8, kernel, kernel]],
      ["nn.conv", { ...attrs, groups: 2 }, [2, 8, 13, 16], [16, 4, kernel, kernel]],
      ["nn.conv", { ...attrs, groups: 8 }, [2, 8, 13, 16], [8, 1, kernel, kernel]],
      ["nn.conv_transpose", attrs, [2, 8, 7, 6], [8, 16, kernel, kernel]],
    ]),
  ];

  test.each(named(calls))("%s", (_, call) => {
    const { forward, backward, gradients } = derived(call);
    expect(backward.multiplications).toBeLessThanOrEqual(2.2 * forward.multiplications);
    expect(tensorsInOrder(gradients).filter(({ kind }) => kind === "scatter")).toEqual([]);
  });
});

describe("an operator that moves elements has a gather for its gradient, with few iterations for each element", () => {
  const calls: Call[] = [
    ["reshape", { newshape: [14, 8, 10] }, [4, 10, 28]],
    ["reshape", { newshape: [-1, 6] }, [size("n"), 4, 9]],
    ["transpose", { axes: [2, 0, 1] }, [4, 10, 28]],
    ["repeat", { repeats: 3, axis: 1 }, [20, 30]],
    ["tile", { reps: [2, 3] }, [20, size("n")]],
    ["strided_slice", { begin: [1, 29], end: [19, 2], strides: [2, -3] }, [20, 30]],
    ["layout_transform", { src_layout: "NCHW", dst_layout: "NCHW4c" }, [2, 8, 5, 5]],
    ...windows.flatMap(({ kernel, attrs }) =>
      ["nn.max_pool", "nn.avg_pool"].map((op): Call => [op, { ...attrs, pool_size: [kernel] }, [2, 4, 40, 41]]),
    ),
  ];

  test.each(named(calls))("%s", (_, call) => {
    const { forward, backward, gradients } = derived(call);
    const writing = estimateCost(gradients, undefined, tensorsInOrder(gradients).slice(0, -1)).bytes / 4;
    expect(backward.iterations).toBeLessThanOrEqual(4 * (forward.iterations + writing));
    expect(tensorsInOrder(gradients).filter(({ kind }) => kind === "scatter")).toEqual([]);
  });
});

test("a gradient that could only search for its terms stays a scatter, which costs what the forward pass does", () => {
  const { forward, backward } = derived(["nn.adaptive_avg_pool2d", { output_size: [6] }, [2, 4, 28, 28]]);
  expect(backward.iterations).toBeLessThan(2 * forward.iterations);
});

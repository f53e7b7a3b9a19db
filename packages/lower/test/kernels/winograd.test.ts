import type { Attributes } from "@residua/ir-core";
import { expect, test } from "vitest";
import { checkKernels, type Graph, TARGETS } from "./harness.js";

const target = { ...TARGETS.wasm, l1Bytes: 32768, l2Bytes: 1 << 20 };

/** A convolution of channels-last data, with a bias. */
const convolution =
  (image: number[], taps: number[], attrs: Attributes, name = "nn.conv"): Graph =>
  ({ op, input, weight }) => {
    const x = op("nn.conv", [input([1, 1, ...image]), weight([18, 1, ...image.map(() => 1)])]);
    const filters = weight([...(name === "nn.conv" ? [14, 18] : [18, 14]), ...taps]);
    return op("nn.bias_add", [op(name, [x, filters], attrs), weight([14])], { axis: 1 });
  };

test.each([
  ["tiles overhang the image", convolution([11, 9], [3, 3], { padding: [1] }), /F\(\d,3\)xF\(\d,3\)/],
  ["the filter has five taps", convolution([7, 8], [5, 5], { padding: [2] }), /F\(\d,5\)xF\(\d,5\)/],
  ["the filter is oblong", convolution([9, 10], [2, 4], {}), /F\(\d,2\)xF\(\d,4\)/],
  ["the data have one direction", convolution([47], [3], { padding: [1] }), /winograd F\(\d,3\)$/],
  ["the filter is dilated", convolution([11, 13], [3, 3], { padding: [2], dilation: [2] }), /F\(\d,3\)\/2/],
  ["the data have three directions", convolution([3, 6, 7], [2, 3, 3], {}), /F\(\d,3\)xF\(\d,3\)/],
  ["the convolution is transposed", convolution([7, 6], [4, 4], { strides: [2] }, "nn.conv_transpose"), /F\(\d,2\)/],
])("Winograd's algorithm is right where %s", (_title, build, tile) => {
  expect(checkKernels(build, target)).toContainEqual(expect.stringMatching(tile));
});

test("weights are not expanded when the caller forbids it", () => {
  const templates = checkKernels(convolution([8, 8], [3, 3], { padding: [1] }), target, { expandWeights: false });
  expect(templates.join()).not.toContain("winograd");
});

test.each([
  [[1, 2, 33, 32], 5, 2],
  [[2, 1, 49, 50], 7, 3],
])("a wide filter over %j with %i taps and stride %i runs on the phases of its image", (shape, taps, stride) => {
  const build: Graph = ({ op, input, weight }) =>
    op("nn.conv", [input(shape), weight([16, shape[1]!, taps, taps])], { padding: [2], strides: [stride] });
  expect(checkKernels(build, target)).toContainEqual(expect.stringMatching(/F\(\d,3\)xF\(\d,3\)/));
});

import { add, constantOf, int, max, mul, refuse, sub } from "@residua/ir-core";
import { staticExtent } from "../graph/known.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import {
  autoPadOf,
  halved,
  perAxis,
  reachOf,
  spatialRank,
  statedWindow,
  WINDOW_ATTRIBUTES,
  windowOver,
  withSameExtents,
} from "./windows.js";

export const CONVOLUTION_ATTRIBUTES: string = `${WINDOW_ATTRIBUTES} group`;

export const withBias = (y: Value, bias: Value | undefined): Value => (bias ? y.op("nn.bias_add", {}, bias) : y);

export function convolve(node: Node, x: Value, w: Value): Value {
  const window = windowOver(node, x, w.shape.slice(2));
  const y = x.op("nn.conv", { ...window, groups: node.int("group", 1) }, w);
  return withSameExtents(node, x, y, window.strides);
}

function convolveTransposed(node: Node): Value {
  const x = node.input(0);
  const [rank, w, mode] = [spatialRank(x), node.input(1).withRank(x.rank, "the weights"), autoPadOf(node)];
  const [window, extra] = [statedWindow(node, rank), perAxis(node, "output_padding", rank, 0)];
  const [wanted, groups] = [node.ints("output_shape")?.slice(-rank), node.int("group", 1)];
  if (wanted?.length && wanted.length !== rank)
    refuse(`expected ${rank} values for output_shape, got ${wanted.length}`);
  if (!wanted?.length && !mode.startsWith("SAME"))
    return x.op("nn.conv_transpose", { ...window, groups, output_padding: extra }, w);

  // What the whole result has over the wanted one is cropped, and what it lacks is added at the end.
  const excess = window.strides.map((stride, axis) => {
    const reach = reachOf(staticExtent(w, axis + 2, "the kernel's shape"), window.dilation[axis]!);
    const overhang = add(sub(reach, stride), extra[axis]!);
    if (!wanted?.length) return constantOf(overhang)!;
    return constantOf(add(overhang, mul(staticExtent(x, axis + 2, "the padding"), stride)))! - wanted[axis]!;
  });
  const padding = halved(
    excess.map((amount) => max(int(amount), 0)),
    mode === "SAME_UPPER",
  );
  const output_padding = extra.map((amount, axis) => amount + Math.max(-excess[axis]!, 0));
  return x.op("nn.conv_transpose", { ...window, padding, groups, output_padding }, w);
}

export const CONVOLUTIONS: Converters = {
  Conv: converter(CONVOLUTION_ATTRIBUTES, (node) =>
    withBias(convolve(node, node.input(0), node.input(1)), node.optional(2)),
  ),
  ConvTranspose: converter(`${CONVOLUTION_ATTRIBUTES} output_padding output_shape`, (node) =>
    withBias(convolveTransposed(node), node.optional(2)),
  ),
};

// The attributes that say how a window moves, which convolution and pooling share.
import { add, ceilDiv, type Expr, type ExprLike, floorDiv, int, max, mul, refuse, sub } from "@residua/ir-core";
import type { Value } from "../graph/value.js";
import type { Node } from "../node.js";

export const WINDOW_ATTRIBUTES = "auto_pad dilations kernel_shape pads strides";

/** Named as the attributes of Relay's operators are. */
export type Window = {
  readonly strides: readonly number[];
  readonly dilation: readonly number[];
  /** All the amounts before, then all those after. */
  readonly padding: readonly Expr[];
};

export const autoPadOf = (node: Node): "NOTSET" | "VALID" | "SAME_UPPER" | "SAME_LOWER" =>
  node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER");

export function perAxis(node: Node, name: string, length: number, fallback: number): number[] {
  const given = node.ints(name);
  if (!given?.length) return Array.from({ length }, () => fallback);
  return given.length === length ? given : refuse(`expected ${length} values for ${name}, got ${given.length}`);
}

export function spatialRank(x: Value): number {
  return x.rank > 2 ? x.rank - 2 : refuse(`expected an input of rank 3 or more, got rank ${x.rank}`);
}

/** The distance from the first tap of a window to just past its last. */
export const reachOf = (taps: ExprLike, dilation: number): Expr => add(mul(sub(taps, 1), dilation), 1);

/** Divides each total between the two ends of its axis. */
export function halved(totals: readonly Expr[], isOddOneLast: boolean): Expr[] {
  const [less, more] = [totals.map((total) => floorDiv(total, 2)), totals.map((total) => ceilDiv(total, 2))];
  return isOddOneLast ? [...less, ...more] : [...more, ...less];
}

/** The window as the attributes state it, before any `auto_pad`. */
export function statedWindow(node: Node, rank: number): Window {
  const [strides, dilation] = [perAxis(node, "strides", rank, 1), perAxis(node, "dilations", rank, 1)];
  if ([...strides, ...dilation].some((step) => step < 1)) refuse("expected positive strides and dilations");
  const pads = perAxis(node, "pads", 2 * rank, 0);
  return { strides, dilation, padding: pads.map((amount) => int(autoPadOf(node) === "VALID" ? 0 : amount)) };
}

export function windowOver(node: Node, x: Value, kernel: readonly ExprLike[]): Window {
  const [window, mode] = [statedWindow(node, spatialRank(x)), autoPadOf(node)];
  if (kernel.length !== x.rank - 2) refuse(`expected a kernel of ${x.rank - 2} axes, got ${kernel.length}`);
  if (mode === "NOTSET" || mode === "VALID") return window;
  const totals = window.strides.map((stride, axis) => {
    const extent = x.extent(axis + 2);
    const lastStart = mul(sub(ceilDiv(extent, stride), 1), stride);
    return max(sub(add(lastStart, reachOf(kernel[axis]!, window.dilation[axis]!)), extent), 0);
  });
  return { ...window, padding: halved(totals, mode === "SAME_UPPER") };
}

/** States the extents that `auto_pad` aims at, which are plainer than what symbolic padding works out to. */
export function withSameExtents(node: Node, x: Value, y: Value, strides: readonly number[]): Value {
  if (!autoPadOf(node).startsWith("SAME")) return y;
  return y.withShape([...y.shape.slice(0, 2), ...strides.map((stride, axis) => ceilDiv(x.extent(axis + 2), stride))]);
}

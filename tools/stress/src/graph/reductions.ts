// Calls that combine many elements: reductions, products, convolutions, pools and normalisations.
import { type Attributes, elementCount, isFloat } from "@residua/ir-core";
import type { Choices } from "../choices.js";
import type { Node, Proposal } from "./graph.js";
import { isNumeric, type Recipe, type Step } from "./step.js";

/** A product may be computed by a transform or on padded tiles, which would spread a NaN further than it belongs. */
const factor = (s: Step, least: number, most: number) => s.tensor(least, most, isNumeric, true);
const weights = (s: Step, x: Node, shape: readonly number[]) => s.shaped(x.value.dtype, shape, true);

function reduction(s: Step, c: Choices, x: Node): Attributes {
  const axis = c.chance(0.2) ? [] : s.shuffled([...x.value.shape.keys()].reverse()).slice(0, c.between(1, 2));
  return { axis, keepdims: c.chance(0.4) };
}

function windows(s: Step, c: Choices, rank: number) {
  const perAxis = (count: number, options: readonly number[]) =>
    c.chance(0.3) ? s.each(count, () => c.pick(options)) : Array<number>(count).fill(c.pick(options));
  const attrs = {
    strides: perAxis(rank, [1, 1, 1, 2, 2, 3]),
    dilation: perAxis(rank, [1, 1, 1, 1, 1, 2, 3]),
    padding: perAxis(2 * rank, [0, 1, 1, 2, 3]),
  };
  return { taps: perAxis(rank, [1, 3, 3, 3, 2, 5, 7]), attrs };
}

function image(s: Step, c: Choices): Node {
  const rank = c.pick([4, 4, 4, 4, 4, 3, 5]);
  if (c.chance(0.6)) {
    const found = s.graph.find(
      c,
      ({ value, allFinite }) => value.shape.length === rank && isNumeric(value.dtype) && allFinite,
    );
    if (found) return found;
  }
  const [batch, channels] = [c.pick([1, 1, 1, 2, 3]), s.graph.extent(c, Math.sqrt(s.graph.style.maxElements))];
  const side = (s.graph.style.maxElements / batch / Math.max(1, channels)) ** (1 / (rank - 2));
  return s.fresh(s.dtype(isNumeric), [batch, channels, ...s.each(rank - 2, () => s.graph.extent(c, 1.5 * side))], true);
}

function convolution(s: Step, c: Choices): Proposal {
  const x = image(s, c);
  const [channels, rank] = [x.value.shape[1]!, x.value.shape.length - 2];
  const { taps, attrs } = windows(s, c, rank);
  const groups = Math.max(1, c.pick([1, 1, 1, channels, ...[2, 3, 4].filter((count) => channels % count === 0)]));
  const width =
    groups === channels && !c.chance(0.3) ? 1 : s.graph.extent(c, Math.sqrt(s.graph.style.maxElements) / groups);
  const work = (channels / groups) * elementCount(taps);
  // Wide layers may go through Winograd's transform, which is never exact.
  const rounding = channels >= 4 && taps.some((count) => count > 1) ? "always" : "sums";
  if (!c.chance(0.2))
    return {
      op: "nn.conv",
      operands: [x, weights(s, x, [groups * width, channels / groups, ...taps])],
      attrs: { ...attrs, groups },
      rounding,
      work,
    };
  const output_padding = attrs.strides.map((stride) => c.between(0, stride - 1));
  return {
    op: "nn.conv_transpose",
    operands: [x, weights(s, x, [channels, width, ...taps])],
    attrs: { ...attrs, groups, output_padding },
    rounding,
    work,
  };
}

function pool(s: Step, c: Choices): Proposal {
  const x = c.chance(0.2) ? s.tensor(3, 5, isNumeric) : image(s, c);
  const { taps, attrs } = windows(s, c, x.value.shape.length - 2);
  const op = c.pick(["nn.max_pool", "nn.avg_pool", "nn.max_pool", "nn.avg_pool", "nn.max_pool_indices"]);
  const common = { op, operands: [x], work: elementCount(taps) };
  const all = { ...attrs, pool_size: taps, ceil_mode: c.chance(0.3) };
  if (op === "nn.avg_pool")
    return { ...common, attrs: { ...all, count_include_pad: c.chance(0.5) }, rounding: "always" };
  return { ...common, attrs: all, rounding: "none", jumps: op === "nn.max_pool" ? "slope" : "value" };
}

function product(s: Step, c: Choices): Proposal {
  const x = factor(s, 1, 4);
  const { shape } = x.value;
  const transpose_a = shape.length > 1 && c.chance(0.25);
  const work = shape.at(transpose_a ? -2 : -1)!;
  const units = s.graph.extent(c, (4 * s.graph.style.maxElements) / Math.max(1, work));
  if (!transpose_a && c.chance(0.4))
    return {
      op: "nn.dense",
      operands: [x, weights(s, x, [units, work])],
      attrs: { units: null },
      rounding: "sums",
      work,
    };
  const batch = c.chance(0.5) ? shape.slice(0, -2).map((extent) => (c.chance(0.2) ? 1 : extent)) : [];
  const transpose_b = c.chance(0.4);
  const other = weights(s, x, [...batch, ...(transpose_b ? [units, work] : [work, units])]);
  if (c.chance(0.2))
    return {
      op: "matmul",
      operands: [other, x],
      attrs: { transpose_a: !transpose_b, transpose_b: !transpose_a },
      rounding: "sums",
      work,
    };
  return { op: "matmul", operands: [x, other], attrs: { transpose_a, transpose_b }, rounding: "sums", work };
}

function einsum(s: Step, c: Choices): Proposal {
  const x = factor(s, 1, 4);
  const own = [..."abcd"].slice(0, x.value.shape.length);
  const extents = new Map([
    ...own.map((label, axis) => [label, x.value.shape[axis]!] as const),
    ["z", s.graph.extent(c, 17)],
  ]);
  const subset = (labels: readonly string[]) => s.shuffled(labels.filter(() => !c.chance(0.35)));
  const other = subset([...own, "z"]);
  const all = [...new Set([...own, ...other])];
  const result = subset(all);
  const work = elementCount(all.filter((label) => !result.includes(label)).map((label) => extents.get(label)!));
  const operands = [
    [
      x,
      weights(
        s,
        x,
        other.map((label) => extents.get(label)!),
      ),
    ],
  ];
  return {
    op: "einsum",
    operands,
    attrs: { equation: `${own.join("")},${other.join("")}->${result.join("")}` },
    rounding: "sums",
    work,
  };
}

function normalisation(s: Step, c: Choices): Proposal {
  const x = s.tensor(1, 6, isFloat, true);
  const axis = c.chance(0.5) ? s.axis(x) : x.value.shape.length - 1;
  const vector = () => weights(s, x, [x.value.shape[axis]!]);
  const op = c.pick(["nn.softmax", "nn.log_softmax", "nn.layer_norm", "nn.batch_norm", "nn.bias_add"]);
  const call = { op, attrs: { axis }, rounding: "always" } as const;
  if (op === "nn.bias_add") return { ...call, operands: [x, vector()], rounding: "once" };
  if (op === "nn.layer_norm") return { ...call, operands: [x, vector(), vector()], attrs: { axis, epsilon: 0.25 } };
  if (op === "nn.batch_norm") return { ...call, operands: [x, vector(), vector(), vector(), s.positive(vector())] };
  return { ...call, operands: [x] };
}

export const REDUCTIONS: readonly Recipe[] = [
  [
    5,
    (s, c) => {
      const x = s.tensor(0, 6, isNumeric);
      const op = c.pick(["sum", "mean"]);
      return { op, operands: [x], attrs: reduction(s, c, x), rounding: op === "sum" ? "sums" : "always" };
    },
  ],
  [
    3,
    (s, c) => {
      const x = s.tensor();
      const op = c.pick(["max", "min", "argmax", "argmin"]);
      return {
        op,
        operands: [x],
        attrs: reduction(s, c, x),
        rounding: "none",
        jumps: op.startsWith("arg") ? "value" : "slope",
      };
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor(1, 6, isNumeric);
      const axis = s.axis(x);
      // A long product of floats may overflow in one order and not in another.
      const op = c.pick(
        isFloat(x.value.dtype) && (x.value.shape[axis]! > 5 || x.scale > 4)
          ? ["cumsum"]
          : ["cumsum", "cumprod", "prod"],
      );
      return {
        op,
        operands: [x],
        attrs: op === "prod" ? { axis: [axis] } : ({ axis, exclusive: c.chance(0.3) } as Attributes),
        rounding: "sums",
      };
    },
  ],
  [
    0.5,
    (s, c) => {
      const x = s.tensor(1);
      return {
        op: "argsort",
        operands: [x],
        attrs: { axis: s.axis(x), is_ascend: c.chance(0.5) },
        rounding: "none",
        jumps: "value",
      };
    },
  ],
  [
    0.5,
    (s) => {
      const x = s.tensor(1, 6, isNumeric);
      return { op: "collapse_sum_like", operands: [x, s.partner(x)], rounding: "sums" };
    },
  ],
  [9, convolution],
  [4, pool],
  [
    0.7,
    (s, c) => ({
      op: c.pick(["nn.global_avg_pool2d", "nn.global_max_pool2d"]),
      operands: [s.float(4, 4)],
      rounding: "always",
      jumps: "slope",
    }),
  ],
  [7, product],
  [1.5, einsum],
  [5, normalisation],
];

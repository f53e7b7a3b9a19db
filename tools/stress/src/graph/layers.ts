// Blocks as networks have them, each built on the last. They reach what a graph of unrelated calls seldom does:
// channels-last chains, Winograd's transform, padding in place, epilogues, and kernels that run band by band.
import { type Attributes, elementCount } from "@residua/ir-core";
import type { Choices } from "../choices.js";
import type { Node, Proposal } from "./graph.js";
import type { Recipe, Step } from "./step.js";

const CHANNELS = [4, 8, 16, 16, 24, 32, 3, 1, 5, 12, 17, 20, 33, 48, 64];

const weights = (s: Step, shape: readonly number[], fanIn: number) =>
  s.graph.parameter(s.choices, "float32", shape, { fanIn });

function latest(s: Step, c: Choices, rank: number, freshShape: () => number[]): Node {
  const fits = ({ value, role }: Node) => value.shape.length === rank && value.dtype === "float32" && !role;
  return s.graph.find(c, fits) ?? s.fresh("float32", freshShape());
}

const image = (s: Step, c: Choices): Node =>
  latest(s, c, 4, () => {
    const [batch, channels] = [c.pick([1, 1, 1, 2, 3]), c.pick(CHANNELS)];
    const area = Math.max(1, Math.floor(s.graph.style.maxElements / batch / channels));
    const height = c.between(1, Math.min(area, Math.ceil(3 * Math.sqrt(area))));
    return [batch, channels, height, c.between(Math.ceil(area / height / 2), Math.ceil(area / height))];
  });

const tokens = (s: Step, c: Choices): Node =>
  latest(s, c, 3, () => {
    const [batch, width] = [c.pick([1, 1, 2, 3]), c.pick(CHANNELS)];
    return [batch, c.between(1, Math.min(130, Math.ceil(s.graph.style.maxElements / batch / width))), width];
  });

const call = (op: string, operands: Proposal["operands"], attrs: Attributes = {}, work = 1): Proposal => ({
  op,
  operands,
  attrs,
  work,
  rounding: "always",
});

/** A bias, then perhaps a skip connection and an activation, after `layer`. */
function finished(s: Step, c: Choices, layer: Proposal, axis: number): Proposal {
  const { graph } = s;
  const product = graph.propose(layer);
  if (!product) return layer;
  const bias = weights(s, [product.value.shape[axis]!], 1);
  let sum = (c.chance(0.6) && graph.propose(call("nn.bias_add", [product, bias], { axis }))) || product;
  const isAlike = (node: Node) => node !== sum && node !== product && `${node.value.shape}` === `${sum.value.shape}`;
  const skipped = c.chance(0.4) && graph.find(c, (node) => node.value.dtype === "float32" && isAlike(node));
  sum = (skipped && graph.propose(call("add", [sum, skipped]))) || sum;
  const op = c.pick(["copy", "nn.relu", "nn.relu", "tanh", "sigmoid", "erf"]);
  return call(op === "nn.relu" && graph.style.differentiated ? "negative" : op, [sum]);
}

function window(c: Choices, taps: number) {
  const stride = c.pick([1, 1, 1, 1, 2]);
  const dilation = c.chance(0.1) ? 2 : 1;
  const same = dilation * (taps >> 1);
  const padding = c.weighted([
    [6, [same, same, same, same]],
    [2, [0, 0, 0, 0]],
    [1, [0, 0, same, same]],
  ]);
  return { strides: [stride, stride], dilation: [dilation, dilation], padding };
}

function convolution(s: Step, c: Choices): Proposal {
  const x = image(s, c);
  const channels = x.value.shape[1]!;
  const groups = Math.max(
    1,
    c.weighted([
      [6, 1],
      [3, channels],
      [1, channels % 2 === 0 ? 2 : 1],
    ]),
  );
  const taps = groups === channels ? c.pick([3, 3, 5]) : c.pick([1, 3, 3]);
  const filters = groups === channels || c.chance(0.3) ? channels : groups * Math.ceil(c.pick(CHANNELS) / groups);
  const work = (channels / groups) * taps * taps;
  const w = weights(s, [filters, channels / groups, taps, taps], work);
  return finished(s, c, call("nn.conv", [x, w], { ...window(c, taps), groups }, work), 1);
}

function dense(s: Step, x: Node, units: number): Proposal {
  const width = x.value.shape.at(-1)!;
  return call("nn.dense", [x, weights(s, [units, width], width)], { units }, width);
}

/** Wide enough for the second product to skip the zeros that the rectifier leaves. */
function perceptron(s: Step, c: Choices): Proposal {
  const widened = s.graph.propose(dense(s, tokens(s, c), c.pick([64, 96, 131])));
  const rectified = widened && !s.graph.style.differentiated && s.graph.propose(call("nn.relu", [widened]));
  return dense(s, rectified || tokens(s, c), c.pick([24, 48, 45, 64]));
}

function attention(s: Step, c: Choices): Proposal {
  const x = tokens(s, c);
  const [batch, length, width] = x.value.shape as [number, number, number];
  const heads = c.pick([1, 2, 3, 4].filter((count) => width % count === 0));
  const then = (node: Node | undefined, next: (node: Node) => Proposal) => node && s.graph.propose(next(node));
  const byHead = () => {
    const projected = s.graph.propose(call("matmul", [x, weights(s, [width, width], width)], {}, width));
    const split = then(projected, (p) => call("reshape", [p], { newshape: [0, 0, heads, width / heads] }));
    return then(split, (p) => call("transpose", [p], { axes: [0, 2, 1, 3] }));
  };
  const [queries, keys, values] = [byHead(), byHead(), byHead()];
  const scores = keys && then(queries, (q) => call("matmul", [q, keys], { transpose_b: true }, width / heads));
  const shares = then(scores, (p) => call("nn.softmax", [p]));
  const mixed = values && then(shares, (p) => call("matmul", [p, values], {}, length));
  const joined = then(mixed, (p) => call("transpose", [p], { axes: [0, 2, 1, 3] }));
  return call("reshape", [joined ?? x], { newshape: [batch, length, width] });
}

export const LAYERS: readonly Recipe[] = [
  [14, convolution],
  [
    3,
    (s, c) => {
      const [x, taps] = [image(s, c), c.pick([2, 3])];
      const op = s.graph.style.differentiated || c.chance(0.4) ? "nn.avg_pool" : "nn.max_pool";
      return call(op, [x], { ...window(c, taps), pool_size: [taps, taps], ceil_mode: c.chance(0.2) }, taps * taps);
    },
  ],
  [
    2,
    (s, c) => {
      const x = image(s, c);
      const fits = ({ value }: Node) =>
        value.dtype === "float32" && `${value.shape.toSpliced(1, 1)}` === `${x.value.shape.toSpliced(1, 1)}`;
      const others = s.each(c.between(1, 2), () => s.graph.find(c, (node) => node !== x && fits(node)) ?? x);
      return call("concatenate", [s.shuffled([x, ...others])], { axis: 1 });
    },
  ],
  [
    1,
    (s, c) => {
      const x = image(s, c);
      const pooled = s.graph.propose(call("nn.global_avg_pool2d", [x]));
      return call("multiply", [x, (pooled && s.graph.propose(call("sigmoid", [pooled]))) ?? x]);
    },
  ],
  [
    1,
    (s, c) => {
      const taller = s.graph.propose(call("repeat", [image(s, c)], { repeats: 2, axis: 2 }));
      return call("repeat", [taller ?? image(s, c)], { repeats: 2, axis: 3 });
    },
  ],
  [
    1,
    (s, c) => {
      const x = image(s, c);
      const [batch, channels] = x.value.shape as [number, number];
      const flat = s.graph.propose(call("reshape", [x], { newshape: [batch, channels, -1] }));
      return flat ? call("transpose", [flat], { axes: [0, 2, 1] }) : call("copy", [x]);
    },
  ],
  [
    0.7,
    (s, c) => {
      const x = image(s, c);
      const flat = elementCount(x.value.shape) < 4000 && s.graph.propose(call("nn.batch_flatten", [x]));
      return flat ? dense(s, flat, c.pick(CHANNELS)) : call("copy", [x]);
    },
  ],
  [4, (s, c) => finished(s, c, dense(s, tokens(s, c), c.pick(CHANNELS)), 2)],
  [
    2,
    (s, c) => {
      const x = tokens(s, c);
      const vector = () => weights(s, [x.value.shape[2]!], 1);
      return call("nn.layer_norm", [x, vector(), vector()], { epsilon: 0.25 });
    },
  ],
  [2, attention],
  [1.5, perceptron],
];

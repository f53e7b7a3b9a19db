// Well-known architectures with seeded weights, some at batch sizes and channel counts that suit no vector width.
import { Graph } from "./graph.mjs";

/** Layers over values of the form { name, channels }. Weights are scaled so that activations stay near 1. */
class Network extends Graph {
  apply(op, x, others = [], attributes = {}) {
    return { ...x, name: this.op(op, [x.name, ...others], attributes) };
  }

  conv(x, channels, taps, { stride = 1, groups = 1, gain = 6 } = {}) {
    const depth = x.channels / groups;
    const weights = this.weights([channels, depth, taps, taps], Math.sqrt(gain / (depth * taps * taps)));
    const attributes = { strides: [stride, stride], pads: Array(4).fill(taps >> 1), group: groups };
    return { ...this.apply("Conv", x, [weights, this.weights([channels], 0.1)], attributes), channels };
  }

  dense(x, channels) {
    const product = this.apply("MatMul", x, [this.weights([x.channels, channels], Math.sqrt(3 / x.channels))]);
    return { ...this.apply("Add", product, [this.weights([channels], 0.1)]), channels };
  }

  relu = (x) => this.apply("Relu", x);
  relu6 = (x) => this.apply("Clip", x, [this.floats([], [0]), this.floats([], [6])]);
  swish = (x) => this.apply("Mul", x, [this.apply("Sigmoid", x).name]);
  add = (x, y) => this.apply("Add", x, [y.name]);
  pool = (x, taps) =>
    this.apply("MaxPool", x, [], { kernel_shape: [taps, taps], strides: [2, 2], pads: Array(4).fill(taps % 2) });
  join = (x, y) => ({ ...this.apply("Concat", x, [y.name], { axis: 1 }), channels: x.channels + y.channels });
  reshape = (x, shape) => this.apply("Reshape", x, [this.integers(shape)]);
  norm = (x) => this.apply("LayerNormalization", x, [this.weights([x.channels], 1.7), this.weights([x.channels], 0.1)]);
  classify = (x, classes) => this.dense(this.apply("Flatten", this.apply("GlobalAveragePool", x)), classes);
}

const repeat = (times, x, layer) => Array.from({ length: times }).reduce((y, _, i) => layer(y, i), x);

const perceptron = (net, x) => net.dense(net.relu(net.dense(net.relu(net.dense(x, 300)), 100)), 10);

const resnet = (depths, width, isBottleneck) => (net, input) => {
  const stem = net.pool(net.relu(net.conv(input, width, 7, { stride: 2 })), 3);
  const block = (x, channels, stride) => {
    const entry = isBottleneck ? net.relu(net.conv(x, channels, 1)) : x;
    const middle = net.relu(net.conv(entry, channels, 3, { stride }));
    const y = net.conv(middle, isBottleneck ? 4 * channels : channels, isBottleneck ? 1 : 3, { gain: 1 });
    return net.relu(net.add(y, y.channels === x.channels ? x : net.conv(x, y.channels, 1, { stride, gain: 3 })));
  };
  const stage = (x, level) =>
    repeat(depths[level], x, (y, i) => block(y, width << level, level > 0 && i === 0 ? 2 : 1));
  return net.classify(repeat(4, stem, stage), 1000);
};

/** Each stage is expansion, channels, repeats, stride and taps. */
const mobile = (stages, activation, excites) => (net, input) => {
  const act = net[activation];
  const block = (x, expansion, channels, stride, taps) => {
    const wide = expansion === 1 ? x : act(net.conv(x, x.channels * expansion, 1));
    let y = act(net.conv(wide, wide.channels, taps, { stride, groups: wide.channels }));
    if (excites) {
      const squeezed = act(net.conv(net.apply("GlobalAveragePool", y), x.channels >> 2, 1));
      y = net.apply("Mul", y, [net.apply("Sigmoid", net.conv(squeezed, y.channels, 1)).name]);
    }
    const narrow = net.conv(y, channels, 1, { gain: 3 });
    return stride === 1 && channels === x.channels ? net.add(narrow, x) : narrow;
  };
  const stage = (x, [expansion, channels, times, stride, taps = 3]) =>
    repeat(times, x, (y, i) => block(y, expansion, channels, i === 0 ? stride : 1, taps));
  return net.classify(act(net.conv(stages.reduce(stage, act(net.conv(input, 32, 3, { stride: 2 }))), 1280, 1)), 1000);
};

const unet = (width) => (net, input) => {
  const twice = (x, channels) => repeat(2, x, (y) => net.relu(net.conv(y, channels, 3)));
  const level = (x, depth) => {
    const down = twice(x, width << depth);
    if (depth === 3) return down;
    const up = net.apply("Resize", level(net.pool(down, 2), depth + 1), ["", net.floats([4], [1, 1, 2, 2])], {
      mode: "nearest",
    });
    return twice(net.join(down, up), width << depth);
  };
  return net.conv(level(input, 0), 2, 1);
};

const encoder =
  (layers, heads) =>
  (net, input, [batch, length, width]) =>
    repeat(layers, input, (x) => {
      const normed = net.norm(x);
      const split = (perm) =>
        net.apply("Transpose", net.reshape(net.dense(normed, width), [batch, length, heads, -1]), [], { perm });
      const [queries, keys, values] = [
        [0, 2, 1, 3],
        [0, 2, 3, 1],
        [0, 2, 1, 3],
      ].map(split);
      const scores = net.apply("Mul", net.apply("MatMul", queries, [keys.name]), [
        net.floats([], [Math.sqrt(heads / width)]),
      ]);
      const mixed = net.apply("Transpose", net.apply("MatMul", net.apply("Softmax", scores), [values.name]), [], {
        perm: [0, 2, 1, 3],
      });
      const attended = net.add(x, net.dense(net.reshape(mixed, [batch, length, width]), width));
      return net.add(attended, net.dense(net.apply("Gelu", net.dense(net.norm(attended), 4 * width)), width));
    });

const recurrent = (hidden) => (net, x) => {
  const weights = [[4 * hidden, x.channels], [4 * hidden, hidden], [8 * hidden]].map((shape) =>
    net.weights([1, ...shape], 0.1),
  );
  return net.apply("LSTM", x, weights, { hidden_size: hidden });
};

const MOBILENET = [
  [1, 16, 1, 1],
  [6, 24, 2, 2],
  [6, 32, 3, 2],
  [6, 64, 4, 2],
  [6, 96, 3, 1],
  [6, 160, 3, 2],
  [6, 320, 1, 1],
];
const EFFICIENTNET = [
  [1, 16, 1, 1],
  [6, 24, 2, 2],
  [6, 40, 2, 2, 5],
  [6, 80, 3, 2],
  [6, 112, 3, 1, 5],
  [6, 192, 4, 2, 5],
  [6, 320, 1, 1],
];

/** Each model's input shape and its layers. */
export const MODELS = {
  perceptron: [[1, 784], perceptron],
  "perceptron, batch 37": [[37, 784], perceptron],
  MobileNetV2: [[1, 3, 224, 224], mobile(MOBILENET, "relu6", false)],
  "EfficientNet-B0": [[1, 3, 224, 224], mobile(EFFICIENTNET, "swish", true)],
  "ResNet-18": [[1, 3, 224, 224], resnet([2, 2, 2, 2], 64, false)],
  "ResNet-50": [[1, 3, 224, 224], resnet([3, 4, 6, 3], 64, true)],
  "ResNet, width 27, batch 3": [[3, 3, 131, 157], resnet([2, 2, 2, 2], 27, false)],
  "U-Net, width 20": [[1, 3, 120, 168], unet(20)],
  "encoder, batch 2, 77 tokens": [[2, 77, 240], encoder(4, 6)],
  "LSTM, 50 steps": [[50, 1, 80], recurrent(200)],
};

export function modelBytes(name) {
  const [shape, layers] = MODELS[name];
  const net = new Network();
  const channels = shape.length === 4 ? shape[1] : shape.at(-1);
  return net.bytes(shape, layers(net, { name: "x", channels }, shape).name);
}

import { type Attributes, type Build, floats, ints, real, scalar, tensor } from "../models.js";
import { at, type Case, each, image, int, rows, STRIDED } from "./case.js";

const resize =
  (attributes: Attributes, ...scales: number[]): Build =>
  (g) =>
    g.op("Resize", [image(g), "", floats(1, 1, ...scales)], attributes);

function recurrent(operator: string, gates: number, attributes: Attributes, hasLengths = false): Build {
  const directions = attributes.direction === "bidirectional" ? 2 : 1;
  return (g) => {
    const weights = [
      g.weights(directions, 2 * gates, 3),
      g.weights(directions, 2 * gates, 2),
      g.weights(directions, 4 * gates),
    ];
    const rest = [hasLengths ? tensor("int32", [2], 2, gates === 1 ? 0 : 3) : "", g.input([directions, 2, 2])];
    const peepholes = gates === 4 ? [g.input([directions, 2, 2]), g.weights(directions, 6)] : [];
    return g.several(gates === 4 ? 3 : 2, operator, [g.input(["w", 2, 3]), ...weights, ...rest, ...peepholes], {
      hidden_size: 2,
      ...attributes,
    });
  };
}

export const LAYERS: Case[] = at(21, {
  "a grouped, dilated Conv": (g) =>
    g.op("Conv", [image(g, 4), g.weights(2, 2, 2, 2), g.weights(2)], {
      group: 2,
      dilations: [2, 1],
      strides: [1, 2],
      pads: [0, 1, 1, 0],
    }),
  "Conv with auto_pad": (g) =>
    ["SAME_UPPER", "SAME_LOWER"].map((auto_pad) =>
      g.op("Conv", [image(g), g.weights(1, 1, 3, 2)], { auto_pad, strides: [2, 2] }),
    ),
  ConvTranspose: (g) =>
    g.op("ConvTranspose", [g.input(["n", 2, "w"]), g.weights(2, 1, 4), g.weights(1)], {
      strides: [3],
      pads: [2, 1],
      output_padding: [1],
    }),
  "ConvTranspose to a shape": (g) =>
    g.op("ConvTranspose", [g.input(["n", 1, 3]), g.weights(1, 1, 3)], { strides: [2], output_shape: [6] }),
  ...each("MaxPool AveragePool LpPool", (g, name) => g.op(name, [image(g)], { ...STRIDED, ceil_mode: 1 })),
  "MaxPool and MaxUnpool": (g) => {
    const pooled = g.several(2, "MaxPool", [g.input(["n", 2, 2, 4])], { kernel_shape: [2, 2], strides: [2, 2] });
    return [...pooled, g.op("MaxUnpool", pooled, { kernel_shape: [2, 2], strides: [2, 2] })];
  },
  ...each("GlobalMaxPool GlobalAveragePool GlobalLpPool", (g, name) => g.op(name, [image(g, 2)])),
  BatchNormalization: (g) =>
    g.op("BatchNormalization", [g.input(["n", 2, "w"]), g.weights(2), g.weights(2), g.weights(2), floats(0.5, 2)]),
  LayerNormalization: (g) => [
    g.op("LayerNormalization", [g.input(["n", 4]), g.weights(4), g.weights(4)]),
    ...g.several(3, "LayerNormalization", [g.input(["n", 2, 3]), g.weights(2, 3)], { axis: 1 }),
  ],
  InstanceNormalization: (g) => g.op("InstanceNormalization", [g.input(["n", 2, "w"]), g.weights(2), g.weights(2)]),
  GroupNormalization: (g) =>
    g.op("GroupNormalization", [g.input(["n", 4, "w"]), g.weights(4), g.weights(4)], { num_groups: 2 }),
  MeanVarianceNormalization: (g) => g.op("MeanVarianceNormalization", [g.input(["n", 2, 1, "w"])]),
  LRN: (g) => g.op("LRN", [g.input(["n", 5, 1, 2])], { size: 3, alpha: 0.5 }),
  RNN: recurrent("RNN", 1, { direction: "reverse" }, true),
  "a GRU on a batch-first input": (g) => {
    const x = g.op("Transpose", [g.input([2, "w", 3])], { perm: [1, 0, 2] });
    return g.several(2, "GRU", [x, g.weights(1, 6, 3), g.weights(1, 6, 2), "", tensor("int32", [2], 3, 1)], {
      hidden_size: 2,
    });
  },
  GRU: recurrent("GRU", 3, { clip: 0.9 }),
  "a bidirectional GRU that resets late": recurrent("GRU", 3, { direction: "bidirectional", linear_before_reset: 1 }),
  "a bidirectional LSTM with lengths": recurrent("LSTM", 4, { direction: "bidirectional" }, true),
});

export const SAMPLING: Case[] = at(21, {
  "Resize by repeating": resize({ coordinate_transformation_mode: "asymmetric", nearest_mode: "floor" }, 1, 2),
  "Resize to the nearest": resize({}, 0.7, 1.5),
  "Resize between corners": resize({ mode: "linear", coordinate_transformation_mode: "align_corners" }, 1, 2),
  "Resize by cubics": resize({ mode: "cubic", exclude_outside: 1 }, 0.5, 1.5),
  "Resize without aliasing": resize({ mode: "linear", antialias: 1 }, 0.3, 0.75),
  "Resize to sizes": (g) => g.op("Resize", [image(g), "", "", ints(3, 4)], { mode: "linear", axes: [2, 3] }),
  GridSample: (g) =>
    [
      ["linear", "zeros"],
      ["nearest", "border"],
      ["cubic", "reflection"],
    ].map(([mode, padding_mode]) =>
      g.op("GridSample", [image(g), g.input(["n", 2, 3, 2])], { mode: mode!, padding_mode: padding_mode! }),
    ),
  AffineGrid: (g) => g.op("AffineGrid", [g.input([1, 2, 3]), ints(1, 1, 2, 3)]),
  Col2Im: (g) =>
    g.op("Col2Im", [g.input(["n", 4, 6]), ints(3, 4), ints(2, 2)], { strides: [1, 2], pads: [1, 0, 0, 0] }),
  RoiAlign: (g) =>
    g.op("RoiAlign", [image(g, 2), tensor("float32", [2, 4], 0, 0.5, 3, 4, -2, 1, 2.5, 9), ints(0, 0)], {
      output_height: 2,
      output_width: 2,
    }),
  MaxRoiPool: (g) =>
    g.op("MaxRoiPool", [image(g, 2), tensor("float32", [2, 5], 0, 0, 1, 2, 3, 0, 1, 0, 9, 2)], {
      pooled_shape: [2, 2],
    }),
  "DFT of any length": (g) => g.op("DFT", [g.input([1, "h", 2])], { inverse: 1 }),
  "DFT of a long signal": (g) =>
    g.op("Slice", [g.op("DFT", [g.input([1, 256, 1])], { onesided: 1 }), ints(3), ints(999), ints(1), ints(25)]),
  STFT: (g) => g.op("STFT", [g.input(["n", 9, 1]), int(2), g.op("HannWindow", [int(4)])]),
  ...each("HammingWindow BlackmanWindow", (g, name) => g.op(name, [g.extent(rows(g), 1)], { periodic: 0 })),
  MelWeightMatrix: (g) => g.op("MelWeightMatrix", [int(3), int(16), int(8192), scalar(0), scalar(4096)]),
});

export const TRANSFORMERS: Case[] = at(24, {
  "causal Attention with a cache and shared heads": (g) =>
    g.several(
      3,
      "Attention",
      [
        g.input([1, 2, 8]),
        g.input([1, 2, 4]),
        g.input([1, 2, 4]),
        "",
        g.input([1, 2, "w", 2]),
        g.input([1, 2, "w", 2]),
      ],
      {
        q_num_heads: 4,
        kv_num_heads: 2,
        is_causal: 1,
      },
    ),
  "Attention with a mask": (g) =>
    g.op("Attention", [g.input([1, 2, "n", 2]), g.input([1, 2, "w", 2]), g.input([1, 2, "w", 3]), rows(g)], {
      scale: 0.3,
    }),
  RotaryEmbedding: (g) =>
    [0, 1].map((interleaved) =>
      g.op("RotaryEmbedding", [g.input([1, 1, "w", 6]), g.weights(5, 2), g.weights(5, 2), g.input([1, "w"], "int64")], {
        interleaved,
        rotary_embedding_dim: 4,
      }),
    ),
  RMSNormalization: (g) => g.op("RMSNormalization", [g.input(["n", 4]), g.weights(4)]),
  Swish: (g) => g.op("Swish", [rows(g)], { alpha: real(2) }),
  TensorScatter: (g) => g.op("TensorScatter", [g.input([2, "h", 2]), g.input([2, 2, 2]), ints(0, 2)]),
  DeformConv: (g) =>
    g.op("DeformConv", [
      g.input(["n", 2, 3, 3]),
      g.weights(2, 2, 2, 2),
      g.input(["n", 8, 2, 2]),
      g.weights(2),
      g.input(["n", 4, 2, 2]),
    ]),
});

// Small models for every operator. Those with the dimensions n, h or w run at two sizes, from one import.
import type { DType } from "@residua/ir-core";
import {
  type Attributes,
  type Build,
  type Builder,
  floats,
  ints,
  real,
  scalar,
  scattered,
  TYPES,
  tensor,
} from "./models.js";

export interface Case {
  readonly name: string;
  readonly opset: number;
  readonly build: Build;
}

export const SIZES: readonly Record<string, number>[] = [
  { n: 2, h: 4, w: 5 },
  { n: 1, h: 7, w: 3 },
];

const at = (opset: number, builds: Record<string, Build>): Case[] =>
  Object.entries(builds).map(([name, build]) => ({ name, opset, build }));
const each = (names: string, build: (g: Builder, name: string) => ReturnType<Build>): Record<string, Build> =>
  Object.fromEntries(names.split(" ").map((name) => [name, (g: Builder) => build(g, name)]));

const image = (g: Builder, channels = 1) => g.input(["n", channels, "h", "w"]);
const rows = (g: Builder, dtype?: DType) => g.input(["n", "w"], dtype);
const flags = (g: Builder, x = rows(g)) => g.op("Greater", [x, scalar(0)]);
const positive = (g: Builder) => g.op("Add", [rows(g), scalar(3.1)]);
const int = (value: number) => scalar(value, "int64");
const bytes = (...shape: number[]) => scattered(shape, 3, "uint8");
const [SCALE, ZERO] = [scalar(0.37), scalar(2, "uint8")];
const quantised = (g: Builder, ...dims: (number | string)[]) => [g.input(dims, "uint8"), SCALE, ZERO];
const STRIDED = { kernel_shape: [3, 2], strides: [2, 2], pads: [1, 0, 1, 0] };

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

const ELEMENTWISE = at(21, {
  ...each(
    "Abs Asinh Atan Ceil Cos Cosh Erf Exp Floor Neg Reciprocal Round Sign Sin Sinh Tan Identity Dropout",
    (g, name) => g.op(name, [rows(g)]),
  ),
  ...each(
    "Relu Sigmoid Tanh LeakyRelu ThresholdedRelu HardSigmoid HardSwish Elu Celu Selu Softplus Softsign Mish Shrink Gelu",
    (g, name) => g.op(name, [rows(g)]),
  ),
  ...each("Acosh Log Sqrt", (g, name) => g.op(name, [positive(g)])),
  ...each("Acos Asin Atanh", (g, name) => g.op(name, [g.op("Mul", [rows(g), scalar(0.4)])])),
  ...each("IsNaN IsInf", (g, name) => g.op(name, [g.op("Log", [g.op("Round", [rows(g)])])])),
  ...each("Add Sub Mul Div Max Min Sum Mean PRelu", (g, name) => g.op(name, [rows(g), g.input(["w"])])),
  ...each("Equal Less LessOrEqual Greater GreaterOrEqual BitwiseAnd BitwiseOr BitwiseXor", (g, name) =>
    g.op(name, [rows(g, "int32"), rows(g, "int32")]),
  ),
  ...each("And Or Xor", (g, name) => g.op(name, [g.op("Not", [flags(g)]), flags(g)])),
  shifts: (g) => g.op("BitShift", [g.op("BitwiseNot", [rows(g, "uint8")]), rows(g, "uint8")], { direction: "RIGHT" }),
  "integer division with signs": (g) => {
    const x = g.op("Sub", [rows(g, "int32"), scalar(7, "int32")]);
    return [
      g.op("Div", [x, scalar(2, "int32")]),
      g.op("Mod", [x, scalar(4, "int32")]),
      g.op("Mod", [x, scalar(4, "int32")], { fmod: 1 }),
    ];
  },
  powers: (g) => [
    g.op("Pow", [positive(g), rows(g)]),
    g.op("Pow", [rows(g), scalar(3)]),
    g.op("Pow", [rows(g, "int64"), rows(g, "int64")]),
  ],
  "Clip without its lower bound": (g) => g.op("Clip", [rows(g), "", scalar(0.5)]),
  "Gelu by tanh": (g) => g.op("Gelu", [rows(g)], { approximate: "tanh" }),
  Where: (g) => g.op("Where", [flags(g), rows(g), scalar(9)]),
  casts: (g) => [g.op("Cast", [rows(g)], { to: TYPES.int8 }), g.op("CastLike", [rows(g), flags(g)])],
  "a cast through 8-bit floats": (g) =>
    [17, 19].map((to) =>
      g.op("Cast", [g.op("Cast", [g.op("Exp", [g.op("Mul", [rows(g), scalar(4)])])], { to })], { to: 1 }),
    ),
});

const SHAPES = at(21, {
  "a view by the batch's extent": (g) => {
    const x = image(g);
    return g.op("Reshape", [
      x,
      g.op("Concat", [g.op("Unsqueeze", [g.extent(x, 0), ints(0)]), ints(0, -1)], { axis: 0 }),
    ]);
  },
  ...each("Flatten Transpose Size", (g, name) => g.op(name, [image(g)])),
  Squeeze: (g) => g.op("Squeeze", [image(g), ints(-3)]),
  Expand: (g) => g.op("Expand", [g.input(["n", 1]), g.op("Shape", [g.input([2, 1, "w"])])]),
  Tile: (g) => g.op("Tile", [rows(g), ints(2, 2)]),
  "space and depth": (g) =>
    g.op("DepthToSpace", [g.op("SpaceToDepth", [g.input(["n", 2, 2, 4])], { blocksize: 2 })], {
      blocksize: 2,
      mode: "CRD",
    }),
  "slices with sentinels": (g) => {
    const [x, far] = [rows(g), 2n ** 63n - 1n];
    return [
      [1, far, 1],
      [-1, -far, -1],
      [9, 0, -2],
      [0, 2, -1],
      [-50, -far, -1],
    ].map(([start, end, step]) => g.op("Slice", [x, ints(start!), ints(end!), ints(1), ints(step!)]));
  },
  "the last row, broadcast over all": (g) => {
    const x = g.input(["h", 2]);
    const longer = g.op("Concat", [x, x], { axis: 0 });
    return g.op("Sub", [longer, g.op("Slice", [x, ints(-1), ints(2 ** 31 - 1)])]);
  },
  "extents that double in form at each step": (g) =>
    Array.from({ length: 5 }).reduce<string>(
      (x, _, i) => {
        const half = g.op("Slice", [x, ints(-9 - i), ints(-1), ints(0), ints(2)]);
        return g.op("Concat", [half, g.op("Slice", [x, ints(1), ints(7 + i), ints(0), ints(3)]), floats(i)], {
          axis: 0,
        });
      },
      g.input(["h"]),
    ),
  "an uneven Split": (g) => g.several(2, "Split", [rows(g)], { axis: 1, num_outputs: 2 }),
  pads: (g) =>
    ["constant", "edge", "reflect", "wrap"].map((mode) => g.op("Pad", [rows(g), ints(2, 1), "", ints(-1)], { mode })),
  CenterCropPad: (g) => g.op("CenterCropPad", [g.input(["h", "w"]), ints(5, 4)]),
  Range: (g) => g.op("Range", [g.extent(rows(g), 1), int(-2), int(-2)]),
  "matrices from shapes": (g) => {
    const x = g.op("ConstantOfShape", [g.op("Shape", [g.input(["h", "w"])])], { value: floats(2) });
    return [g.op("EyeLike", [x], { k: 1 }), g.op("Trilu", [x, g.op("Constant", [], { value_int: -1 })])];
  },
  OneHot: (g) => g.op("OneHot", [g.op("Sub", [g.input(["w"], "int64"), int(2)]), int(3), floats(1, 5)], { axis: 0 }),
  "empty tensors": (g) => {
    const past = g.input(["n", 0, 2]);
    return [
      g.op("Concat", [past, g.input(["n", 1, 2])], { axis: 1 }),
      g.op("ReduceSum", [past, ints(1)]),
      g.op("Relu", [past]),
    ];
  },
});

const INDEXING = at(21, {
  "negative indices from data": (g) => {
    const [x, places] = [g.input([3, 3]), g.op("Sub", [g.input([3, 2], "int64"), int(3)])];
    return [
      g.op("Gather", [x, places], { axis: -1 }),
      g.op("GatherElements", [x, places], { axis: 1 }),
      g.op("GatherND", [x, places]),
    ];
  },
  ScatterElements: (g) =>
    g.op("ScatterElements", [g.input(["n", 5]), rows(g, "int64"), rows(g)], { axis: 1, reduction: "add" }),
  ScatterND: (g) => g.op("ScatterND", [g.input(["h", 2]), tensor("int64", [2, 1], -1, 1), g.input([2, 2])]),
  ReverseSequence: (g) => g.op("ReverseSequence", [g.input(["h", 2]), ints(3, 4)]),
  TopK: (g) => g.several(2, "TopK", [g.op("Round", [rows(g)]), ints(2)]),
  NonZero: (g) => g.op("Transpose", [g.op("NonZero", [flags(g)])]),
  "NonZero of a constant": (g) => g.op("Add", [g.op("NonZero", [floats(1, 0, 1)]), g.input(["n", 1], "int64")]),
  "an empty constant with a symbolic extent": (g) =>
    g.op("ConstantOfShape", [g.op("Concat", [ints(0), g.op("Shape", [rows(g)])], { axis: 0 })]),
  Compress: (g) => g.op("Compress", [rows(g), flags(g, g.input(["w"]))], { axis: 1 }),
  Unique: (g) => [
    ...g.several(4, "Unique", [rows(g, "int64")], { sorted: 0 }),
    ...g.several(4, "Unique", [g.op("Sign", [g.input(["h", 2])])], { axis: 0 }),
  ],
  NonMaxSuppression: (g) =>
    g.op("NonMaxSuppression", [g.input(["n", "h", 4]), g.input(["n", 2, "h"]), ints(3), floats(0.05), floats(-1)]),
  TfIdfVectorizer: (g) =>
    g.op("TfIdfVectorizer", [g.input(["n", 30], "int64")], {
      mode: "TF",
      min_gram_length: 1,
      max_gram_length: 2,
      max_skip_count: 1,
      ngram_counts: [0, 2],
      ngram_indexes: [3, 0, 1, 2],
      pool_int64s: [1, 3, 0, 2, 4, 4],
    }),
});

const REDUCTIONS = at(21, {
  ...each(
    "ReduceSum ReduceProd ReduceMax ReduceMin ReduceMean ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp",
    (g, name) => [g.op(name, [positive(g), ints(-1)], { keepdims: 0 }), g.op(name, [positive(g)])],
  ),
  ...each("ArgMax ArgMin", (g, name) => g.op(name, [rows(g, "int32")], { axis: 1, select_last_index: 1 })),
  ...each("Softmax LogSoftmax Hardmax LpNormalization", (g, name) => g.op(name, [rows(g)])),
  CumSum: (g) => g.op("CumSum", [rows(g), int(1)], { exclusive: 1, reverse: 1 }),
  MatMul: (g) => [
    g.op("MatMul", [g.input(["n", 1, 2, "w"]), g.input([2, "w", 2])]),
    g.op("MatMul", [rows(g), g.input(["w"])]),
  ],
  Gemm: (g) =>
    g.op("Gemm", [g.input([3, "n"]), g.weights(2, 3), g.weights(2)], { transA: 1, transB: 1, alpha: 0.5, beta: 1.5 }),
  Einsum: (g) => g.op("Einsum", [rows(g), g.input(["h", "w"])], { equation: "...j,kj->k..." }),
  Det: (g) => g.op("Det", [g.input(["n", "w", "w"])]),
  SoftmaxCrossEntropyLoss: (g) =>
    g.op("SoftmaxCrossEntropyLoss", [g.input(["h", 5]), g.input(["h"], "int64"), floats(1, 2, 3, 4, 5)], {
      ignore_index: 1,
    }),
  NegativeLogLikelihoodLoss: (g) =>
    g.op("NegativeLogLikelihoodLoss", [g.input(["n", 5, "w"]), rows(g, "int64")], { reduction: "none" }),
});

const LAYERS = at(21, {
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

const SAMPLING = at(21, {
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

const QUANTISED = at(21, {
  "quantising by axis": (g) => {
    const parameters = [floats(0.01, 0.3), tensor("int8", [2], 3, -4)];
    return g.op("DequantizeLinear", [g.op("QuantizeLinear", [g.input(["w", 2]), ...parameters]), ...parameters]);
  },
  "dequantising by block": (g) =>
    g.op("DequantizeLinear", [g.input([2, 5], "int8"), g.weights(2, 3)], { block_size: 2 }),
  DynamicQuantizeLinear: (g) => g.several(3, "DynamicQuantizeLinear", [rows(g)]),
  MatMulInteger: (g) => g.op("MatMulInteger", [g.input(["n", 3], "uint8"), bytes(3, 2), ZERO, bytes(2)]),
  ConvInteger: (g) => g.op("ConvInteger", [g.input([1, 1, 2, "w"], "uint8"), bytes(1, 1, 3, 2), ZERO], STRIDED),
  QLinearMatMul: (g) => g.op("QLinearMatMul", [...quantised(g, "n", 3), bytes(3, 2), SCALE, ZERO, SCALE, ZERO]),
  QLinearConv: (g) =>
    g.op(
      "QLinearConv",
      [
        ...quantised(g, 1, 1, 2, "w"),
        bytes(2, 1, 3, 2),
        floats(0.3, 0.7),
        ZERO,
        SCALE,
        ZERO,
        tensor("int32", [2], 9, 30),
      ],
      STRIDED,
    ),
  ...each("QLinearAdd QLinearMul", (g, name) =>
    g.op(`com.microsoft.${name}`, [...quantised(g, "w"), ...quantised(g, "w"), scalar(0.11), ZERO]),
  ),
  ...each("QLinearSigmoid QLinearLeakyRelu QLinearGlobalAveragePool", (g, name) =>
    g.op(`com.microsoft.${name}`, [...quantised(g, 1, 2, "w"), scalar(0.011), ZERO]),
  ),
  QLinearConcat: (g) =>
    g.op("com.microsoft.QLinearConcat", [scalar(0.1), ZERO, ...quantised(g, "w"), ...quantised(g, 2)], { axis: 0 }),
  QGemm: (g) =>
    g.op("com.microsoft.QGemm", [...quantised(g, "n", 3), bytes(2, 3), SCALE, ZERO, tensor("int32", [2], 9, 30)], {
      transB: 1,
    }),
  DynamicQuantizeMatMul: (g) =>
    g.op("com.microsoft.DynamicQuantizeMatMul", [g.input(["n", 3]), bytes(3, 2), SCALE, ZERO, g.weights(2)]),
  MatMulNBits: (g) =>
    g.op("com.microsoft.MatMulNBits", [g.input(["n", 32]), bytes(2, 2, 8), g.weights(4)], {
      K: 32,
      N: 2,
      bits: 4,
      block_size: 16,
    }),
  ...each("BiasGelu FastGelu", (g, name) => g.op(`com.microsoft.${name}`, [g.input(["n", 3]), g.weights(3)])),
  QuickGelu: (g) => g.op("com.microsoft.QuickGelu", [rows(g)]),
  FusedConv: (g) =>
    g.op("com.microsoft.FusedConv", [image(g), g.weights(1, 1, 3, 2)], {
      ...STRIDED,
      activation: "LeakyRelu",
      activation_params: [0.2],
    }),
  FusedMatMul: (g) => g.op("com.microsoft.FusedMatMul", [rows(g), rows(g)], { transB: 1, alpha: 0.5 }),
  SkipLayerNormalization: (g) =>
    g.op("com.microsoft.SkipLayerNormalization", [
      g.input([1, "n", 3]),
      g.input([1, "n", 3]),
      g.weights(3),
      g.weights(3),
      g.weights(3),
    ]),
});

/** The body of a loop with one tensor as its state. */
const loopBody = (g: Builder, dims: string[], step: (body: Builder, state: string) => string[]) =>
  g.subgraph((body) => {
    for (const dtype of ["int64", "bool"] as const) body.input([], dtype);
    return step(body, body.input(dims));
  });

const CONTROL = at(21, {
  "If with branches of different extents": (g) => {
    const x = rows(g);
    return g.op("If", [g.op("Greater", [g.extent(x, 1), int(4)])], {
      then_branch: g.subgraph((inner) => [inner.op("Neg", [x])]),
      else_branch: g.subgraph((inner) => [inner.op("Concat", [x, x], { axis: 1 })]),
    });
  },
  "a Loop that grows its state": (g) => {
    const x = rows(g);
    const body = loopBody(g, ["rows", "w"], (inner, state) => [
      inner.op("Identity", [scalar(1, "bool")]),
      inner.op("Concat", [state, x], { axis: 0 }),
    ]);
    return g.op("Loop", [g.extent(x, 1), "", x], { body });
  },
  "a Loop that its data ends": (g) => {
    const body = loopBody(g, ["w"], (inner, state) => {
      const halved = inner.op("Mul", [state, scalar(0.5)]);
      const size = inner.op("ReduceL1", [halved], { keepdims: 0 });
      return [inner.op("Greater", [size, scalar(0.1)]), halved, size];
    });
    return g.several(2, "Loop", ["", scalar(1, "bool"), g.input(["w"])], { body });
  },
  Scan: (g) => {
    const body = g.subgraph((inner) => {
      const sum = inner.op("Add", [inner.input(["n"]), inner.input(["n"])]);
      return [sum, inner.op("Neg", [sum])];
    });
    return g.several(2, "Scan", [g.input(["n"]), rows(g)], {
      body,
      num_scan_inputs: 1,
      scan_input_axes: [1],
      scan_input_directions: [1],
    });
  },
  "a sequence of known members": (g) => {
    const three = g.op("SequenceInsert", [g.op("SequenceConstruct", [rows(g), rows(g)]), rows(g), int(1)]);
    return [
      g.op("ConcatFromSequence", [g.op("SequenceErase", [three, int(0)])], { axis: 0, new_axis: 1 }),
      g.op("SequenceLength", [three]),
    ];
  },
  "a sequence of run-time length": (g) => {
    const parts = g.op("SplitToSequence", [rows(g), int(2)], { axis: 1 });
    const negated = g.op("SequenceMap", [parts], {
      body: g.subgraph((inner) => [inner.op("Neg", [inner.input(["n", "part"])])], "float32"),
    });
    const longer = g.op("SequenceInsert", [negated, g.op("SequenceAt", [parts, int(-1)]), int(0)]);
    return g.op("ConcatFromSequence", [longer], { axis: 1 });
  },
  optionals: (g) => {
    const some = g.op("Optional", [rows(g)]);
    return [g.op("OptionalHasElement", [some]), g.op("OptionalGetElement", [some])];
  },
});

const TRANSFORMERS = at(24, {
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

const OLD_OPSETS = at(9, {
  "Softmax before opset 13": (g) => g.op("Softmax", [g.input(["n", 2, "w"])]),
  "attributes that later became inputs": (g) => {
    const cut = g.op("Slice", [rows(g)], { starts: [1], ends: [1000], axes: [1] });
    const padded = g.op("Clip", [g.op("Pad", [cut], { pads: [0, 1, 0, 2], value: 0.25 })], { min: -0.5 });
    return [
      g.op("Unsqueeze", [g.op("ReduceSum", [padded], { axes: [0], keepdims: 0 })], { axes: [1] }),
      g.several(2, "TopK", [padded], { k: 2 })[0]!,
    ];
  },
  Upsample: (g) => g.op("Upsample", [image(g), floats(1, 1, 1, 1.5)], { mode: "linear" }),
  Scatter: (g) => g.op("Scatter", [g.input(["h"]), ints(2, 0), g.input([2])]),
});

export const CASES: readonly Case[] = [
  ELEMENTWISE,
  SHAPES,
  INDEXING,
  REDUCTIONS,
  LAYERS,
  SAMPLING,
  QUANTISED,
  CONTROL,
  TRANSFORMERS,
  OLD_OPSETS,
].flat();

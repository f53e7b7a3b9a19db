import { type Builder, floats, ints, scalar, TYPES, tensor } from "../models.js";
import { at, type Case, each, image, int, rows } from "./case.js";

const flags = (g: Builder, x = rows(g)) => g.op("Greater", [x, scalar(0)]);
const positive = (g: Builder) => g.op("Add", [rows(g), scalar(3.1)]);

export const ELEMENTWISE: Case[] = at(21, {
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

export const SHAPES: Case[] = at(21, {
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

export const INDEXING: Case[] = at(21, {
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

export const REDUCTIONS: Case[] = at(21, {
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

export const OLD_OPSETS: Case[] = at(9, {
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

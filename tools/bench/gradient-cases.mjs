const IMAGE = [8, 32, 28, 28];
const MATRIX = [512, 512];

/** An expression over `%a` and `%b`, and their shapes. `picks` is the shape and range of the integers `%i`. */
const of = (expression, ...shapes) => ({ expression, shapes });
const conv = (attributes, x, w) => of(`nn.conv2d(%a, %b, ${attributes})`, x, w);
const pool = (kind, attributes) => of(`nn.${kind}_pool2d(%a, ${attributes})`, IMAGE);
/** Marks a function that reads a small part of its input, and is charged for writing that input's gradient once. */
const sparse = (each) => ({ ...each, sparse: true });

export const GRADIENT_CASES = {
  dense: of("nn.dense(%a, %b)", [128, 512], [256, 512]),
  "dense, one row": of("nn.dense(%a, %b)", [1, 512], [512, 512]),
  "batched product": of("nn.batch_matmul(%a, %b)", [8, 96, 64], [8, 64, 96]),
  "conv 1x1": conv("strides=[1]", IMAGE, [64, 32, 1, 1]),
  "conv 3x3": conv("padding=[1]", IMAGE, [48, 32, 3, 3]),
  "conv 5x5, 3 channels": conv("padding=[2]", [8, 3, 32, 32], [32, 3, 5, 5]),
  "conv 3x3, stride 2": conv("strides=[2], padding=[1]", IMAGE, [64, 32, 3, 3]),
  "conv 2x2, stride 3": conv("strides=[3]", IMAGE, [64, 32, 2, 2]),
  "conv 3x3, dilation 2": conv("dilation=[2], padding=[2]", IMAGE, [32, 32, 3, 3]),
  "conv 3x3, stride 2, dilation 2": conv("strides=[2], dilation=[2]", IMAGE, [32, 32, 3, 3]),
  "conv 3x3, stride 2, dilation 3": conv("strides=[2], dilation=[3]", IMAGE, [32, 32, 3, 3]),
  "conv 3x3, 2 groups": conv("groups=2, padding=[1]", IMAGE, [64, 16, 3, 3]),
  "depthwise 3x3": conv("groups=32, padding=[1]", IMAGE, [32, 1, 3, 3]),
  "depthwise 3x3, stride 2": conv("groups=32, strides=[2], padding=[1]", IMAGE, [32, 1, 3, 3]),
  "transposed 3x3, stride 2": of("nn.conv2d_transpose(%a, %b, strides=[2])", [8, 32, 14, 14], [32, 32, 3, 3]),
  "transposed 4x4, stride 2": of(
    "nn.conv2d_transpose(%a, %b, strides=[2], padding=[1])",
    [8, 32, 14, 14],
    [32, 32, 4, 4],
  ),
  "max pool 2x2, stride 2": pool("max", "pool_size=[2], strides=[2]"),
  "max pool 3x3, stride 2": pool("max", "pool_size=[3], strides=[2], padding=[1]"),
  "max pool 3x3": pool("max", "pool_size=[3], padding=[1]"),
  "max pool 3x3, stride 3, dilation 2": pool("max", "pool_size=[3], strides=[3], dilation=[2]"),
  "average pool 2x2, stride 2": pool("avg", "pool_size=[2], strides=[2]"),
  "average pool 3x3, stride 2": pool("avg", "pool_size=[3], strides=[2], padding=[1]"),
  "average pool 3x3": pool("avg", "pool_size=[3], padding=[1]"),
  "adaptive average pool": of("nn.adaptive_avg_pool2d(%a, output_size=[7])", IMAGE),
  "adaptive average pool, uneven": of("nn.adaptive_avg_pool2d(%a, output_size=[6])", IMAGE),
  "global average pool": of("nn.global_avg_pool2d(%a)", IMAGE),
  "global max pool": of("nn.global_max_pool2d(%a)", IMAGE),
  slice: sparse(of("strided_slice(%a, begin=[16, 16], end=[144, 144])", MATRIX)),
  "slice, steps of 2 and 3": sparse(of("strided_slice(%a, begin=[0, 1], end=[512, 512], strides=[2, 3])", MATRIX)),
  "repeat rows": of("repeat(%a, repeats=3, axis=0)", [256, 256]),
  "repeat columns": of("repeat(%a, repeats=3, axis=1)", [256, 256]),
  tile: of("tile(%a, reps=[2, 3])", [256, 128]),
  "take rows": sparse({ ...of("take(%a, %i, axis=0)", [4096, 128]), picks: [[512], 4096] }),
  "take columns": { ...of("take(%a, %i, axis=1)", MATRIX), picks: [[512], 512] },
  gather: { ...of("gather(%a, %i, axis=1)", MATRIX), picks: [MATRIX, 512] },
  concatenate: of("concatenate((%a, %b), axis=1)", [512, 200], [512, 312]),
  pad: of("nn.pad(%a, 0f, pad_width=[[1, 2], [3, 4]])", MATRIX),
  "pad by reflection": of('nn.pad(%a, 0f, pad_width=[[1, 2], [3, 4]], pad_mode="reflect")', MATRIX),
  transpose: of("transpose(%a, axes=[0, 2, 3, 1])", IMAGE),
  reshape: of("reshape(%a, newshape=[14, 64, 224])", IMAGE),
  "broadcast product": of("%a * %b", MATRIX, [512]),
  tanh: of("tanh(%a)", MATRIX),
  "sum of columns": of("sum(%a, axis=[0])", MATRIX),
  "maximum of rows": of("max(%a, axis=[1])", MATRIX),
  "product of rows": of("prod(%a + 1f, axis=[1])", MATRIX),
  cumsum: of("cumsum(%a, axis=1)", MATRIX),
  cumprod: of("cumprod(%a + 1f, axis=1)", MATRIX),
  softmax: of("nn.softmax(%a)", MATRIX),
  "layer norm": of("nn.layer_norm(%a, %b, %b)", MATRIX, [512]),
};

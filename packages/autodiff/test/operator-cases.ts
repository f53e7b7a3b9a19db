import { printType, type TensorValue, tensorOfElements, tensorType } from "@residua/ir-core";
import { randomNumbers, tensorOf } from "./programs.js";

/** A shape stands for random floats from 0.1 to 0.9, where every real function is smooth. */
type Operand = readonly number[] | TensorValue;

/** An expression over `%a`, `%b` and so on, and what they are. */
export type Case = readonly [expression: string, ...operands: Operand[]];

const indices = (shape: number[], ...values: number[]) => tensorOfElements("int32", shape, values);
const each = <A>(items: readonly A[], cases: (item: A) => Case[]): Case[] => items.flatMap(cases);
const words = (text: string) => text.trim().split(/\s+/);

/** The sine makes each element's adjoint differ, and gives a linear operator a second derivative. */
export function programOf([expression, ...operands]: Case): { source: string; args: TensorValue[] } {
  const random = randomNumbers(expression.length);
  const args = operands.map((operand) => ("data" in operand ? operand : tensorOf(operand, () => 0.1 + 0.8 * random())));
  const params = args.map(({ dtype, shape }, i) => `%${"abcde"[i]}: ${printType(tensorType(dtype, shape))}`);
  return { source: `def @f(${params.join(", ")}) { sin(${expression}) }`, args };
}

const UNARY = words(`negative exp expm1 log log1p log2 log10 sqrt rsqrt tanh erf sigmoid sin cos tan asin acos atan
  sinh cosh atanh copy floor ceil trunc round round_even zeros_like ones_like on_device device_copy`);
const BINARY = words(
  "add subtract multiply divide mod trunc_divide trunc_mod floor_divide floor_mod power maximum minimum",
);

const ELEMENTWISE: Case[] = [
  ...each(UNARY, (name) => [[`${name}(%a)`, [2, 3]]]),
  ...each(words("abs sign nn.relu nn.leaky_relu asinh"), (name) => [[`${name}(%a - 0.5f64)`, [2, 4]]]),
  ...each(BINARY, (name) => [
    [`${name}(%a, %b)`, [2, 3], [2, 3]],
    [`${name}(%a, %b)`, [2, 1, 3], [4, 1]],
    [`${name}(%a, %b)`, [], [3]],
  ]),
  ["acosh(%a + 1f64)", [3]],
  ["multiply(%a, %a)", [3]],
  ["clip(%a, a_min=0.3, a_max=0.6)", [9]],
  ["where(%a < %b, %a, %c)", [2, 3], [3], [2, 1]],
  ['cast(%a, dtype="float64")', [3]],
  ["cast_like(%a, %b)", [3], [2]],
  ['full(%a, shape=[2, 3], dtype="float64")', []],
  ["full_like(%a, %b)", [2, 3], []],
  ["with_shape(%a, shape=[2, 3])", [2, 3]],
  ['assert(%a, True, message="")', [3]],
];

const MOVING: Case[] = [
  ...each(["[6, 4]", "[4, 6]", "[-1]", "[2, 2, 2, 3]", "[3, 1, 8]", "[0, -3]"], (shape) => [
    [`reshape(%a, newshape=${shape})`, [2, 3, 4]],
  ]),
  ["reshape_like(%a, %b)", [2, 3], [3, 2]],
  ["nn.batch_flatten(%a)", [2, 3, 2]],
  ["expand_dims(%a, axis=1, num_newaxis=2)", [2, 3]],
  ["squeeze(%a)", [1, 3, 1, 2]],
  ["transpose(%a, axes=[2, 0, 1])", [2, 3, 4]],
  ["broadcast_to(%a, shape=[2, 3, 4])", [3, 1]],
  ["broadcast_to_like(%a, %b)", [3], [2, 3]],
  ["collapse_sum_like(%a, %b)", [2, 3, 4], [3, 1]],
  ["tile(%a, reps=[2, 1, 3])", [2, 3]],
  ["repeat(%a, repeats=3, axis=1)", [2, 3]],
  ["repeat(%a, repeats=2)", [2, 3]],
  ["reverse(%a, axis=0)", [3, 2]],
  ['layout_transform(%a, src_layout="NCHW", dst_layout="NCHW2c")', [1, 4, 2, 3]],
  ['layout_transform(%a, src_layout="NCHW2c", dst_layout="NHWC3c")', [1, 3, 2, 2, 2]],
  ["concatenate((%a, %b, %a, %c), axis=1)", [2, 3], [2, 1], [2, 0]],
  ["stack((%a, %b, %a), axis=1)", [2, 3], [2, 3]],
  ["slice_like(%a, %b)", [3, 4], [2, 3]],
  ["narrow(%a, axis=1, start=1, length=2)", [2, 4]],
  ["split(%a, indices_or_sections=3, axis=1).1", [2, 6]],
  ["(let %s = split(%a, indices_or_sections=[1, 3, 5]); %s.0 * %s.1 + %s.2 * %s.3)", [7]],
  ...each([1, 2, 3], (step) => [
    [`strided_slice(%a, begin=[1, 0], end=[7, 4], strides=[${step}, 2])`, [8, 5]],
    [`slice(%a, begin=[-2], end=[0], strides=[-${step}], axes=[1])`, [2, 8]],
  ]),
  ...each(words("constant edge reflect wrap"), (mode) => [
    [`nn.pad(%a, %b, pad_width=[[1, 2], [2, 0]], pad_mode="${mode}")`, [3, 4], []],
    [`nn.pad(%a, %b, pad_width=[[5, -1]], pad_mode="${mode}")`, [3], []],
  ]),
];

const INDEXING: Case[] = [
  ...each(words("clip wrap"), (mode) => [
    [`take(%a, %b, axis=1, mode="${mode}")`, [2, 4, 2], indices([2, 2], 1, 1, -1, 5)],
    [`take(%a, %b, mode="${mode}")`, [2, 3], indices([3], 5, 0, 5)],
  ]),
  ["take(%a, %b, axis=1, batch_dims=1)", [2, 3], indices([2, 2], 0, 0, 2, 1)],
  ["take(%a, %b, axis=0)", [3, 2], indices([], 1)],
  ["gather(%a, %b, axis=1)", [2, 3], indices([2, 2], 2, 2, 0, -1)],
  ["gather_nd(%a, %b)", [2, 3, 2], indices([2, 3], 0, 1, 0, 2, 1, 2)],
  ...each(words("update add mul min max"), (mode) => [
    [`scatter_elements(%a, %b, %c, axis=1, reduction="${mode}")`, [2, 3], indices([2, 3], 1, 1, 0, 2, 9, 2), [2, 3]],
    [`scatter_nd(%a, %b, %c, mode="${mode}")`, [3, 2], indices([1, 3], 2, 0, 2), [3, 2]],
  ]),
  ["dynamic_slice(%a, %b, size=2, axis=1)", [2, 5], indices([], 2)],
  ["dynamic_update(%a, %b, %c)", [5, 2], [2, 2], indices([], 1)],
  ["one_hot(%a, %b, %c, depth=3)", indices([2], 2, 0), [], []],
];

const REDUCING: Case[] = [
  ...each(words("sum prod max min mean"), (name) =>
    each(["", ", axis=[1]", ", axis=[0, 2], keepdims=True", ", axis=[2], exclude=True"], (axes) => [
      [`${name}(%a${axes})`, [2, 3, 2]],
    ]),
  ),
  ...each(words("prod cumprod"), (name) =>
    [1, 2].map((zeros): Case => [`${name}(%a)`, tensorOfElements("float64", [4], [0.5, 0, 0.7, 2 - zeros])]),
  ),
  ["variance(%a, %b, axis=[1], unbiased=True)", [2, 3], [2, 1]],
  ...each(words("cumsum cumprod"), (name) =>
    each(["", ", axis=0", ", axis=1, exclusive=True"], (axis) => [[`${name}(%a${axis})`, [3, 3]]]),
  ),
  ...each([0, 1], (axis) => [
    [`nn.softmax(%a, axis=${axis})`, [2, 3]],
    [`nn.log_softmax(%a, axis=${axis})`, [2, 3]],
    [`nn.bias_add(%a, %b, axis=${axis})`, [3, 3, 2], [3]],
    [`nn.prelu(%a - 0.5f64, %b, axis=${axis})`, [3, 3], [3]],
    [`nn.layer_norm(%a, %b, %c, axis=${axis})`, [4, 4], [4], [4]],
    [`nn.batch_norm(%a, %b, %c, %d, %e, axis=${axis}).0`, [3, 3, 2], [3], [3], [3], [3]],
  ]),
  ["nn.layer_norm(%a, %b, %c, center=False, scale=False)", [2, 4], [4], [4]],
  ["nn.batch_norm(%a, %b, %c, %d, %e).2", [2, 3], [3], [3], [3], [3]],
  ["nn.cross_entropy(%a, %b)", [2, 3], [2, 3]],
  ["nn.cross_entropy_with_logits(%a, %b)", [2, 3], [2, 3]],
  ["nn.dropout(%a).0", [3]],
  ["nn.global_max_pool2d(%a)", [1, 2, 5, 6]],
  ["nn.max_pool2d(%a, pool_size=[5], strides=[2], padding=[2])", [1, 2, 6, 7]],
  ['nn.global_max_pool2d(%a, layout="NHWC")', [1, 2, 2, 3]],
];

const PRODUCTS: Case[] = [
  ["nn.dense(%a, %b)", [2, 3], [4, 3]],
  ["nn.dense(%a, %b)", [2, 2, 3], [1, 3]],
  ...each(["", ", transpose_a=True", ", transpose_b=True", ", transpose_a=True, transpose_b=True"], (flags) => [
    [`nn.matmul(%a, %b${flags})`, [3, 3], [3, 3]],
    [`nn.batch_matmul(%a, %b${flags})`, [2, 3, 3], [1, 3, 3]],
  ]),
  ["matmul(%a, %b)", [2, 1, 2, 3], [3, 3, 2]],
  ["matmul(%a, %b)", [3], [3]],
  ['einsum((%a, %b, %c), equation="ij,jk,kl->li")', [2, 3], [3, 2], [2, 4]],
  ['einsum((%a,), equation="ii->i")', [3, 3]],
  ['einsum((%a, %b), equation="...ii,j->...j")', [2, 3, 3], [2]],
];

/** Every kernel, stride and dilation from 1 to 3. */
export const WINDOWS: readonly (readonly [kernel: number, stride: number, dilation: number])[] = [1, 2, 3].flatMap(
  (kernel) => [1, 2, 3].flatMap((stride) => [1, 2, 3].map((dilation) => [kernel, stride, dilation] as const)),
);

const SLIDING: Case[] = [
  ...each(WINDOWS, ([kernel, stride, dilation]) => {
    // The second axis takes the same three numbers in another order, so both axes meet every combination.
    const attrs = `strides=[${stride}, ${dilation}], dilation=[${dilation}, ${kernel}]`;
    const taps = [kernel, stride];
    const padding = `padding=[${kernel >> 1}, 0, ${kernel - 1}, ${stride >> 1}]`;
    return [
      [`nn.conv2d(%a, %b, ${attrs}, ${padding})`, [1, 2, 7, 8], [2, 2, ...taps]],
      [`nn.conv2d_transpose(%a, %b, ${attrs}, ${padding})`, [1, 2, 3, 2], [2, 2, ...taps]],
      [`nn.max_pool2d(%a, pool_size=[${taps}], ${attrs}, ${padding})`, [1, 1, 7, 8]],
      [`nn.avg_pool2d(%a, pool_size=[${taps}], ${attrs}, ${padding})`, [1, 1, 7, 8]],
    ];
  }),
  ...each([1, 2], (stride) => [
    [`nn.conv2d(%a, %b, groups=2, strides=[${stride}], padding=[1])`, [2, 4, 4, 3], [6, 2, 3, 2]],
    [`nn.conv2d(%a, %b, groups=3, strides=[${stride}], padding=[1])`, [1, 3, 4, 4], [3, 1, 3, 3]],
    [`nn.conv2d(%a, %b, groups=2, strides=[${stride}])`, [1, 2, 4, 4], [2, 3, 2, 2]],
    [`nn.conv2d(%a, %b, strides=[${stride}], data_layout="NHWC", kernel_layout="HWIO")`, [1, 4, 4, 2], [2, 2, 2, 3]],
    [`nn.conv(%a, %b, strides=[${stride}], padding=[4, 0])`, [2, 2, 6], [3, 2, 3]],
    [`nn.conv(%a, %b, strides=[${stride}], padding=[1])`, [1, 1, 3, 2, 3], [2, 1, 2, 2, 3]],
    [`nn.conv_transpose(%a, %b, groups=2, strides=[${stride}], output_padding=[1])`, [1, 4, 3], [4, 2, 3]],
    [`nn.sum_pool(%a, pool_size=[3], strides=[${stride}], padding=[1])`, [2, 2, 6]],
    [`nn.max_pool(%a, pool_size=[3], strides=[${stride}], ceil_mode=True)`, [2, 2, 6]],
    [`nn.avg_pool(%a, pool_size=[3], strides=[${stride}], padding=[1], ceil_mode=True)`, [2, 2, 6]],
    [`nn.avg_pool2d(%a, pool_size=[2], strides=[${stride}], padding=[1], count_include_pad=True)`, [1, 2, 3, 3]],
  ]),
];

const OF_EACH_RANK: Case[] = each([[7], [5, 4], [3, 2, 4]], (space) => {
  const [rank, x, w] = [`${space.length}d`, [1, 2, ...space], [2, 2, ...space.map(() => 2)]];
  return [
    [`nn.conv${rank}(%a, %b, strides=[2])`, x, w],
    [`nn.conv${rank}_transpose(%a, %b)`, x, w],
    ...each(words("max avg"), (kind) => [
      [`nn.${kind}_pool${rank}(%a, pool_size=[2])`, x],
      [`nn.global_${kind}_pool${rank}(%a)`, x],
      [`nn.adaptive_${kind}_pool${rank}(%a, output_size=[3])`, x],
    ]),
  ];
});

const IMAGES: Case[] = [
  ['image.resize1d(%a, size=[7], method="cubic", cubic_exclude=1)', [1, 2, 4]],
  ["image.resize2d(%a, size=[5, 2])", [1, 2, 3, 4]],
  ['image.resize3d(%a, size=[3], method="nearest_neighbor")', [1, 1, 2, 3, 4]],
  ["nn.upsampling(%a, scale_h=2f, scale_w=3f)", [1, 2, 2, 2]],
  ['nn.upsampling3d(%a, scale_d=1f, scale_h=1.5f, scale_w=2f, method="trilinear")', [1, 1, 2, 2, 2]],
  ["nn.instance_norm(%a, %b, %c)", [2, 2, 3], [2], [2]],
  ["nn.group_norm(%a, %b, %c, num_groups=2)", [2, 4, 2], [4], [4]],
  ["nn.lrn(%a, size=3, alpha=0.5)", [1, 4, 2]],
  ["nn.l2_normalize(%a, eps=1e-9, axis=[1])", [2, 3]],
  ["nn.depth_to_space(%a, block_size=2)", [1, 4, 1, 2]],
  ["nn.space_to_depth(%a, block_size=2)", [1, 2, 2, 4]],
  ["nn.mirror_pad(%a, pad_width=[[1, 2], [0, 1]])", [2, 3]],
  ["meshgrid((%a, %b)).1", [2], [3]],
  ["trilu(%a, 1)", [3, 4]],
  ["adv_index((%a, %b, %c))", [2, 3, 2], indices([2, 1], 1, 1), indices([2], -1, 0)],
  ["sort(%a)", [2, 4]],
  ["topk(%a, k=2, axis=0).0", [4, 2]],
];

export const CASES: readonly Case[] = [
  ...IMAGES,
  ...ELEMENTWISE,
  ...MOVING,
  ...INDEXING,
  ...REDUCING,
  ...PRODUCTS,
  ...SLIDING,
  ...OF_EACH_RANK,
];

/** Operators that take no float, give no float, or stop the gradient on purpose. */
export const WITHOUT_DERIVATIVE: readonly string[] = words(`equal not_equal less less_equal greater greater_equal
  logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_not left_shift right_shift
  isnan isinf isfinite any all argmax argmin argsort flat_nonzero nn.max_pool_indices
  zeros ones arange shape_of ndarray_size size_values reinterpret stop_gradient`);

// The layers and losses of neural networks. Weights are laid out as in PyTorch.
import { isFloat } from "@residua/ir-core";
import { checkOptions } from "./errors.js";
import type { TensorLike } from "./functions.js";
import type { Float, Integer, NDArray } from "./values/arrays.js";
import type { Minus } from "./values/ranks.js";
import type { AnyTensor, Scalar, Tensor } from "./values/tensor.js";
import { operate, traced } from "./values/traced-tensor.js";

/** The weights of one layer. */
export interface Layer<D extends Float, R extends number> {
  readonly weight: TensorLike<D, R>;
  readonly bias?: TensorLike<D, 1> | undefined;
}

/** One number for every spatial axis, or one for each. */
type Spatial = number | readonly number[];

export interface WindowOptions {
  readonly stride?: Spatial;
  /** Added at both ends of each axis. */
  readonly padding?: Spatial;
  readonly dilation?: Spatial;
}

const WINDOW_OPTIONS = ["stride", "padding", "dilation"];

function windowAttributes({ stride, padding = 0, dilation = 1 }: WindowOptions, usualStride: Spatial) {
  return { strides: stride ?? usualStride, padding, dilation };
}

/** `x` times the transpose of `weight`, which is (outputs, inputs), plus `bias`. */
export function dense<D extends Float, R extends number>(
  x: TensorLike<D, R>,
  { weight, bias }: Layer<NoInfer<D>, 2>,
): Tensor<D, R> {
  const product = operate("nn.dense", [x, weight]);
  return (bias ? operate("nn.bias_add", [product, bias], { axis: -1 }) : product) as never;
}

type Convolution = <D extends Float, R extends 3 | 4 | 5>(
  x: TensorLike<D, R>,
  layer: Layer<NoInfer<D>, NoInfer<R>>,
  options?: WindowOptions & { readonly groups?: number },
) => Tensor<D, R>;

const convolution =
  (op: string): Convolution =>
  (x, { weight, bias }, options = {}) => {
    checkOptions(op, options, [...WINDOW_OPTIONS, "groups"]);
    const y = operate(op, [x, weight], { ...windowAttributes(options, 1), groups: options.groups ?? 1 });
    return (bias ? operate("nn.bias_add", [y, bias]) : y) as never;
  };

/** `x` is (batch, channels, ...space), and `weight` is (outputs, channels / groups, ...window). */
export const conv: Convolution = convolution("nn.conv");
/** `weight` is (channels, outputs / groups, ...window). */
export const convTranspose: Convolution = convolution("nn.conv_transpose");

type Pool = <D extends Float, R extends 3 | 4 | 5>(
  x: TensorLike<D, R>,
  window: Spatial,
  options?: WindowOptions,
) => Tensor<D, R>;

const pool =
  (op: string): Pool =>
  (x, window, options = {}) => {
    checkOptions(op, options, WINDOW_OPTIONS);
    return operate(op, [x], { ...windowAttributes(options, window), pool_size: window }) as never;
  };

/** The stride is the window unless told. */
export const maxPool: Pool = pool("nn.max_pool");
/** Padding does not count towards an average. */
export const avgPool: Pool = pool("nn.avg_pool");

/** Over the last axis. */
export function layerNorm<D extends Float, R extends number>(
  x: TensorLike<D, R>,
  { weight, bias }: Layer<NoInfer<D>, 1>,
  epsilon = 1e-5,
): Tensor<D, R> {
  return operate("nn.layer_norm", [x, weight, bias ?? weight], { epsilon, center: bias !== undefined }) as never;
}

/** The mean over examples, with the classes on the last axis. `targets` are class numbers, or probabilities. */
export function crossEntropy<D extends Float, R extends number>(
  logits: Tensor<D, R>,
  targets: AnyTensor<Integer, Minus<R, 1>> | NDArray<Integer, Minus<R, 1>> | TensorLike<NoInfer<D>, NoInfer<R>>,
): Scalar<D> {
  const [scores, given] = [operate("nn.log_softmax", [logits]), traced(targets)];
  const classes = scores.shape.at(-1)!;
  const shape = isFloat(given.dtype) ? scores.shape : scores.shape.slice(0, -1);
  const fitted = given.withShape(shape, "the targets");
  if (isFloat(given.dtype)) return scores.mul(fitted).reduced("sum", -1).reduced("mean").mul(-1) as never;
  const labels = fitted.cast(fitted.dtype === "int64" ? "int64" : "int32");
  const isClass = operate("logical_and", [operate("less_equal", [0, labels]), operate("less", [labels, classes])]);
  const checked = operate("assert", [labels, isClass.reduced("all")], {
    message: `a label is not one of the ${classes} classes`,
  });
  // Chosen and not multiplied, so that a class masked with -Infinity does no harm.
  const chosen = operate("where", [checked.oneHot(classes, "bool"), scores, traced(0, scores.dtype)]);
  return chosen.reduced("sum", -1).reduced("mean").mul(-1) as never;
}

/** The two must have one shape: nothing is broadcast. */
export function meanSquaredError<D extends Float, R extends number>(
  predicted: Tensor<D, R>,
  targets: TensorLike<NoInfer<D>, NoInfer<R>>,
): Scalar<D> {
  const x = traced(predicted);
  return x.sub(traced(targets).withShape(x.shape, "the targets")).square().reduced("mean") as never;
}

export type { DType } from "@residua/runtime";
export { ResiduaError } from "@residua/runtime";
export { cond, recursive, whileLoop as while } from "./control/branches.js";
export { type DataType, data, self, type Variant } from "./control/data.js";
export { grad, valueAndGrad } from "./control/gradients.js";
export { emptyList, type List, list } from "./control/list.js";
export { fold, repeat, scan } from "./control/loops.js";
export {
  add,
  arange,
  concat,
  constant,
  div,
  einsum,
  mapTree,
  mul,
  ones,
  pow,
  relay,
  stack,
  sub,
  where,
  zeros,
  zerosLike,
} from "./functions.js";
export {
  avgPool,
  conv,
  convTranspose,
  crossEntropy,
  dense,
  type Layer,
  layerNorm,
  maxPool,
  meanSquaredError,
  type WindowOptions,
} from "./layers.js";
export { type OnnxFunction, onnx } from "./onnx.js";
export { compute, maxOver, minOver, operator, productOver, sumOver, type Table } from "./operator/define.js";
export type { Element, Index } from "./operator/element.js";
export { type BoundCall, compile, type Options, type Program, type Trace, trace } from "./program.js";
export { bool, f32, f64, i32, type Spec, tensor } from "./trace/forms.js";
export {
  type AdamWOptions,
  adamW,
  type Optimiser,
  type Schedule,
  type SgdOptions,
  sgd,
  type Weight,
} from "./training/optimisers.js";
export { type Random, type RandomStream, random, randomStream } from "./training/random.js";
export { type Trainer, type TrainerOptions, trainer } from "./training/trainer.js";
export { encodeWeights, loadWeights, saveWeights } from "./training/weights.js";
export { array, type Float, filled, type Integer, type NDArray } from "./values/arrays.js";
export type { Extent, Size } from "./values/size.js";
export type { AnyTensor, Condition, Matrix, Scalar, Tensor, Vector } from "./values/tensor.js";
export type { Host, Input, Traced } from "./values/trees.js";

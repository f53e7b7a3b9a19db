import type { Converter, Converters } from "./node.js";
import { ACTIVATIONS } from "./operators/activations.js";
import { ARITHMETIC } from "./operators/arithmetic.js";
import { ATTENTION } from "./operators/attention.js";
import { CASTS } from "./operators/casts.js";
import { CONTROL } from "./operators/control.js";
import { CONVOLUTIONS } from "./operators/convolution.js";
import { COUNTING } from "./operators/counting.js";
import { CREATION } from "./operators/creation.js";
import { DETECTION } from "./operators/detection.js";
import { INDEXING } from "./operators/indexing.js";
import { JOINING } from "./operators/joining.js";
import { LOSSES } from "./operators/losses.js";
import { NORMALISATION } from "./operators/normalisation.js";
import { POOLING } from "./operators/pooling.js";
import { PRODUCTS } from "./operators/products.js";
import { QUANTISATION } from "./operators/quantisation.js";
import { RECURRENT } from "./operators/recurrent.js";
import { REDUCTIONS } from "./operators/reductions.js";
import { RESHAPING } from "./operators/reshaping.js";
import { RESIZING } from "./operators/resize.js";
import { RUNTIME_FUSED } from "./operators/runtime-fused.js";
import { RUNTIME_QUANTISED } from "./operators/runtime-quantised.js";
import { SAMPLING } from "./operators/sampling.js";
import { SEQUENCES } from "./operators/sequences.js";
import { SIGNALS } from "./operators/signals.js";

const CONVERTERS: Converters = {
  ...ACTIVATIONS,
  ...ARITHMETIC,
  ...ATTENTION,
  ...CASTS,
  ...CONTROL,
  ...CONVOLUTIONS,
  ...COUNTING,
  ...CREATION,
  ...DETECTION,
  ...INDEXING,
  ...JOINING,
  ...LOSSES,
  ...NORMALISATION,
  ...POOLING,
  ...PRODUCTS,
  ...QUANTISATION,
  ...RECURRENT,
  ...REDUCTIONS,
  ...RESHAPING,
  ...RESIZING,
  ...RUNTIME_FUSED,
  ...RUNTIME_QUANTISED,
  ...SAMPLING,
  ...SEQUENCES,
  ...SIGNALS,
};

export const converterFor = (operator: string): Converter | undefined =>
  Object.hasOwn(CONVERTERS, operator) ? CONVERTERS[operator] : undefined;

export interface SupportedOperator {
  /** After its domain, where that is not ONNX's own. */
  readonly name: string;
  /** What is refused of it. */
  readonly limits: string | undefined;
}

export const supportedOperators = (): SupportedOperator[] =>
  Object.keys(CONVERTERS)
    .sort()
    .map((name) => ({ name, limits: CONVERTERS[name]!.limits }));

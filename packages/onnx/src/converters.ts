import type { Converter, Converters } from "./node.js";
import { ACTIVATIONS } from "./operators/activations.js";
import { ARITHMETIC } from "./operators/arithmetic.js";
import { CASTS } from "./operators/casts.js";
import { CONTROL } from "./operators/control.js";
import { CONVOLUTIONS } from "./operators/convolution.js";
import { CREATION } from "./operators/creation.js";
import { INDEXING } from "./operators/indexing.js";
import { JOINING } from "./operators/joining.js";
import { NORMALISATION } from "./operators/normalisation.js";
import { POOLING } from "./operators/pooling.js";
import { PRODUCTS } from "./operators/products.js";
import { RECURRENT } from "./operators/recurrent.js";
import { REDUCTIONS } from "./operators/reductions.js";
import { RESHAPING } from "./operators/reshaping.js";
import { RESIZING } from "./operators/resize.js";

const CONVERTERS: Converters = {
  ...ACTIVATIONS,
  ...ARITHMETIC,
  ...CASTS,
  ...CONTROL,
  ...CONVOLUTIONS,
  ...CREATION,
  ...INDEXING,
  ...JOINING,
  ...NORMALISATION,
  ...POOLING,
  ...PRODUCTS,
  ...RECURRENT,
  ...REDUCTIONS,
  ...RESHAPING,
  ...RESIZING,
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

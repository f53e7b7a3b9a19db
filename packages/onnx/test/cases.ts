// Small models for every operator. Those with the dimensions n, h or w run at two sizes, from one import.
import type { Case } from "./cases/case.js";
import { CONTROL } from "./cases/control.js";
import { LAYERS, SAMPLING, TRANSFORMERS } from "./cases/layers.js";
import { QUANTISED } from "./cases/quantised.js";
import { ELEMENTWISE, INDEXING, OLD_OPSETS, REDUCTIONS, SHAPES } from "./cases/tensors.js";

export const SIZES: readonly Record<string, number>[] = [
  { n: 2, h: 4, w: 5 },
  { n: 1, h: 7, w: 3 },
];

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

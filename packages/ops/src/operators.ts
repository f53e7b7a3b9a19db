import { CONVOLUTIONS } from "./definitions/convolution.js";
import { CREATION } from "./definitions/creation.js";
import { ELEMENTWISE } from "./definitions/elementwise.js";
import { INDEXING } from "./definitions/indexing.js";
import { JOINING } from "./definitions/joining.js";
import { LAYERS } from "./definitions/layers.js";
import { NORMALISATION } from "./definitions/normalisation.js";
import { POOLING } from "./definitions/pooling.js";
import { PRODUCTS } from "./definitions/products.js";
import { REARRANGING } from "./definitions/rearranging.js";
import { REDUCTIONS } from "./definitions/reduction.js";
import { RESHAPING } from "./definitions/reshaping.js";
import { RESIZING } from "./definitions/resizing.js";
import { SORTING } from "./definitions/sorting.js";
import { OperatorTable } from "./operator.js";

export const OPERATORS: OperatorTable = new OperatorTable([
  ...ELEMENTWISE,
  ...CREATION,
  ...RESHAPING,
  ...REARRANGING,
  ...JOINING,
  ...INDEXING,
  ...REDUCTIONS,
  ...PRODUCTS,
  ...CONVOLUTIONS,
  ...POOLING,
  ...RESIZING,
  ...SORTING,
  ...LAYERS,
  ...NORMALISATION,
]);

export { type SupportedOperator, supportedOperators } from "./converters.js";
export type { Needs } from "./graph/origin.js";
export {
  type ImportedModel,
  type ImportFailure,
  type ImportOptions,
  importOnnx,
  type OnnxModel,
  type Port,
  readOnnx,
} from "./import.js";
export { decodeTensor } from "./tensor-file.js";
export { type GivenInput, trainableWeights, withInputs } from "./weights.js";

export { conform } from "./conform.js";
export { encodeJson } from "./json.js";
export { parseNotation } from "./notation.js";
export { readNpy, readNpz, writeNpy } from "./npy.js";
export { readParams } from "./params.js";
export {
  asTensor,
  namedResults,
  printElement,
  printResult,
  printTypeSignature,
  printValue,
  type TypedValue,
} from "./print.js";
export { readSafetensors, type Safetensors, writeSafetensors } from "./safetensors.js";
export { sampleText } from "./sample.js";
export { readTensorProto } from "./tensor-proto.js";
export { printDuration, printSize } from "./units.js";

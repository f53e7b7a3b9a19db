export { withCustomSection } from "./binary/encode.js";
export { emitWasm, printWat, type WasmImage, type WasmOptions } from "./emit.js";
export { wasmTarget } from "./target.js";

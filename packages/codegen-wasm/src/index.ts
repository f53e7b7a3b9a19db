export { emitWasm, printWat, type WasmImage, type WasmOptions } from "./emit.js";
export { wasmTarget } from "./target.js";

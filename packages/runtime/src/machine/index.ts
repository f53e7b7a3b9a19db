export { governed } from "./governor.js";
export type { Machine } from "./machine.js";
export { availableThreads, hasRelaxedSimd } from "./platform.js";
export { createWasmMachine, loadWasmMachine, type WasmImage } from "./wasm-machine.js";

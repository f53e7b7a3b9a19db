export { MACHINE_DECLARATION } from "./context.js";
export { type COptions, emitC } from "./emit.js";

export * from "./diagnostic.js";
export * from "./dtype.js";
export * from "./loops/index.js";
export * from "./relay/index.js";
export * from "./scalar/index.js";
export * from "./tensor/index.js";
export * from "./tensor-value.js";
export * from "./trampoline.js";

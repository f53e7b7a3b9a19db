export * from "./algebra.js";
export * from "./build.js";
export * from "./equal.js";
export * from "./evaluate.js";
export * from "./expr.js";
export * from "./half.js";
export * from "./hash.js";
export * from "./traverse.js";

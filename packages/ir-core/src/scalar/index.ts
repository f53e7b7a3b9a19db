export * from "./algebra.js";
export * from "./build.js";
export * from "./equal.js";
export * from "./expr.js";
export * from "./hash.js";
export * from "./traverse.js";

export * from "./algebra.js";
export * from "./build.js";
export * from "./equal.js";
export * from "./evaluate.js";
export * from "./expr.js";
export { type FloatFormat, halfFromBits, halfToBits, magnitudeFromBits } from "./half.js";
export { mixHash } from "./hash.js";
export * from "./print.js";
export * from "./traverse.js";

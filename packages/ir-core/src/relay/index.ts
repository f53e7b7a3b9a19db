export * from "./build.js";
export * from "./free-locals.js";
export * from "./module.js";
export { printDim, printType } from "./text/print-type.js";
export * from "./traverse.js";
export * from "./type.js";
export * from "./type-equals.js";

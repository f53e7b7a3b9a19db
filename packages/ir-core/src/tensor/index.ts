export * from "./axes.js";
export * from "./build.js";
export * from "./print.js";
export * from "./rebuild.js";
export * from "./tensor.js";
export * from "./traverse.js";

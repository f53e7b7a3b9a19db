export * from "./build.js";
export * from "./module.js";
export * from "./traverse.js";
export * from "./type.js";

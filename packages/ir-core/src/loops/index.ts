export * from "./build.js";
export * from "./callers.js";
export * from "./check.js";
export * from "./interpret.js";
export * from "./print.js";
export * from "./statement.js";
export * from "./traverse.js";

export * from "./build.js";
export * from "./interpret.js";
export * from "./statement.js";
export * from "./traverse.js";

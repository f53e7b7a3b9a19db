export { ResiduaError } from "./error.js";
export * from "./machine/index.js";

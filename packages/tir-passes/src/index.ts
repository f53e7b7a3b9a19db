export { shareAddresses } from "./addresses.js";
export { eliminateCommonSubexpressions, type NormalForm } from "./cse/eliminate.js";
export { hoistInvariants } from "./hoist.js";
export { type OptimiseOptions, optimiseKernel } from "./optimise.js";
export { partitionLoops } from "./simplify/partition.js";
export { simplifyLoops } from "./simplify/simplifier.js";
export { unrollLoops } from "./unroll.js";
export { vectoriseLoops } from "./vectorise/index.js";

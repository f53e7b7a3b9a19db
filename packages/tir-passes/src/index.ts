export { type OptimiseOptions, optimiseKernel } from "./optimise.js";
export { unrollLoops } from "./unroll.js";
export { vectoriseLoops } from "./vectorise/index.js";

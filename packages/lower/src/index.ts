export type { ProfiledKernel } from "./host/emit/profile.js";
export type { PlannedRegion } from "./host/emit/program-state.js";
export { type Lowered, type LowerOptions, lowerModule } from "./host/lower-module.js";
export { signatureOf } from "./host/signature.js";
export { type Origin, operatorsOf } from "./kernels/origins.js";
export type { ConstantWriter, Region, RegionPlan, RunOnWasm } from "./kernels/region.js";

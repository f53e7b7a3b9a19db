export { removeDeadCode } from "./clean/dead-code.js";
export { type Budgets, DEFAULT_BUDGETS } from "./evaluate/budgets.js";
export { type PartialEvaluationOptions, partiallyEvaluate } from "./evaluate/partially-evaluate.js";
export { printTrace, type Trace, type TraceNode } from "./evaluate/trace.js";
export { type InterpretOptions, interpret } from "./interpret/interpret.js";
export type { CellValue, ClosureValue, DataValue, Value } from "./interpret/value.js";
export { bindConstants } from "./prepare/bind-constants.js";
export { bindSizes } from "./prepare/bind-sizes.js";
export { monomorphise } from "./prepare/monomorphise.js";

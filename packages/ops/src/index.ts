export { attributesKey, isExpr, isList, mapAttributes, someAttribute } from "./attributes.js";
export { checkRank } from "./define.js";
export { evaluateOperator, type OperandValue } from "./evaluate/call.js";
export { evaluateExtent, evaluateTensors, type Sizes } from "./evaluate/graph.js";
export { axisIn, broadcastShapes, sameExtent, showShape, simplified, VAST } from "./extents.js";
export * from "./operator.js";
export { OPERATORS } from "./operators.js";
export { exactQuotient } from "./polynomial.js";
export { typeRules } from "./type-rules.js";

import {
  type Attributes,
  attempt,
  type Diagnostic,
  type Placeholder,
  placeholder,
  refuse,
  type TensorValue,
} from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";
import { attributesKey, isExpr, mapAttributes, someAttribute } from "../attributes.js";
import { isTuple, leavesOf, mapNested, type Nested, type Operator, type OperatorTable } from "../operator.js";
import { compileGraph, evaluateExtent, type Requirement, type Sizes } from "./graph.js";

export type OperandValue = Nested<TensorValue>;
type CompiledCall = (values: readonly OperandValue[]) => OperandValue;

const NO_SIZES: Sizes = new Map();
const CALLS_KEPT = 512;
const compiledCalls = new WeakMap<Operator, Map<string, CompiledCall>>();

function valuesKey(values: readonly OperandValue[]): string {
  let key = "";
  for (const value of values) {
    if (isTuple(value)) key += `(${valuesKey(value)})`;
    else key += value.shape.length === 0 ? value.dtype : `${value.dtype}[${value.shape.join()}]`;
  }
  return key;
}

function compileCall(operator: Operator, examples: readonly OperandValue[], attrs: Attributes): CompiledCall {
  const standIn = ({ dtype, shape }: TensorValue) => placeholder("operand", dtype, shape);
  const operands = examples.map((example) => mapNested(example, standIn));
  const requirements: Requirement[] = [];
  const result = operator.apply(operands, attrs, (condition, message) => requirements.push({ condition, message }));
  const [placeholders, run] = [leavesOf<Placeholder>(operands), compileGraph(leavesOf(result), requirements)];
  return (values) => {
    const inputs = new Map<Placeholder, TensorValue>();
    for (const value of values) for (const leaf of leavesOf(value)) inputs.set(placeholders[inputs.size]!, leaf);
    const outputs = run(inputs, NO_SIZES);
    let next = 0;
    return mapNested(result, () => outputs[next++]!);
  };
}

function evaluateCall(
  table: OperatorTable,
  op: string,
  values: readonly OperandValue[],
  attrs: Attributes,
  sizes: Sizes,
): OperandValue {
  const operator = table.lookup(op) ?? refuse(`unknown operator ${op}`);
  const known = someAttribute(attrs, isExpr)
    ? mapAttributes(attrs, (value) => (isExpr(value) ? evaluateExtent(value, sizes) : value))
    : attrs;
  const calls = compiledCalls.get(operator) ?? new Map<string, CompiledCall>();
  const key = valuesKey(values) + attributesKey(known);
  let call = calls.get(key);
  if (!call) {
    call = compileCall(operator, values, known);
    if (calls.size >= CALLS_KEPT) calls.clear();
    compiledCalls.set(operator, calls.set(key, call));
  }
  return call(values);
}

/** The reference result of one call. It never writes `values`. */
export function evaluateOperator(
  table: OperatorTable,
  op: string,
  values: readonly OperandValue[],
  attrs: Attributes = {},
  sizes: Sizes = NO_SIZES,
): E.Either<Diagnostic, OperandValue> {
  return attempt(() => evaluateCall(table, op, values, attrs, sizes));
}

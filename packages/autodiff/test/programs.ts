import {
  checkModule,
  elementCount,
  inferTypes,
  type Module,
  orRefuse,
  parseModule,
  type TensorValue,
  tensorOfElements,
} from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import { interpret, monomorphise, type Value } from "@residua/relay-pe";
import { type AdjointOptions, expandGradients, withAdjoints } from "../src/index.js";

const rules = typeRules(withAdjoints(OPERATORS));
export const load = (source: string): Module =>
  orRefuse(monomorphise(orRefuse(inferTypes(orRefuse(parseModule(source)), rules))));

export type Run = (entry: string, ...args: Value[]) => Value;

/** Expands the gradients of `source`, checks the result's scopes and types, and interprets it. */
export function runner(source: string, options: AdjointOptions = {}): Run {
  const operators = withAdjoints(OPERATORS, options);
  const module = orRefuse(expandGradients(load(source), operators));
  orRefuse(checkModule(module, typeRules(operators)));
  return (entry, ...args) => orRefuse(interpret(module, args, { operators, entry }));
}

/** Numbers spread over 0 to 1, the same for each seed. */
export function randomNumbers(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export const tensorOf = (shape: readonly number[], element: () => number): TensorValue =>
  tensorOfElements("float64", shape, Array.from({ length: elementCount(shape) }, element));

export const real = (value: number): TensorValue => tensorOf([], () => value);
export const vector = (...values: number[]): TensorValue => tensorOfElements("float64", [values.length], values);
export const integer = (value: number): TensorValue => tensorOfElements("int32", [], [value]);
export const list = (items: readonly Value[]): Value =>
  items.reduceRight<Value>((rest, item) => ({ ctor: "Cons", fields: [item, rest] }), { ctor: "Nil", fields: [] });

const isTuple = (value: Value): value is readonly Value[] => Array.isArray(value);

/** `value` with `change` applied to each of its float64 elements, in order. */
export function mapFloats(value: Value, change: (element: number) => number): Value {
  if (isTuple(value)) return value.map((field) => mapFloats(field, change));
  if ("ctor" in value) return { ...value, fields: value.fields.map((field) => mapFloats(field, change)) };
  return "data" in value && value.data instanceof Float64Array ? { ...value, data: value.data.map(change) } : value;
}

export function floatsOf(value: Value): number[] {
  const floats: number[] = [];
  mapFloats(value, (element) => floats.push(element));
  return floats;
}

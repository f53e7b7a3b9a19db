import {
  checkModule,
  type Diagnostic,
  forEachBlock,
  inferTypes,
  type Module,
  orRefuse,
  parseModule,
  type TensorValue,
  type Term,
  tensorOfElements,
} from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import * as E from "fp-ts/lib/Either.js";
import { expect } from "vitest";
import { type Budgets, interpret, partiallyEvaluate, removeDeadCode, type Trace, type Value } from "../src/index.js";

export const operators = OPERATORS;
const rules = typeRules(operators);

export const messageOf = (result: E.Either<Diagnostic, unknown>): string =>
  E.isLeft(result) ? result.left.message : "";
export const load = (source: string): Module => orRefuse(inferTypes(orRefuse(parseModule(source)), rules));

export function checked(module: Module): Module {
  orRefuse(checkModule(module, rules));
  return module;
}

export const run = (module: Module, ...args: Value[]): Value => orRefuse(interpret(module, args, { operators }));
export const int = (value: number): TensorValue => tensorOfElements("int32", [], [value]);
export const bool = (value: boolean): TensorValue => tensorOfElements("bool", [], [Number(value)]);
export const floats = (...values: number[]): TensorValue => tensorOfElements("float32", [values.length], values);
export const list = (items: readonly Value[]): Value =>
  items.reduceRight<Value>((rest, item) => ({ ctor: "Cons", fields: [item, rest] }), { ctor: "Nil", fields: [] });

export function evaluated(module: Module, budgets: Partial<Budgets> = {}, explain?: (trace: Trace) => void): Module {
  return checked(removeDeadCode(checked(orRefuse(partiallyEvaluate(module, { operators, budgets, explain })))));
}

/** The residual of `source`, which must agree with it on each list of arguments. */
export function residualOf(source: string, runs: readonly Value[][], budgets: Partial<Budgets> = {}): Module {
  const module = load(source);
  const residual = evaluated(module, budgets);
  for (const args of runs) expect(run(residual, ...args)).toEqual(run(module, ...args));
  return residual;
}

/** How many bindings have one of `kinds`, or any kind if none is given. */
export function count(module: Module, ...kinds: Term["kind"][]): number {
  let total = 0;
  for (const { body } of module.functions.values())
    forEachBlock(body, ({ bindings }) => {
      total += bindings.filter(({ term }) => kinds.length === 0 || kinds.includes(term.kind)).length;
    });
  return total;
}

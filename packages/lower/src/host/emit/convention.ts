import type { Expr, LoopFunction, ScalarType, StatementBuilder, Variable } from "@residua/ir-core";
import { SLOT_BYTES } from "@residua/runtime";
import { loadAt, storeAt } from "../records.js";
import type { Workspace } from "./workspace.js";

/** Engines limit parameters and results. The rest pass through memory, and are read as soon as they arrive. */
const MOST_IN_REGISTERS = 64;

export const inRegisters = <A>(values: readonly A[]): A[] => values.slice(0, MOST_IN_REGISTERS);

export const resultTypesOf = (types: readonly ScalarType[]): LoopFunction["results"] =>
  inRegisters(types).map((type) => ({ type, lanes: 1 }));

const spillSlot = (workspace: Workspace, i: number) => workspace.shared(`spill ${i}`, SLOT_BYTES);

/** Stores the values that do not travel in registers, and gives those that do. */
export function send(code: StatementBuilder, workspace: Workspace, values: readonly Expr[]): Expr[] {
  for (const [i, value] of values.slice(MOST_IN_REGISTERS).entries()) storeAt(code, spillSlot(workspace, i), 0, value);
  return inRegisters(values);
}

/** Declares the variables that did not travel in registers. */
export function receive(code: StatementBuilder, workspace: Workspace, variables: readonly Variable[]): void {
  for (const [i, variable] of variables.slice(MOST_IN_REGISTERS).entries())
    code.emit({ kind: "let", variable, value: loadAt(variable.type, spillSlot(workspace, i), 0), mutable: false });
}

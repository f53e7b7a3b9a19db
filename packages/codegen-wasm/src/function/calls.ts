import { type Expr, type LoopFunction, runWork, type ValueType, type Variable } from "@residua/ir-core";
import type { Family } from "../binary/opcodes.js";
import { ENGINE_ARITY } from "../linker.js";
import { emitAll } from "./expressions.js";
import type { Frame } from "./frame.js";
import { emitStatements } from "./statements.js";

/** Moves the values at the top of the stack that a signature has no room for into globals. */
function spill(f: Frame, values: readonly ValueType[]): void {
  for (let i = values.length - 1; i >= ENGINE_ARITY; i--) f.op("global", "set", f.linker.global(i, values[i]!));
}

function unspill(f: Frame, values: readonly ValueType[]): void {
  for (let i = ENGINE_ARITY; i < values.length; i++) f.op("global", "get", f.linker.global(i, values[i]!));
}

/** Declares variables for the values at the top of the stack. */
export function defineAll(f: Frame, variables: readonly Variable[]): void {
  for (let i = variables.length - 1; i >= 0; i--) f.define(variables[i]!);
}

/** Leaves the results on the stack. */
export function emitCall(f: Frame, name: string, args: readonly Expr[]): void {
  const callee = f.linker.lookUp(name);
  emitAll(f, args);
  const fitsBlock = callee.results.length <= ENGINE_ARITY;
  if (callee.inline === "always" && fitsBlock && !f.inlined.some((open) => open.name === name)) {
    defineAll(f, callee.params);
    f.inlined.push({ name, exit: f.open("block", callee.results) });
    emitBody(f, callee);
    f.close();
    f.inlined.pop();
    for (const param of callee.params) f.release(param);
  } else {
    spill(f, args);
    f.op("", "call", f.linker.functionIndex(name));
    unspill(f, callee.results);
  }
}

/** The thread pool calls instructions by name, such as `i32.atomic.load`, with an address first. */
export function emitInstruction(f: Frame, name: string, args: readonly Expr[]): void {
  const [family, ...rest] = name.split(".") as [Family, ...string[]];
  emitAll(f, args);
  if (args.length > 0) f.access(family, rest.join("."), family === "i64" ? 8 : 4, 0);
  else f.op(family, rest.join("."));
}

export function emitReturn(f: Frame, values: readonly Expr[], fromFunction: boolean): void {
  emitAll(f, values);
  const exit = fromFunction ? 0 : f.inlined.at(-1)!.exit;
  if (exit > 0) f.jump("br", exit);
  else {
    spill(f, values);
    f.op("", "return");
  }
}

function emitBody(f: Frame, fn: LoopFunction): void {
  runWork(emitStatements(f, fn.body, f.linker.lastUses(fn)));
  if (fn.results.length > 0 && fn.body.at(-1)?.kind !== "return") f.op("", "unreachable");
}

export function emitFunction(f: Frame, fn: LoopFunction): void {
  for (const param of fn.params.slice(0, ENGINE_ARITY)) f.declare(param);
  unspill(f, fn.params);
  defineAll(f, fn.params.slice(ENGINE_ARITY));
  // So that a recursive function is not written into itself, where its variables would clash.
  f.inlined.push({ name: fn.name, exit: 0 });
  emitBody(f, fn);
}

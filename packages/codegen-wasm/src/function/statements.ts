import {
  cast,
  constantOf,
  declaredBy,
  type Expr,
  int,
  literal,
  load,
  type Statement,
  splat,
  type Variable,
  type Work,
} from "@residua/ir-core";
import { CONTROL } from "../layout.js";
import { defineAll, emitCall, emitInstruction, emitReturn } from "./calls.js";
import { emitExpr } from "./expressions.js";
import type { Frame } from "./frame.js";
import { emitClear, emitCopy, emitStore } from "./memory.js";
import { defineSplat, isLoadedForSplat } from "./splats.js";

type Of<Kind> = Extract<Statement, { kind: Kind }>;
type LastUses = ReadonlyMap<Variable, number> | undefined;

export const ABORTED: Expr = literal("address", CONTROL.aborted);

export function* emitStatements(f: Frame, body: readonly Statement[], lastUses: LastUses): Work<void> {
  const dying: Variable[][] = [];
  for (let i = 0; i < body.length; i++) {
    const s = body[i]!;
    const nested = s.kind === "let" && isLoadedForSplat(body, i) ? defineSplat(f, s) : emitStatement(f, s, lastUses);
    if (nested) yield nested;
    if (!lastUses) continue;
    for (const declared of declaredBy(s)) {
      const last = lastUses.get(declared)!;
      dying[last] ??= [];
      dying[last].push(declared);
    }
    for (const dead of dying[i] ?? []) f.release(dead);
  }
}

/** Gives the work that remains, if `s` has lists nested in it. */
function emitStatement(f: Frame, s: Statement, lastUses: LastUses): Work<void> | undefined {
  switch (s.kind) {
    case "let":
      emitExpr(f, s.value);
      f.define(s.variable);
      break;
    case "assign":
      emitExpr(f, s.value);
      f.op("local", "set", f.slot(s.variable));
      break;
    case "store":
      emitStore(f, s.buffer, s.index, s.value);
      break;
    case "for":
      return emitFor(f, s, lastUses);
    case "block":
      return emitBlock(f, s, lastUses);
    case "if":
      return emitIf(f, s, lastUses);
    case "switch":
      return emitSwitch(f, s, lastUses);
    case "break":
    case "continue":
      f.jump("br", f.labels.get(s.label)![s.kind]);
      break;
    case "call":
      if (s.name.includes(".")) emitInstruction(f, s.name, s.args);
      else emitCall(f, s.name, s.args);
      defineAll(f, s.results);
      if (f.linker.mayAbort.has(s.name)) {
        emitExpr(f, load("int32", ABORTED, int(0)));
        f.open("if");
        emitUnwind(f);
        f.close();
      }
      break;
    case "parallel":
      return emitStatements(f, f.linker.pool.launch(s), undefined);
    case "return":
      emitReturn(f, s.values, false);
      break;
    case "abort":
      emitStore(f, ABORTED, int(0), literal("int32", 1));
      emitUnwind(f);
      break;
    case "copy":
      emitCopy(f, s.to, s.from, s.bytes);
      break;
    case "clear":
      emitClear(f, s.to, s.bytes);
      break;
    case "prefetch":
      // There is no such instruction, but engines keep a load that may trap.
      emitExpr(f, load("int32", s.address, int(0)));
      f.op("", "drop");
      break;
    case "reserve":
    case "clock":
      if (s.kind === "reserve") emitExpr(f, cast("float64", s.bytes));
      f.op("", "call", f.linker.importIndex(s.kind));
      f.define(s.result);
      break;
    default:
      s satisfies never;
  }
  return undefined;
}

/** Leaves a function that has aborted. Its callers look at the flag, and not at the results. */
function emitUnwind(f: Frame): void {
  const zeros = f.results.map(({ type, lanes }) => splat(literal(type, 0), lanes));
  emitReturn(f, zeros, true);
}

/** The test is at the bottom, so that a step takes one branch. */
function* emitFor(f: Frame, s: Of<"for">, lastUses: LastUses): Work<void> {
  const [first, last] = [constantOf(s.start), constantOf(s.end)];
  const surelyRuns = first !== undefined && last !== undefined && first < last;
  if (last === undefined) emitExpr(f, s.end);
  const heldEnd = last === undefined ? f.temporary(s.end) : undefined;
  const end = heldEnd ?? s.end;
  emitExpr(f, s.start);
  f.define(s.variable);
  if (!surelyRuns) {
    emitExpr(f, s.variable);
    emitExpr(f, end);
    f.op("i32", "lt_s");
    f.open("if");
  }
  const top = f.open("loop");
  yield* emitStatements(f, s.body, lastUses);
  emitExpr(f, s.variable);
  f.int32(1);
  f.op("i32", "add");
  f.op("local", "tee", f.slot(s.variable));
  emitExpr(f, end);
  f.op("i32", "ne");
  f.jump("br_if", top);
  f.close();
  if (!surelyRuns) f.close();
  if (heldEnd) f.release(heldEnd);
}

function* emitBlock(f: Frame, s: Of<"block">, lastUses: LastUses): Work<void> {
  const repeats = f.linker.repeats(s.label);
  const exit = f.open("block");
  f.labels.set(s.label, { break: exit, continue: repeats ? f.open("loop") : exit });
  yield* emitStatements(f, s.body, lastUses);
  if (repeats) f.close();
  f.close();
}

function* emitIf(f: Frame, s: Of<"if">, lastUses: LastUses): Work<void> {
  emitExpr(f, s.condition);
  const only = s.ifTrue.length === 1 && s.ifFalse.length === 0 ? s.ifTrue[0]! : undefined;
  if (only?.kind === "break" || only?.kind === "continue") {
    f.jump("br_if", f.labels.get(only.label)![only.kind]);
    return;
  }
  f.open("if");
  yield* emitStatements(f, s.ifTrue, lastUses);
  if (s.ifFalse.length > 0) f.op("", "else");
  yield* emitStatements(f, s.ifFalse, lastUses);
  f.close();
}

function* emitSwitch(f: Frame, { selector, cases }: Of<"switch">, lastUses: LastUses): Work<void> {
  if (cases.length === 0) return;
  const exit = f.open("block");
  for (let i = 0; i < cases.length; i++) f.open("block");
  emitExpr(f, selector);
  f.op("", "br_table", cases.length - 1);
  for (let i = 0; i < cases.length; i++) f.code.unsigned(i);
  for (const body of cases) {
    f.close();
    yield* emitStatements(f, body, lastUses);
    f.jump("br", exit);
  }
  f.close();
}

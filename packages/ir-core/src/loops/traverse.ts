import type { Expr, Variable } from "../scalar/expr.js";
import { somePart } from "../scalar/traverse.js";
import type { Statement } from "./statement.js";

type Body = readonly Statement[];

/** `s` with `f` applied to its own expressions, and `g` to the lists nested in it. Declared and assigned variables stay. */
export function mapStatement(s: Statement, f: (e: Expr) => Expr, g: (body: Body) => Body): Statement {
  switch (s.kind) {
    case "let": {
      const value = f(s.value);
      return value === s.value ? s : { kind: "let", variable: s.variable, value, mutable: s.mutable };
    }
    case "assign": {
      const value = f(s.value);
      return value === s.value ? s : { kind: "assign", variable: s.variable, value };
    }
    case "store":
      return { kind: "store", buffer: f(s.buffer), index: f(s.index), value: f(s.value) };
    case "for":
      return { kind: "for", variable: s.variable, start: f(s.start), end: f(s.end), mode: s.mode, body: g(s.body) };
    case "block":
      return { ...s, body: g(s.body) };
    case "if":
      return { kind: "if", condition: f(s.condition), ifTrue: g(s.ifTrue), ifFalse: g(s.ifFalse) };
    case "switch":
      return { kind: "switch", selector: f(s.selector), cases: s.cases.map((body) => g(body)) };
    case "call":
      return { ...s, args: s.args.map((arg) => f(arg)) };
    case "parallel":
      return { ...s, count: f(s.count), args: s.args.map((arg) => f(arg)) };
    case "return":
      return { kind: "return", values: s.values.map((value) => f(value)) };
    case "copy":
      return { kind: "copy", to: f(s.to), from: f(s.from), bytes: f(s.bytes) };
    case "clear":
      return { kind: "clear", to: f(s.to), bytes: f(s.bytes) };
    case "prefetch":
      return { kind: "prefetch", address: f(s.address) };
    case "reserve":
      return { ...s, bytes: f(s.bytes) };
    case "break":
    case "continue":
    case "abort":
    case "clock":
      return s;
  }
}

/** The expressions that `s` itself evaluates. */
export function operandsOf(s: Statement): readonly Expr[] {
  switch (s.kind) {
    case "let":
    case "assign":
      return [s.value];
    case "store":
      return [s.buffer, s.index, s.value];
    case "for":
      return [s.start, s.end];
    case "if":
      return [s.condition];
    case "switch":
      return [s.selector];
    case "call":
      return s.args;
    case "parallel":
      return [s.count, ...s.args];
    case "return":
      return s.values;
    case "copy":
      return [s.to, s.from, s.bytes];
    case "clear":
      return [s.to, s.bytes];
    case "prefetch":
      return [s.address];
    case "reserve":
      return [s.bytes];
    case "block":
    case "break":
    case "continue":
    case "abort":
    case "clock":
      return [];
  }
}

const NONE: readonly never[] = [];

/** The lists nested in `s`. */
export function bodiesOf(s: Statement): readonly Body[] {
  const { kind } = s;
  if (kind === "for" || kind === "block") return [s.body];
  if (kind === "if") return [s.ifTrue, s.ifFalse];
  return kind === "switch" ? s.cases : NONE;
}

/** Visits every statement, in order, each before those nested in it. It uses no call stack. */
export function forEachStatement(body: Body, visit: (s: Statement) => void): void {
  const pending = body.toReversed();
  for (let s = pending.pop(); s; s = pending.pop()) {
    visit(s);
    const lists = bodiesOf(s);
    for (let list = lists.length - 1; list >= 0; list--) {
      const nested = lists[list]!;
      for (let i = nested.length - 1; i >= 0; i--) pending.push(nested[i]!);
    }
  }
}

/** Whether `test` holds for any part of an expression that `s` itself evaluates. */
export function someOperandPart(s: Statement, test: (part: Expr) => boolean): boolean {
  if (s.kind === "let" || s.kind === "assign") return somePart(s.value, test);
  const operands = operandsOf(s);
  for (let i = 0; i < operands.length; i++) if (somePart(operands[i]!, test)) return true;
  return false;
}

/** The variables that `s` declares, for the statements after it or, in a loop, inside it. */
export function declaredBy(s: Statement): readonly Variable[] {
  if (s.kind === "let" || s.kind === "for") return [s.variable];
  if (s.kind === "reserve" || s.kind === "clock") return [s.result];
  return s.kind === "call" ? s.results : NONE;
}

/** `s` with other nested lists, in the order of `bodiesOf`. */
export function withBodies(s: Statement, bodies: readonly Body[]): Statement {
  let next = 0;
  return mapStatement(
    s,
    (e) => e,
    () => bodies[next++]!,
  );
}

/** Whether control never reaches the statement after `s`. */
export const jumps = (s: Statement): boolean =>
  s.kind === "break" || s.kind === "continue" || s.kind === "return" || s.kind === "abort";

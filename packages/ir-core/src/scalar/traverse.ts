import {
  apply,
  binary,
  bitcast,
  cast,
  choice,
  load,
  mulAdd,
  offset,
  pack,
  read,
  reduce,
  shuffle,
  unary,
} from "./build.js";
import type { BinaryOp, Expr, Variable } from "./expr.js";

const NONE: readonly Expr[] = [];

/** The operands of `e`, in order. A tensor that is read is not entered. */
export function children(e: Expr): readonly Expr[] {
  switch (e.kind) {
    case "literal":
    case "variable":
    case "size":
    case "segment":
      return NONE;
    case "unary":
    case "cast":
    case "bitcast":
      return [e.a];
    case "binary":
    case "shuffle":
      return [e.a, e.b];
    case "mulAdd":
      return [e.a, e.b, e.c];
    case "select":
      return [e.condition, e.ifTrue, e.ifFalse];
    case "read":
      return e.indices;
    case "reduce":
      return [...e.axes.map((axis) => axis.extent), e.body];
    case "load":
      return [e.buffer, e.index];
    case "offset":
      return [e.base, e.bytes];
    case "apply":
    case "pack":
      return e.args;
  }
}

/** `e` with other operands, in the order of `children`. */
export function withChildren(e: Expr, parts: readonly Expr[]): Expr {
  const a = parts[0]!;
  const b = parts[1]!;
  switch (e.kind) {
    case "literal":
    case "variable":
    case "size":
    case "segment":
      return e;
    case "unary":
      return unary(e.op, a);
    case "cast":
      return cast(e.type, a);
    case "bitcast":
      return bitcast(e.type, a);
    case "binary":
      return binary(e.op, a, b);
    case "shuffle":
      return shuffle(a, b, e.picks);
    case "mulAdd":
      return mulAdd(a, b, parts[2]!);
    case "select":
      return choice(a, b, parts[2]!, e.lazy);
    case "read":
      return read(e.tensor, parts);
    case "reduce": {
      const axes = e.axes.map((axis, i) => ({ variable: axis.variable, extent: parts[i]! }));
      return reduce(e.reducer, axes, parts[axes.length]!);
    }
    case "load":
      return load(e.type, a, b, e.lanes);
    case "offset":
      return offset(a, b);
    case "apply":
      return apply(e.name, parts, e.type, e.lanes);
    case "pack":
      return pack(parts, e.lanes);
  }
}

/** Returns `e` itself when no operand changed. */
export function mapChildren(e: Expr, f: (child: Expr) => Expr): Expr {
  // Most nodes are of these kinds, which are worth visiting without a list.
  const { kind } = e;
  if (kind === "binary") {
    const a = f(e.a);
    const b = f(e.b);
    return a === e.a && b === e.b ? e : binary(e.op, a, b);
  }
  if (kind === "variable" || kind === "literal" || kind === "size") return e;
  if (kind === "load") {
    const buffer = f(e.buffer);
    const index = f(e.index);
    return buffer === e.buffer && index === e.index ? e : load(e.type, buffer, index, e.lanes);
  }
  const before = children(e);
  let after: Expr[] | undefined;
  for (let i = 0; i < before.length; i++) {
    const child = f(before[i]!);
    if (child === before[i]) continue;
    after ??= before.slice();
    after[i] = child;
  }
  return after ? withChildren(e, after) : e;
}

/** Replaces each outermost part for which `replacement` gives an expression. */
export function replaceParts(e: Expr, replacement: (part: Expr) => Expr | undefined): Expr {
  const visit = (part: Expr): Expr => replacement(part) ?? mapChildren(part, visit);
  return visit(e);
}

export function substitute(e: Expr, values: ReadonlyMap<Variable, Expr>): Expr {
  return replaceParts(e, (part) => (part.kind === "variable" ? (values.get(part) ?? part) : undefined));
}

/** Whether `test` holds for `e` or any part of it. */
export function somePart(e: Expr, test: (part: Expr) => boolean): boolean {
  if (test(e)) return true;
  const { kind } = e;
  if (kind === "variable" || kind === "literal" || kind === "size") return false;
  if (kind === "binary") return somePart(e.a, test) || somePart(e.b, test);
  if (kind === "load") return somePart(e.buffer, test) || somePart(e.index, test);
  const parts = children(e);
  for (let i = 0; i < parts.length; i++) if (somePart(parts[i]!, test)) return true;
  return false;
}

/** Visits `e` and then its parts. */
export function forEachPart(e: Expr, visit: (part: Expr) => void): void {
  visit(e);
  const { kind } = e;
  if (kind === "variable" || kind === "literal" || kind === "size") return;
  if (kind === "binary") {
    forEachPart(e.a, visit);
    forEachPart(e.b, visit);
    return;
  }
  const parts = children(e);
  for (let i = 0; i < parts.length; i++) forEachPart(parts[i]!, visit);
}

export const mentions = (e: Expr, variable: Expr | undefined): boolean => somePart(e, (part) => part === variable);

export const readsTensor = (e: Expr): boolean => somePart(e, (part) => part.kind === "read");

export function nodeCount(e: Expr): number {
  let count = 1;
  let part = e;
  for (; part.kind === "binary"; part = part.a) count += 1 + nodeCount(part.b);
  if (part.kind === "variable" || part.kind === "literal") return count;
  for (const child of children(part)) count += nodeCount(child);
  return count;
}

/** The operands of a chain of one associative operation. */
export function chainOf(e: Expr, op: BinaryOp): Expr[] {
  const operands: Expr[] = [];
  const pending = [e];
  for (let next = pending.pop(); next; next = pending.pop())
    if (next.kind === "binary" && next.op === op) pending.push(next.b, next.a);
    else operands.push(next);
  return operands;
}

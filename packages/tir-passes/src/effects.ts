import { type Expr, isDivisionOp, isInteger, type Statement, somePart } from "@residua/ir-core";

/** Whether the top operation of `e` may be evaluated only where the program evaluates it. */
export function needsItsGuard(e: Expr): boolean {
  if (e.kind === "load" || e.kind === "apply") return true;
  if (e.kind !== "binary" || !isInteger(e.type)) return false;
  return isDivisionOp(e.op) && !(e.b.kind === "literal" && e.b.value > 0);
}

/** Whether `e` can be evaluated anywhere that its variables are in scope. */
export const canSpeculate = (e: Expr): boolean => !somePart(e, needsItsGuard);

export const writesMemory = (s: Statement): boolean =>
  s.kind === "store" || s.kind === "call" || s.kind === "parallel" || s.kind === "copy" || s.kind === "clear";

export const isLoad = (e: Expr): boolean => e.kind === "load";

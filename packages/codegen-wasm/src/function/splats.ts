// A scalar that is loaded and then splatted takes a load and a shuffle, and the shuffle competes with the arithmetic
// for its unit. `load_splat` is only a load. So such a variable is kept as a vector, whose first lane is the scalar.
import { byteWidth, type Expr, isFloat, operandsOf, type Statement, somePart, splat } from "@residua/ir-core";
import { emitExpr } from "./expressions.js";
import type { Frame } from "./frame.js";

/** How many statements are searched for a splat. */
const REACH = 16;

export const filledWith = (scalar: Expr): Expr => splat(scalar, 16 / byteWidth(scalar.type));

export function isLoadedForSplat(body: readonly Statement[], at: number): boolean {
  const s = body[at]!;
  if (s.kind !== "let" || s.mutable || s.value.kind !== "load" || s.value.lanes > 1 || !isFloat(s.value.type))
    return false;
  const isSplat = (e: Expr) => e.kind === "pack" && e.args.length === 1 && e.args[0] === s.variable;
  return body.slice(at + 1, at + 1 + REACH).some((later) => operandsOf(later).some((e) => somePart(e, isSplat)));
}

export function defineSplat(f: Frame, { variable, value }: Extract<Statement, { kind: "let" }>): undefined {
  emitExpr(f, filledWith(value));
  f.splatted.add(variable);
  f.define(variable);
}

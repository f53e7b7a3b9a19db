import { type Binary, binary, type Expr, lane, type MulAdd, splat, uniformLiteral } from "@residua/ir-core";
import { emitAll, emitExpr, withHeld } from "./expressions.js";
import type { Frame } from "./frame.js";
import { shapeOf } from "./shapes.js";

export function emitFloatBinary(f: Frame, e: Binary): void {
  if (e.op === "min" || e.op === "max") emitExtremum(f, e);
  else {
    emitExpr(f, e.a);
    emitExpr(f, e.b);
    f.op(shapeOf(e.a), e.op);
  }
}

export function emitMulAdd(f: Frame, e: MulAdd): void {
  const shape = shapeOf(e);
  const fused = e.lanes > 1 && f.linker.relaxedSimd;
  const emitHalf = (name: string) => {
    if (e.lanes > 1) f.fusable.push(f.code.length);
    f.op(shape, name);
  };
  emitExpr(f, e.a);
  emitExpr(f, e.b);
  if (!fused) emitHalf("mul");
  emitExpr(f, e.c);
  if (fused) f.op(shape, "relaxed_madd");
  else emitHalf("add");
}

const knownNumber = (e: Expr) => Number(uniformLiteral(e)?.value);

/** `pmax(a, b)` is the one instruction `a < b ? b : a`. It falls short of `max` only where `b` is NaN. */
function emitExtremum(f: Frame, { op, a, b, type, lanes }: Binary): void {
  if (lanes === 1) {
    // Engines compile a choice between scalar floats to a branch, which data mispredicts.
    const width = type === "float32" ? 4 : 2;
    emitExpr(f, lane(binary(op, splat(a, width), splat(b, width)), 0));
    return;
  }
  const shape = shapeOf(a);
  const choose = (first: Expr, second: Expr) => {
    emitAll(f, [first, second]);
    f.op(shape, op === "max" ? "pmax" : "pmin");
  };
  if (!Number.isNaN(knownNumber(b))) choose(a, b);
  // The order of the operands shows only in the sign of a zero.
  else if (knownNumber(a)) choose(b, a);
  else
    withHeld(f, [b], ([held]) => {
      choose(a, held);
      // A lane of ones is a NaN.
      emitExpr(f, binary("ne", held, held));
      f.op("v128", "or");
    });
}

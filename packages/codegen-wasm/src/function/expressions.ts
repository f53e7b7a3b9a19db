import { type Expr, isFloat, type Literal, type Select, uniformLiteral, type Variable } from "@residua/ir-core";
import { CONSTANTS_OFFSET } from "../layout.js";
import { emitCall } from "./calls.js";
import { emitConversion } from "./conversions.js";
import { emitFloatBinary, emitMulAdd } from "./floats.js";
import type { Frame } from "./frame.js";
import { emitIntegerBinary, emitIntegerUnary } from "./integers.js";
import { emitLoad } from "./memory.js";
import { shapeOf } from "./shapes.js";
import { filledWith } from "./splats.js";
import { emitPack, emitShuffle } from "./vectors.js";

/** Leaves the value of `e` on the stack. */
export function emitExpr(f: Frame, e: Expr): void {
  switch (e.kind) {
    case "variable":
      f.op("local", "get", f.slot(e));
      if (f.splatted.has(e)) f.op(shapeOf(filledWith(e)), "extract_lane", 0);
      break;
    case "literal":
      emitLiteral(f, e);
      break;
    case "segment":
      f.int32(e.name === "constants" ? CONSTANTS_OFFSET : f.linker.workspaceOffset);
      break;
    case "offset":
      emitAll(f, [e.base, e.bytes]);
      f.op("i32", "add");
      break;
    case "load":
      emitLoad(f, e);
      break;
    case "unary":
      if (e.op === "stopGradient") emitExpr(f, e.a);
      else if (isFloat(e.type)) {
        emitExpr(f, e.a);
        f.op(shapeOf(e), e.op);
      } else emitIntegerUnary(f, e);
      break;
    case "binary":
      if (isFloat(e.a.type)) emitFloatBinary(f, e);
      else emitIntegerBinary(f, e);
      break;
    case "mulAdd":
      emitMulAdd(f, e);
      break;
    case "select":
      emitSelect(f, e);
      break;
    case "cast":
    case "bitcast":
      emitConversion(f, e);
      break;
    case "apply":
      emitCall(f, e.name, e.args);
      break;
    case "pack":
      emitPack(f, e);
      break;
    case "shuffle":
      emitShuffle(f, e);
      break;
    default:
      throw new Error(`a ${e.kind satisfies "size" | "read" | "reduce"} is no part of a finished loop program`);
  }
}

export function emitAll(f: Frame, exprs: readonly Expr[]): void {
  for (let i = 0; i < exprs.length; i++) emitExpr(f, exprs[i]!);
}

/** Lets `use` mention each of `exprs` many times, though it is evaluated once. */
export function withHeld<const Exprs extends readonly Expr[]>(
  f: Frame,
  exprs: Exprs,
  use: (held: { [K in keyof Exprs]: Expr }) => void,
): void {
  const temporaries: Variable[] = [];
  const held = exprs.map((e) => {
    if (e.kind === "variable" || uniformLiteral(e)) return e;
    emitExpr(f, e);
    temporaries.push(f.temporary(e));
    return temporaries.at(-1)!;
  });
  use(held as { [K in keyof Exprs]: Expr });
  for (const temporary of temporaries) f.release(temporary);
}

function emitLiteral(f: Frame, e: Literal): void {
  const shape = shapeOf(e);
  f.op(shape, "const");
  if (shape === "i64") f.code.signed64(BigInt(e.value));
  else if (shape !== "i32") f.code.float(e.value as number, shape === "f32" ? 4 : 8);
  else f.code.signed32(typeof e.value === "bigint" ? Number(BigInt.asIntN(32, e.value)) : e.value);
}

function emitSelect(f: Frame, e: Select): void {
  if (e.lazy) {
    emitExpr(f, e.condition);
    f.branch(
      e,
      () => emitExpr(f, e.ifTrue),
      () => emitExpr(f, e.ifFalse),
    );
    return;
  }
  emitAll(f, [e.ifTrue, e.ifFalse, e.condition]);
  if (e.condition.lanes === 1) f.op("", "select");
  else if (f.linker.relaxedSimd) f.op("i32x4", "relaxed_laneselect");
  else f.op("v128", "bitselect");
}

import {
  binary,
  byteWidth,
  type Cast,
  cast,
  type Expr,
  evaluateCast,
  isFloat,
  lift,
  limitsOf,
  literal,
  max,
  min,
  select,
  wrapped,
} from "@residua/ir-core";
import { emitExpr } from "./expressions.js";
import type { Frame } from "./frame.js";
import { normalise } from "./integers.js";
import { shapeOf, signOf } from "./shapes.js";
import { emitLaneByLane } from "./vectors.js";

export function emitConversion(f: Frame, e: Cast): void {
  const { a, type } = e;
  const [to, from] = [shapeOf(e), shapeOf(a)];
  const convert = (instruction: string) => {
    emitExpr(f, a);
    f.op(to, instruction);
  };
  if (e.kind === "bitcast" && e.lanes > 1) emitExpr(f, a);
  else if (e.kind === "bitcast" && isFloat(type) !== isFloat(a.type)) convert(`reinterpret_${from}`);
  else if (a.kind === "literal") emitExpr(f, literal(type, evaluateCast(type, a.type, a.value)));
  else if (type === "bool") emitExpr(f, binary("ne", a, lift(0, a)));
  else if (a.type === "bool" && e.lanes > 1) emitExpr(f, select(a, lift(1, e), lift(0, e)));
  else if (isFloat(type) && isFloat(a.type)) convert(to === "f32" ? "demote_f64" : "promote_f32");
  else if (e.lanes === 2 && to !== from) emitLaneByLane(f, e);
  else if (e.lanes > 1 && byteWidth(type) < 4 && a.type === "int32") emitExpr(f, wrapped(type, a));
  else if (isFloat(type)) convert(`convert_${from}${signOf(a.type)}`);
  else if (isFloat(a.type) && byteWidth(type) > 2) convert(`trunc_sat_${from}${signOf(type)}`);
  else if (isFloat(a.type)) {
    const [least, greatest] = limitsOf(type);
    emitExpr(f, min(max(cast("int32", a), Number(least)), Number(greatest)));
  } else if (to === "i64" && isIndexArithmetic(a)) {
    // An index never wraps, so a product that is wanted in 64 bits, such as a size in bytes, is worked out in them.
    emitExpr(f, binary(a.op, cast("int64", a.a), cast("int64", a.b)));
  } else {
    if (to === from) emitExpr(f, a);
    else convert(to === "i32" ? "wrap_i64" : `extend_i32${signOf(a.type)}`);
    if (a.type !== "bool") normalise(f, type);
  }
}

const isIndexArithmetic = (e: Expr): e is Expr & { kind: "binary" } => e.kind === "binary" && e.type === "index";

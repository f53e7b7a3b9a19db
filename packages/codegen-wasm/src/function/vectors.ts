import {
  byteWidth,
  cast,
  children,
  type Expr,
  type Literal,
  type Load,
  lane,
  type Pack,
  pack,
  type Shuffle,
  sub,
  uniformLiteral,
  withChildren,
} from "@residua/ir-core";
import { emitAll, emitExpr, withHeld } from "./expressions.js";
import type { Frame } from "./frame.js";
import { emitAddress } from "./memory.js";
import { shapeOf } from "./shapes.js";

/** For an operation that has no vector instruction. */
export function emitLaneByLane(f: Frame, e: Expr): void {
  withHeld(f, children(e), (operands) => {
    const at = (i: number) => operands.map((operand) => uniformLiteral(operand) ?? lane(operand, i));
    emitExpr(f, pack(Array.from({ length: e.lanes }, (_, i) => withChildren(e, at(i)))));
  });
}

function constantBytes({ args, lanes, type }: Pack): Uint8Array {
  const view = new DataView(new ArrayBuffer(16));
  for (let i = 0; i < lanes; i++) {
    const { value } = (args[i] ?? args[0]) as Literal;
    if (type === "float32") view.setFloat32(4 * i, value as number, true);
    else if (type === "float64") view.setFloat64(8 * i, value as number, true);
    else {
      const bits = type === "bool" ? -BigInt(value) : BigInt(value);
      if (lanes === 2) view.setBigInt64(8 * i, bits, true);
      else view.setInt32(4 * i, Number(BigInt.asIntN(32, bits)), true);
    }
  }
  return new Uint8Array(view.buffer);
}

function emitConstant(f: Frame, e: Pack): void {
  const bytes = constantBytes(e);
  if (bytes.every((byte) => byte === 0)) f.op("local", "get", f.zeros());
  else {
    f.op("v128", "const");
    f.code.bytes(bytes);
  }
}

/** A narrower element must be extended to fill its lane. */
const isLaneLoad = (e: Expr): e is Load => e.kind === "load" && byteWidth(e.type) >= 4;

export function emitPack(f: Frame, e: Pack): void {
  const shape = shapeOf(e);
  const width = 16 / e.lanes;
  const laneValue = (arg: Expr) => (e.type === "bool" ? sub(0, cast(width === 4 ? "int32" : "int64", arg)) : arg);

  // A lane load takes its address below the vector, so the last lane starts first.
  function emitLanesUpTo(last: number): void {
    const arg = e.args[last]!;
    if (isLaneLoad(arg)) {
      const offset = emitAddress(f, arg);
      if (last > 0) emitLanesUpTo(last - 1);
      const form = last > 0 ? "lane" : e.args.length > 1 ? "zero" : "splat";
      f.access("v128", `load${8 * width}_${form}`, width, offset);
    } else {
      if (last > 0) emitLanesUpTo(last - 1);
      emitExpr(f, laneValue(arg));
      f.op(shape, last > 0 ? "replace_lane" : "splat");
    }
    if (last > 0) f.code.byte(last);
  }

  const first = e.args[0]!;
  if (e.args.length === 1 && first.kind === "variable" && f.splatted.has(first)) f.op("local", "get", f.slot(first));
  else if (e.args.every((arg) => arg.kind === "literal")) emitConstant(f, e);
  else emitLanesUpTo(e.args.length - 1);
}

export function emitShuffle(f: Frame, e: Shuffle): void {
  const { a, b, picks } = e;
  if (e.lanes === 1) {
    const pick = picks[0]!;
    emitExpr(f, pick < a.lanes ? a : b);
    // Half a lane of a wide mask says as much as the whole.
    if (e.type === "bool") {
      f.op("i32x4", "extract_lane", ((pick % a.lanes) * 4) / a.lanes);
      f.int32(1);
      f.op("i32", "and");
    } else f.op(shapeOf(a), "extract_lane", pick % a.lanes);
    return;
  }
  if (a === b) withHeld(f, [a], ([held]) => emitAll(f, [held, held]));
  else emitAll(f, [a, b]);
  f.op("i8x16", "shuffle");
  const [sourceWidth, width] = [16 / a.lanes, 16 / e.lanes];
  for (const pick of picks) for (let i = 0; i < width; i++) f.code.byte(pick * sourceWidth + (i % sourceWidth));
}

// Padding and concatenation choose among their sources by comparing an axis with a bound. Cutting such a tensor into
// boxes removes the test from every loop, and lets the producer of each box write straight into it.
import { simplify } from "@residua/arith";
import { add, type Compute, constantOf, type Expr, int, max, min, neg, somePart, sub } from "@residua/ir-core";
import { Affine } from "../affine.js";

export interface Piece {
  readonly starts: readonly Expr[];
  readonly ends: readonly Expr[];
  readonly value: Expr;
}

/** The half-space `axis < bound`, or its complement. */
interface Cut {
  readonly dim: number;
  readonly bound: Expr;
  readonly below: boolean;
}

/** Cuts whose intersection is where `condition` has the value `holds`, if it is a box. */
function cutsOf(tensor: Compute, condition: Expr, holds: boolean): Cut[] | undefined {
  if (condition.kind === "unary" && condition.op === "not") return cutsOf(tensor, condition.a, !holds);
  if (condition.kind !== "binary") return undefined;
  const { op, a, b } = condition;
  if (op === (holds ? "and" : "or")) {
    const [left, right] = [cutsOf(tensor, a, holds), cutsOf(tensor, b, holds)];
    return left && right && [...left, ...right];
  }
  if (a.type !== "index" || somePart(condition, (part) => part.kind === "read")) return undefined;
  const difference = new Affine((e) => e.kind === "variable").add(a).add(b, int(-1));
  const [[axis, stride] = []] = difference.strides;
  const sign = stride && constantOf(stride);
  if (!axis || difference.strides.size > 1 || !difference.isRegular || Math.abs(sign ?? 0) !== 1) return undefined;
  const dim = tensor.axes.indexOf(axis);
  const root = sign === 1 ? neg(difference.offset) : difference.offset;
  if (op === "lt" || op === "le") {
    const inclusive = (op === "le") === (sign === 1);
    return [{ dim, bound: add(root, inclusive ? 1 : 0), below: (sign === 1) === holds }];
  }
  if (op !== (holds ? "eq" : "ne")) return undefined;
  return [
    { dim, bound: root, below: false },
    { dim, bound: add(root, 1), below: true },
  ];
}

/** Boxes that tile the tensor, none of them known to be empty. */
export function piecesOf(tensor: Compute): Piece[] {
  const pieces: Piece[] = [];
  const pending: Piece[] = [{ starts: tensor.shape.map(() => int(0)), ends: tensor.shape, value: tensor.body }];
  for (const piece of pending) {
    const { value } = piece;
    let { starts, ends } = piece;
    if (ends.some((end, dim) => constantOf(simplify(sub(end, starts[dim]!))) === 0)) continue;
    const whereTrue = value.kind === "select" ? cutsOf(tensor, value.condition, true) : undefined;
    const cuts = value.kind === "select" ? (whereTrue ?? cutsOf(tensor, value.condition, false)) : undefined;
    if (!cuts || value.kind !== "select") {
      pieces.push(piece);
      continue;
    }
    const [inside, outside] = whereTrue ? [value.ifTrue, value.ifFalse] : [value.ifFalse, value.ifTrue];
    for (const { dim, bound, below } of cuts) {
      const cut = simplify(min(max(bound, starts[dim]!), ends[dim]!));
      if (below) {
        pending.push({ starts: starts.with(dim, cut), ends, value: outside });
        ends = ends.with(dim, cut);
      } else {
        pending.push({ starts, ends: ends.with(dim, cut), value: outside });
        starts = starts.with(dim, cut);
      }
    }
    pending.push({ starts, ends, value: inside });
  }
  return pieces;
}

// Arithmetic on shapes, whose extents may be symbolic.
import { Analyser, simplify } from "@residua/arith";
import { constantOf, type Expr, eq, exprEquals, int, le, or, printExpr, refuse, select, sub } from "@residua/ir-core";

export type Shape = readonly Expr[];

/** Refuses a condition that is false for every size, and leaves one that may hold to be checked at run time. */
export type Need = (condition: Expr, message: () => string) => void;

/** Beyond every extent, yet the sum of two still fits in 32 bits. */
export const VAST: number = 2 ** 30 - 1;

export const simplified = (e: Expr): Expr => (e.kind === "literal" || e.kind === "size" ? e : simplify(e));
export const isOne = (extent: Expr): boolean => constantOf(extent) === 1;
export const isZero = (extent: Expr): boolean => constantOf(extent) === 0;
export const showShape = (shape: Shape): string => `(${shape.map((extent) => printExpr(extent)).join(", ")})`;
export const axesOf = (shape: readonly unknown[]): number[] => shape.map((_, axis) => axis);

/** Whether two extents are known to be equal at every size. */
export function sameExtent(a: Expr, b: Expr): boolean {
  if (exprEquals(a, b)) return true;
  if (a.kind === "literal" && b.kind === "literal") return false;
  return isZero(new Analyser().normalise(sub(a, b)));
}

/** The plainer of two extents that must be equal. */
export function agree(a: Expr, b: Expr, need: Need, message: () => string): Expr {
  if (!sameExtent(a, b)) need(eq(a, b), message);
  return b.kind === "literal" ? b : a;
}

export function agreeShapes(a: Shape, b: Shape, need: Need, what: string): Expr[] {
  const message = () => `expected the shape ${showShape(a)} for ${what}, got ${showShape(b)}`;
  if (a.length !== b.length) refuse(message());
  return a.map((extent, axis) => agree(extent, b[axis]!, need, message));
}

export function checkedShape(shape: Shape, need: Need): Shape {
  for (const extent of shape) need(le(0, extent), () => `the shape ${showShape(shape)} has a negative extent`);
  return shape;
}

/** An axis counted from 0. A negative one counts from the end. */
export function axisIn(rank: number, axis: number): number {
  if (axis < -rank || axis >= rank) refuse(`axis ${axis} is out of range for rank ${rank}`);
  return axis < 0 ? axis + rank : axis;
}

export function distinctAxes(rank: number, axes: readonly number[]): number[] {
  const found = axes.map((axis) => axisIn(rank, axis));
  return new Set(found).size === found.length ? found : refuse(`the axes [${axes.join(", ")}] repeat an axis`);
}

/** Whether `whole` came from broadcasting `part` with others, so that doing it again changes nothing. */
function absorbs(whole: Expr, part: Expr): boolean {
  if (sameExtent(whole, part)) return true;
  if (whole.kind !== "select" || !exprEquals(whole.condition, simplify(eq(whole.ifFalse, 1)))) return false;
  return absorbs(whole.ifTrue, part) || absorbs(whole.ifFalse, part);
}

export function broadcastShapes(shapes: readonly Shape[], need: Need): Expr[] {
  const message = () => `the shapes ${shapes.map(showShape).join(" and ")} do not broadcast`;
  const join = (a: Expr, b: Expr): Expr => {
    if (isOne(a)) return b;
    if (isOne(b) || exprEquals(a, b)) return a;
    if (!sameExtent(a, b)) need(or(eq(a, b), or(eq(a, 1), eq(b, 1))), message);
    if (a.kind === "literal" || absorbs(a, b)) return a;
    return b.kind === "literal" || absorbs(b, a) ? b : simplify(select(eq(a, 1), b, a));
  };
  const rank = shapes.reduce((most, shape) => Math.max(most, shape.length), 0);
  return Array.from({ length: rank }, (_, axis) =>
    shapes.reduce<Expr>((extent, shape) => join(extent, shape[axis + shape.length - rank] ?? int(1)), int(1)),
  );
}

/** Checks that `from` broadcasts to exactly `to`. */
export function checkStretch(from: Shape, to: Shape, need: Need): void {
  const message = () => `the shape ${showShape(from)} does not broadcast to ${showShape(to)}`;
  if (from.length > to.length) refuse(message());
  for (const [axis, extent] of from.entries()) {
    const target = to[axis + to.length - from.length]!;
    if (!sameExtent(extent, target)) need(or(eq(extent, target), eq(extent, 1)), message);
  }
}

/** The place in `from` that broadcasting repeats at `index` of `to`. */
export function stretchIndex(from: Shape, to: Shape, index: readonly Expr[]): Expr[] {
  const skipped = to.length - from.length;
  return from.map((extent, axis) =>
    sameExtent(extent, to[skipped + axis]!) ? index[skipped + axis]! : select(eq(extent, 1), 0, index[skipped + axis]!),
  );
}

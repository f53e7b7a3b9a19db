import { simplify } from "@residua/arith";
import {
  type Axis,
  add,
  allOf,
  children,
  compute,
  type Expr,
  guarded,
  int,
  le,
  lt,
  mapChildren,
  max,
  min,
  type Read,
  read,
  sub,
} from "@residua/ir-core";
import { analyserOver, isIndexOnly, isInside, isZero } from "../graph/scope.js";
import type { Summation } from "./domain.js";
import { rangesOf } from "./system.js";

/** The part of an axis that a padded copy covers, and whether it reaches past either end. */
interface Span {
  readonly start: Expr;
  readonly length: Expr;
  readonly before: boolean;
  readonly after: boolean;
}

/** The reads at whose zeros `e` is zero. */
function factorReads(e: Expr): Read[] {
  if (e.kind === "read") return [e];
  if (e.kind === "select") return isZero(e.ifFalse) ? factorReads(e.ifTrue) : [];
  if (e.kind === "binary" && e.op === "div") return factorReads(e.a);
  const isProduct = e.kind === "cast" || ((e.kind === "unary" || e.kind === "binary") && ["neg", "mul"].includes(e.op));
  return isProduct ? children(e).flatMap(factorReads) : [];
}

/** `e` from a copy of its tensor with a margin of zeros, so that it is in bounds at every point of `box`. */
function readPadded(e: Read, box: readonly Axis[]): Expr | undefined {
  const { tensor, indices } = e;
  if (!indices.every(isIndexOnly)) return undefined;
  const analyser = analyserOver(box);
  const spans: Span[] = [];
  for (const [i, index] of indices.entries()) {
    const [before, after] = [!analyser.prove(le(0, index)), !analyser.prove(lt(index, tensor.shape[i]!))];
    const range = analyser.interval(index, rangesOf(box));
    if ((before && !range.min) || (after && !range.max)) return undefined;
    const start = before ? simplify(min(range.min!, 0)) : int(0);
    const end = after ? max(add(range.max!, 1), 0) : tensor.shape[i]!;
    spans.push({ before, after, start, length: simplify(sub(end, start)) });
  }
  if (!spans.some(({ before, after }) => before || after)) return e;
  const element = (...axes: Expr[]) => {
    const places = axes.map((axis, i) => simplify(add(axis, spans[i]!.start)));
    const inside = spans.flatMap(({ before, after }, i) => [
      ...(before ? [le(0, places[i]!)] : []),
      ...(after ? [lt(places[i]!, tensor.shape[i]!)] : []),
    ]);
    return guarded(allOf(inside), read(tensor, places), 0);
  };
  const shape = spans.map(({ length }) => length);
  const shifted = indices.map((index, i) => analyser.simplify(sub(index, spans[i]!.start)));
  return read(compute(shape, element, "pad"), shifted);
}

/**
 * Drops the conditions of a sum that only keep a factor in bounds, by padding that factor with zeros. What is left is
 * a plain sum of products, as the forward pass of a convolution is. Where `wanted` fails, any value will do.
 */
export function padFactors(sum: Summation, outer: readonly Axis[], wanted: readonly Expr[]): Summation {
  const unchanged = { ...sum, outside: [...wanted, ...sum.outside] };
  if (sum.conditions.length + wanted.length === 0) return unchanged;
  const box = [...outer, ...sum.axes];
  const analyser = analyserOver(box);
  for (const { tensor, indices } of factorReads(sum.value))
    for (const [i, index] of indices.entries()) analyser.assume(isInside(index, tensor.shape[i]!));
  const isNeeded = (condition: Expr) => !analyser.prove(condition);
  const [conditions, outside] = [sum.conditions.filter(isNeeded), sum.outside.filter(isNeeded)];
  if (conditions.length === sum.conditions.length && wanted.length === 0) return unchanged;
  let paddable = true;
  const visit = (part: Expr): Expr => {
    const padded = part.kind === "read" ? readPadded(part, box) : mapChildren(part, visit);
    paddable &&= padded !== undefined && part.kind !== "reduce";
    return padded ?? part;
  };
  const value = visit(sum.value);
  return paddable ? { axes: sum.axes, conditions, outside, value } : unchanged;
}

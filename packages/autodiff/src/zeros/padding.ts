import { type Analyser, simplify } from "@residua/arith";
import {
  type Axis,
  add,
  allOf,
  children,
  compute,
  type Expr,
  forEachPart,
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
  type Tensor,
} from "@residua/ir-core";
import { analyserOver, hasReduction, isIndexOnly, isInside, isZero } from "../graph/scope.js";
import { remembered } from "../remembered.js";
import type { Summation } from "./domain.js";
import { rangesOf } from "./system.js";

/** Where a padded copy starts and ends along one axis, if that is outside the tensor. */
interface Margin {
  start?: Expr;
  end?: Expr;
}

/** The reads at whose zeros `e` is zero. */
function factorReads(e: Expr): Read[] {
  if (e.kind === "read") return [e];
  if (e.kind === "select") return isZero(e.ifFalse) ? factorReads(e.ifTrue) : [];
  if (e.kind === "binary" && e.op === "div") return factorReads(e.a);
  const isProduct = e.kind === "cast" || ((e.kind === "unary" || e.kind === "binary") && ["neg", "mul"].includes(e.op));
  return isProduct ? children(e).flatMap(factorReads) : [];
}

/** Those of `conditions` that do more than keep a factor of `value` in bounds. */
export function beyondBounds(conditions: readonly Expr[], value: Expr, analyser: Analyser): Expr[] {
  return analyser.scoped(() => {
    for (const { tensor, indices } of factorReads(value))
      for (const [i, index] of indices.entries()) analyser.assume(isInside(index, tensor.shape[i]!));
    return conditions.filter((condition) => !analyser.prove(condition));
  });
}

function withMargins(tensor: Tensor, margins: readonly Margin[]): Tensor {
  if (margins.every(({ start, end }) => !start && !end)) return tensor;
  const element = (...axes: Expr[]) => {
    const places = axes.map((axis, i) => simplify(add(axis, margins[i]!.start ?? 0)));
    const inside = margins.flatMap(({ start, end }, i) => [
      ...(start ? [le(0, places[i]!)] : []),
      ...(end ? [lt(places[i]!, tensor.shape[i]!)] : []),
    ]);
    return guarded(allOf(inside), read(tensor, places), 0);
  };
  const shape = margins.map(({ start = int(0), end }, i) => simplify(sub(end ?? tensor.shape[i]!, start)));
  return compute(shape, element, "pad");
}

/** `values` over one copy of each tensor with a margin of zeros, so that they stay in bounds at every point of `box`. */
export function readPadded(values: readonly Expr[], box: readonly Axis[]): Expr[] | undefined {
  const reads: Read[] = [];
  for (const value of values) forEachPart(value, (part) => part.kind === "read" && reads.push(part));
  if (values.some(hasReduction) || !reads.every(({ indices }) => indices.every(isIndexOnly))) return undefined;
  const analyser = analyserOver(box);
  const margins = new Map<Tensor, Margin[]>();
  for (const { tensor, indices } of reads)
    for (const [i, margin] of remembered(margins, tensor, () => indices.map((): Margin => ({}))).entries()) {
      const index = indices[i]!;
      const [before, after] = [!analyser.prove(le(0, index)), !analyser.prove(lt(index, tensor.shape[i]!))];
      if (!before && !after) continue;
      const range = analyser.interval(index, rangesOf(box));
      if (!range.min || !range.max) return undefined;
      if (before) margin.start = simplify(min(range.min, margin.start ?? 0));
      if (after) margin.end = simplify(max(add(range.max, 1), margin.end ?? tensor.shape[i]!));
    }
  const copies = new Map([...margins].map(([tensor, own]) => [tensor, withMargins(tensor, own)]));
  const visit = (e: Expr): Expr => {
    if (e.kind !== "read") return mapChildren(e, visit);
    const shifted = margins.get(e.tensor)!.map(({ start }, i) => sub(e.indices[i]!, start ?? 0));
    return analyser.simplify(read(copies.get(e.tensor)!, shifted));
  };
  return values.map(visit);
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
  const needed = (conditions: readonly Expr[]) => beyondBounds(conditions, sum.value, analyser);
  const [conditions, outside] = [needed(sum.conditions), needed(sum.outside)];
  if (conditions.length === sum.conditions.length && wanted.length === 0) return unchanged;
  const [value] = readPadded([sum.value], box) ?? [];
  return value ? { axes: sum.axes, conditions, outside, value } : unchanged;
}

import { Analyser, type Interval, union } from "@residua/arith";
import { constantOf, type Expr, int, nodeCount, somePart, sub, type Variable } from "@residua/ir-core";

/** The least and the greatest subscript along each axis. An open end is as far as the axis goes. */
export type Box = readonly Interval[];

export const EVERYTHING: Interval = { min: undefined, max: undefined };

/** An end with more nodes than this is left open, so that a union of many costs no more than one of few. */
const LARGEST_END = 40;

export const rangeOf = (start: Expr, end: Expr): Interval => ({ min: start, max: sub(end, 1) });

interface Span {
  readonly min: number;
  readonly max: number;
}

const literalOf = (end: Expr | undefined) => end && constantOf(end);

/** Bounds subscripts over the ranges of counters. */
export class SubscriptBounds {
  readonly analyser: Analyser = new Analyser();
  private readonly ranges = new Map<Variable, Interval>();
  private readonly constant = new Map<Expr, Span>();

  /** @param isFixed Whether a part, other than a counter, has one value wherever the bounds will be used. */
  constructor(private readonly isFixed: (part: Expr) => boolean) {}

  /** Replaces any earlier range of `counter`. The ends may use other counters. */
  bind(counter: Variable, { min, max }: Interval): void {
    const range = { min: min && this.of(min).min, max: max && this.of(max).max };
    this.ranges.set(counter, range);
    const [least, greatest] = [literalOf(range.min), literalOf(range.max)];
    this.analyser.facts.record(counter, { min: least ?? -Infinity, max: greatest ?? Infinity });
    if (least !== undefined && greatest !== undefined) this.constant.set(counter, { min: least, max: greatest });
    else this.constant.delete(counter);
  }

  private readonly isSymbolic = (part: Expr): boolean =>
    part.kind === "variable"
      ? !this.constant.has(part)
      : part.kind === "size" || part.kind === "read" || part.kind === "load";

  private readonly isLoose = (part: Expr): boolean => this.isSymbolic(part) && !this.isFixed(part);

  /** For a sum of multiples of counters with constant ranges, which most subscripts are. */
  private plainSpan(e: Expr): Span | undefined {
    const value = constantOf(e);
    if (value !== undefined) return { min: value, max: value };
    if (e.kind !== "binary") return this.constant.get(e);
    const a = this.plainSpan(e.a);
    const b = a && this.plainSpan(e.b);
    if (!b) return undefined;
    if (e.op === "add") return { min: a.min + b.min, max: a.max + b.max };
    if (e.op === "sub" && e.b.kind === "literal") return { min: a.min - b.max, max: a.max - b.min };
    return e.op === "mul" && a.min >= 0 && b.min >= 0 ? { min: a.min * b.min, max: a.max * b.max } : undefined;
  }

  of(subscript: Expr): Interval {
    if (subscript.kind === "literal") return { min: subscript, max: subscript };
    const range = subscript.kind === "variable" && this.ranges.get(subscript);
    if (range) return range;
    const span = this.plainSpan(subscript);
    if (span && Number.isSafeInteger(Math.abs(span.min) + Math.abs(span.max)))
      return { min: int(span.min), max: int(span.max) };
    const symbolic = somePart(subscript, this.isSymbolic) ? this.analyser.interval(subscript, this.ranges) : EVERYTHING;
    const usable = (end: Expr | undefined) => (end && !somePart(end, this.isLoose) ? end : undefined);
    const [min, max] = [usable(symbolic.min), usable(symbolic.max)];
    if (min && max) return { min, max };
    const bounds = this.analyser.bounds(subscript);
    const finite = (end: number | bigint) => (Number.isSafeInteger(end) ? int(end) : undefined);
    return { min: min ?? finite(bounds.min), max: max ?? finite(bounds.max) };
  }
}

/** The smallest interval that holds both. */
export function hull(a: Interval, b: Interval): Interval {
  const { min, max } = union(a, b);
  const short = (end: Expr | undefined) => {
    const simple = end && end.kind !== "literal" ? new Analyser().simplify(end) : end;
    return simple && nodeCount(simple) <= LARGEST_END ? simple : undefined;
  };
  return { min: short(min), max: short(max) };
}

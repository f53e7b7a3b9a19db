// Symbolic intervals: the least and greatest value of an index as some variables range and the others stay as they are.
import {
  add,
  type Binary,
  binary,
  choice,
  type Expr,
  exprEquals,
  int,
  max,
  min,
  mul,
  somePart,
  sub,
  type Variable,
} from "@residua/ir-core";
import { exprBounds } from "./bounds.js";
import type { Facts } from "./facts.js";
import { isBounded } from "./integer.js";
import { isNonNegative, isPositive } from "./order.js";
import { scaled, sumOf } from "./sum.js";

/** Both ends are included. An open end is `undefined`. */
export interface Interval {
  readonly min: Expr | undefined;
  readonly max: Expr | undefined;
}

type End = Expr | undefined;
type Join = (a: Expr, b: Expr) => Expr;

export const point = (e: Expr): Interval => ({ min: e, max: e });

/** Whether the ends are deeply equal. */
export const isPoint = ({ min, max }: Interval): boolean => !!min && !!max && exprEquals(min, max);

const ifBoth = (a: End, b: End, join: Join): End => a && b && (exprEquals(a, b) ? a : join(a, b));
const ifEither = (a: End, b: End, join: Join): End => ifBoth(a, b, join) ?? a ?? b;

export const union = (a: Interval, b: Interval): Interval => ({
  min: ifBoth(a.min, b.min, min),
  max: ifBoth(a.max, b.max, max),
});

export const intersection = (a: Interval, b: Interval): Interval => ({
  min: ifEither(a.min, b.min, max),
  max: ifEither(a.max, b.max, min),
});

function through(a: Interval, rising: boolean, f: (end: Expr) => Expr): Interval {
  const [low, high] = [a.min && f(a.min), a.max && f(a.max)];
  return rising ? { min: low, max: high } : { min: high, max: low };
}

class IntervalAnalysis {
  constructor(
    private readonly facts: Facts,
    private readonly ranges: ReadonlyMap<Variable, Interval>,
  ) {}

  private varies(e: Expr): boolean {
    return somePart(e, (part) => part.kind === "variable" && this.ranges.has(part));
  }

  of(e: Expr): Interval {
    let total = point(int(0));
    const { constant, terms } = sumOf(e);
    for (const { atom, coefficient } of terms) {
      const part = through(this.ofAtom(atom), coefficient > 0, (end) => mul(end, int(coefficient)));
      total = {
        min: total.min && part.min && add(total.min, part.min),
        max: total.max && part.max && add(total.max, part.max),
      };
    }
    return through(total, true, (end) => add(end, int(constant)));
  }

  private ofAtom(atom: Expr): Interval {
    if (atom.kind === "variable") return this.ranges.get(atom) ?? point(atom);
    if (!this.varies(atom)) return point(atom);
    const found = this.ofVaryingAtom(atom);
    if (found?.min && found.max) return found;
    const fixed = exprBounds(this.facts, atom);
    return {
      min: found?.min ?? (isBounded(fixed.min) ? int(fixed.min) : undefined),
      max: found?.max ?? (isBounded(fixed.max) ? int(fixed.max) : undefined),
    };
  }

  private ofVaryingAtom(atom: Expr): Interval | undefined {
    if (atom.kind === "binary") return this.ofOperation(atom, this.of(atom.a), this.of(atom.b));
    if (atom.kind !== "select") return undefined;
    const [a, b] = [this.of(atom.ifTrue), this.of(atom.ifFalse)];
    if (this.varies(atom.condition)) return union(a, b);
    const choose: Join = (x, y) => choice(atom.condition, x, y, atom.lazy);
    return { min: ifBoth(a.min, b.min, choose), max: ifBoth(a.max, b.max, choose) };
  }

  private ofOperation({ op }: Binary, a: Interval, b: Interval): Interval | undefined {
    if (isPoint(a) && isPoint(b)) return point(binary(op, a.min!, b.min!));
    switch (op) {
      case "min":
        return { min: ifBoth(a.min, b.min, min), max: ifEither(a.max, b.max, min) };
      case "max":
        return { min: ifEither(a.min, b.min, max), max: ifBoth(a.max, b.max, max) };
      case "mul":
        return this.ofProduct(a, b);
      case "div":
      case "floorDiv":
        if (isPoint(b)) return this.overFixed(a, b.min!, (end) => binary(op, end, b.min!));
        if (!this.startsAt(a, isNonNegative) || !this.startsAt(b, isPositive)) return undefined;
        return { min: b.max ? binary(op, a.min!, b.max) : int(0), max: a.max && binary(op, a.max, b.min!) };
      case "mod":
      case "floorMod":
        if (!this.startsAt(b, isPositive) || (op === "mod" && !this.startsAt(a, isNonNegative))) return undefined;
        return {
          min: int(0),
          max: ifEither(b.max && sub(b.max, 1), this.startsAt(a, isNonNegative) ? a.max : undefined, min),
        };
      default:
        return undefined;
    }
  }

  private startsAt(a: Interval, test: typeof isPositive): boolean {
    return !!a.min && test(this.facts, sumOf(a.min));
  }

  /** The image of `a` under `f`, which rises or falls with the sign of `factor`. */
  private overFixed(a: Interval, factor: Expr, f: (end: Expr) => Expr): Interval {
    if (isNonNegative(this.facts, sumOf(factor))) return through(a, true, f);
    if (isNonNegative(this.facts, scaled(sumOf(factor), -1))) return through(a, false, f);
    return union(through(a, true, f), through(a, false, f));
  }

  private ofProduct(a: Interval, b: Interval): Interval | undefined {
    if (isPoint(a)) return this.overFixed(b, a.min!, (end) => mul(end, a.min!));
    if (isPoint(b)) return this.ofProduct(b, a);
    if (this.startsAt(a, isNonNegative) && this.startsAt(b, isNonNegative))
      return { min: mul(a.min!, b.min!), max: a.max && b.max && mul(a.max, b.max) };
    if (!a.min || !a.max) return undefined;
    const [low, high] = [a.min, a.max].map((factor) => this.overFixed(b, factor, (end) => mul(end, factor)));
    return union(low!, high!);
  }
}

export const intervalOf = (facts: Facts, e: Expr, ranges: ReadonlyMap<Variable, Interval>): Interval =>
  new IntervalAnalysis(facts, ranges).of(e);

import {
  type Expr,
  type ExprLike,
  ExprMap,
  exprEquals,
  lift,
  nodeCount,
  somePart,
  type Variable,
} from "@residua/ir-core";
import { assumeCondition, assumeRange } from "./assume.js";
import { exprBounds } from "./bounds.js";
import { compact } from "./compact.js";
import { sumCongruence } from "./congruence.js";
import { type Bounds, type Congruence, Facts } from "./facts.js";
import { type Interval, intervalOf, isPoint, point } from "./interval.js";
import { minimise } from "./minimise/minimise.js";
import { Normaliser } from "./normal/normaliser.js";
import { all } from "./prove/encoding.js";
import { extremes } from "./prove/extremes.js";
import { isProvable, Prover } from "./prove/prover.js";
import { sumOf } from "./sum.js";

const isAnalysed = (e: Expr): boolean => e.lanes === 1 && (e.type === "index" || e.type === "bool");

/**
 * Answers questions about indices and conditions under the facts in scope. Everything else (floats, sized integers,
 * loads, vectors) is opaque: two equal loads are taken to have one value, so state no fact that a store can undo.
 */
export class Analyser {
  private readonly normaliser: Normaliser;

  constructor(readonly facts: Facts = new Facts()) {
    this.normaliser = new Normaliser(facts, (e) => this.simplify(e));
  }

  /** States that `start <= variable < end`. */
  bindRange(variable: Variable, start: ExprLike, end: ExprLike): void {
    assumeRange(this.facts, variable, this.normaliser.sum(lift(start)), this.normaliser.sum(lift(end)));
  }

  assume(condition: Expr): void {
    if (condition.lanes === 1) assumeCondition(this.facts, this.normaliser.condition(condition));
  }

  /** Facts stated inside `work` end with it. Where a callback does not fit, use `facts.mark` and `facts.restore`. */
  scoped<A>(work: () => A): A {
    return this.facts.scoped(work);
  }

  /** Simplifies every index and condition in `e`. The result has no more nodes, and is `e` itself if nothing changed. */
  simplify(e: Expr): Expr {
    if (e.kind === "literal") return e;
    if (!isAnalysed(e)) return this.normaliser.inside(e);
    const normal = this.normaliser.normal(e);
    if (exprEquals(normal, e)) return e;
    const limit = nodeCount(e);
    if (nodeCount(normal) <= limit) return normal;
    const compacted = compact(normal);
    if (exprEquals(compacted, e)) return e;
    return nodeCount(compacted) <= limit ? compacted : this.normaliser.inside(e);
  }

  /** Searches for the shortest way to write `e`, with the rules and the prover. It takes milliseconds. */
  minimise(e: Expr): Expr {
    return minimise(this, e);
  }

  /** Like `simplify`, but multiplied out even where that is longer, so that equal values nearly always look alike. */
  normalise(e: Expr): Expr {
    return isAnalysed(e) ? this.normaliser.normal(e) : this.normaliser.inside(e);
  }

  /** Whether `condition` is shown to hold; `false` means "not shown". */
  prove(condition: Expr): boolean {
    const normal = this.normalise(condition);
    if (normal.kind === "literal") return normal.value === 1;
    return condition.lanes === 1 && isProvable(this.facts, normal);
  }

  /** Constant bounds of an index or a sized integer. */
  bounds(e: Expr): Bounds {
    return exprBounds(this.facts, this.normalise(e));
  }

  /** The bounds of an index, as tight as the prover can make them. It costs a few dozen proofs. */
  tightBounds(e: Expr): Bounds {
    const normal = this.normalise(e);
    return extremes(new Prover(this.facts, [normal]), sumOf(normal), all(), exprBounds(this.facts, normal));
  }

  congruence(e: Expr): Congruence {
    return sumCongruence(this.facts, this.normaliser.sum(e));
  }

  /** The values of the index `e` as the variables in `ranges` vary. The ends mention only the other variables. */
  interval(e: Expr, ranges: ReadonlyMap<Variable, Interval>): Interval {
    return this.simplifyInterval(intervalOf(this.facts, this.normalise(e), ranges));
  }

  /** A single point is simplified once, so that it stays one. */
  simplifyInterval(interval: Interval): Interval {
    const { min, max } = interval;
    if (isPoint(interval)) return point(this.simplify(min!));
    return { min: min && this.simplify(min), max: max && this.simplify(max) };
  }
}

const MOST_REMEMBERED = 4096;
/** Answers about extents, which every layer of a model asks again. They rest on no fact, and hold on to no tensor. */
let remembered: { readonly answers: ExprMap<Expr>; count: number } | undefined;

const isBeyondSizes = (e: Expr) => e.kind === "variable" || e.kind === "read" || e.kind === "segment";

/** Simplifies with no facts but that sizes are not negative. */
export function simplify(e: Expr): Expr {
  if (e.kind === "literal" || e.kind === "size") return e;
  const known = remembered?.answers.get(e);
  if (known) return exprEquals(known, e) ? e : known;
  const simple = new Analyser().simplify(e);
  if (somePart(e, isBeyondSizes)) return simple;
  if (!remembered || remembered.count++ > MOST_REMEMBERED) remembered = { answers: new ExprMap(), count: 0 };
  remembered.answers.set(e, simple);
  return simple;
}

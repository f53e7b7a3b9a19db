// Shortens an expression by guessing and proving. A guess puts something smaller in the stead of one part. Each wrong
// guess leaves the point at which the prover refuted it, and those points soon turn most others away at no cost.
import {
  type BinaryOp,
  binary,
  type Expr,
  ExprMap,
  FALSE,
  forEachPart,
  int,
  nodeCount,
  TRUE,
  unary,
} from "@residua/ir-core";
import { exprBounds } from "../bounds.js";
import type { Facts } from "../facts.js";
import { divides, type Integer, isBounded, minus, plus, quotient } from "../integer.js";
import { opposite } from "../normal/comparison.js";
import { extremes } from "../prove/extremes.js";
import { Prover } from "../prove/prover.js";
import { atomSum, sumOf } from "../sum.js";
import { type Place, placesIn } from "./places.js";
import { Point } from "./point.js";

const MOST_PROOFS = 150;
/** A proof that runs out of work counts as this many. */
const COST_OF_GIVING_UP = 12;
const WORK_PER_PROOF = 100_000;
/** Pairs are formed of this many of the smallest parts. */
const MOST_PAIRED = 12;
const ARITHMETIC: readonly BinaryOp[] = ["add", "sub", "mul", "min", "max"];
const DIVISIONS: readonly BinaryOp[] = ["floorDiv", "floorMod", "div", "mod"];
const COMPARISONS: readonly BinaryOp[] = ["lt", "le", "eq", "ne"];
const CONNECTIVES: readonly BinaryOp[] = ["and", "or", "eq", "ne"];

/** Smallest first. */
function distinctParts(e: Expr): Expr[] {
  const seen = new ExprMap<true>();
  const parts: Expr[] = [];
  forEachPart(e, (part) => {
    if (!seen.get(part)) parts.push(part);
    seen.set(part, true);
  });
  return parts.sort((a, b) => nodeCount(a) - nodeCount(b));
}

/** The parts of `e` that have its type, and what one operation makes of them. */
function* combinations(e: Expr): Generator<Expr> {
  const parts = distinctParts(e).slice(0, -1);
  yield* parts.filter((part) => part.type === e.type);
  const paired = parts.slice(0, MOST_PAIRED);
  for (const a of paired) {
    if (a.type === e.type) yield unary(a.type === "bool" ? "not" : "neg", a);
    for (const b of paired) {
      if (a === b || a.type !== b.type || (a.kind === "literal" && b.kind === "literal")) continue;
      const numeric = b.kind === "literal" && b.value !== 0 ? [...ARITHMETIC, ...DIVISIONS] : ARITHMETIC;
      const ops =
        e.type === "bool" ? (a.type === "bool" ? CONNECTIVES : COMPARISONS) : a.type === "bool" ? [] : numeric;
      for (const op of ops) yield binary(op, a, b);
    }
  }
}

export class Guesser {
  private readonly points: Point[] = [];
  private readonly leaves: readonly Expr[];
  private proofs = 0;

  constructor(
    private readonly facts: Facts,
    private readonly original: Expr,
  ) {
    this.leaves = distinctParts(original).filter((part) => part.kind === "variable" || part.kind === "size");
  }

  /** `e` with one part replaced by a part of that part, or by a constant. */
  pruned(e: Expr): Expr | undefined {
    return this.firstProved(e, ({ part }) => [
      ...this.constantsFor(part),
      ...distinctParts(part).filter((inner) => inner.type === part.type && inner !== part),
    ]);
  }

  /** `e` with one part built anew from its pieces. This costs more. */
  rebuilt(e: Expr): Expr | undefined {
    return this.firstProved(e, ({ part }) => this.inventions(part));
  }

  private *inventions(part: Expr): Generator<Expr> {
    const pieces = [...combinations(part)];
    yield* pieces;
    if (part.type === "bool") yield* this.ranges(part);
    else for (const piece of pieces) yield* this.fitted(part, piece);
  }

  private constantsFor(part: Expr): Expr[] {
    if (part.type === "bool") return [TRUE, FALSE];
    return [...new Set([0, ...this.points.map((point) => point.evaluate(part))])].map(int);
  }

  /** Operations on `piece` and a constant that is chosen to give the values of `part`. */
  private *fitted(part: Expr, piece: Expr): Generator<Expr> {
    if (piece.kind === "literal" || nodeCount(piece) + 2 >= nodeCount(part)) return;
    const pairs = this.points.map((point) => [point.evaluate(piece), point.evaluate(part)] as const);
    const [x, y] = pairs.find(([value]) => value !== 0) ?? pairs[0] ?? [0, 0];
    yield binary("add", piece, int(minus(y, x)));
    yield binary("sub", int(plus(y, x)), piece);
    if (x !== 0 && divides(x, y)) yield binary("mul", piece, int(quotient(y, x)));
    const clamped = pairs.find(([value, wanted]) => value !== wanted);
    if (clamped) yield binary(clamped[0] < clamped[1] ? "max" : "min", piece, int(clamped[1]));
  }

  /** That an index in `condition` lies within the range that it has where the condition holds, or where it fails. */
  private *ranges(condition: Expr): Generator<Expr> {
    const limit = nodeCount(condition);
    const indices = distinctParts(condition).filter(
      (part) => part.type === "index" && part.kind !== "literal" && nodeCount(part) + 2 < limit,
    );
    for (const index of indices.slice(0, MOST_PAIRED / 2))
      for (const holds of [true, false]) {
        if (this.proofs++ > MOST_PROOFS) return;
        const prover = new Prover(this.facts, [condition, index]);
        const where = prover.encoding.formula(condition, holds);
        const { min, max } = extremes(prover, sumOf(index), where, exprBounds(this.facts, index));
        const ends: Expr[] = [];
        if (isBounded(min)) ends.push(binary("le", int(min), index));
        if (isBounded(max)) ends.push(binary("le", index, int(max)));
        if (ends.length === 2)
          ends.push(min === max ? binary("eq", index, int(min)) : binary("and", ends[0]!, ends[1]!));
        yield* holds ? ends : ends.map(opposite);
      }
  }

  private firstProved(e: Expr, guessesFor: (place: Place) => Iterable<Expr>): Expr | undefined {
    for (const place of placesIn(e)) {
      const limit = nodeCount(place.part);
      if (limit === 1 || this.proofs > MOST_PROOFS) continue;
      for (const guess of guessesFor(place)) {
        if (nodeCount(guess) >= limit) continue;
        const whole = place.refill(guess);
        if (this.agree(this.original, whole) && (this.same(place.part, guess) || this.same(e, whole))) return whole;
      }
    }
    return undefined;
  }

  private agree(a: Expr, b: Expr): boolean {
    return this.points.every((point) => point.evaluate(a) === point.evaluate(b));
  }

  private same(a: Expr, b: Expr): boolean {
    if (!this.agree(a, b) || this.proofs++ > MOST_PROOFS) return false;
    const claim = binary("eq", a, b);
    const prover = new Prover(this.facts, [claim, ...this.leaves]);
    const outcome = prover.satisfy(prover.encoding.formula(claim, false), WORK_PER_PROOF);
    if (outcome === "unknown") this.proofs += COST_OF_GIVING_UP;
    if (typeof outcome === "string") return outcome === "impossible";
    this.points.unshift(new Point(this.leaves.map((leaf): [Expr, Integer] => [leaf, outcome(atomSum(leaf))])));
    return false;
  }
}

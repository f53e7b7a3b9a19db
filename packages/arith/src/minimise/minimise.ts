// A best-first search for the shortest way to write an index or a condition. Each step takes the smallest form not yet
// looked at, and adds what the rules make of it, both as they leave it and in normal form, and what guessing makes of
// it. A fixed number of steps ends the search, so a rule may lengthen an expression or undo another.
import { type Expr, ExprMap, forEachPart, ne, nodeCount, somePart } from "@residua/ir-core";
import type { Analyser } from "../analyser.js";
import { compact } from "../compact.js";
import { isDivision } from "../normal/recombine.js";
import { Guesser } from "./guesses.js";
import { isEvaluable } from "./point.js";
import { rewrites } from "./rewrites.js";

const LARGEST_SEARCHED = 150;
/** The search ends after this many steps without a gain, or once it has written this many nodes. */
const PATIENCE = 24;
const MOST_NODES = 60_000;

interface Form {
  readonly e: Expr;
  readonly size: number;
}

class Search {
  best: Form;
  private readonly open: Form[] = [];
  private readonly seen = new ExprMap<true>();
  private readonly divisors = new ExprMap<true>();
  private readonly guesser: Guesser;
  private nodes = 0;

  constructor(
    private readonly analyser: Analyser,
    original: Expr,
  ) {
    this.best = { e: original, size: nodeCount(original) };
    this.guesser = new Guesser(analyser.facts, original);
    forEachPart(original, (part) => isDivision(part) && this.divisors.set(part.b, true));
    this.offer(original);
    // The normal form may have dropped what a guess needs, so the original gets the first step.
    this.open.push({ e: original, size: nodeCount(original) });
  }

  run(): void {
    for (let idle = 0; this.best.size > 1 && this.nodes < MOST_NODES; ) {
      const { size, e } = this.best;
      const next = idle < PATIENCE ? this.open.pop() : undefined;
      const shorter = next ? this.guesser.pruned(next.e) : this.guesser.rebuilt(e);
      if (shorter) this.offer(shorter);
      else if (next) for (const other of rewrites(this.analyser, next.e)) this.offer(other);
      idle = this.best.size < size ? 0 : idle + 1;
      if (!next && idle > 0) return;
    }
  }

  private offer(e: Expr): void {
    if (this.nodes >= MOST_NODES) return;
    const written = compact(e);
    if (nodeCount(e) < nodeCount(written)) this.add(e);
    if (this.add(written)) this.add(compact(this.analyser.normalise(written)));
  }

  private add(e: Expr): boolean {
    const size = nodeCount(e);
    this.nodes += size;
    if (this.seen.get(e)) return false;
    this.seen.set(e, true);
    this.open.splice(this.open.findLastIndex((form) => form.size > size) + 1, 0, { e, size });
    if (size < this.best.size && !this.risksZeroDivisor(e)) this.best = { e, size };
    return true;
  }

  /** Other languages trap where this one gives zero, even in an arm that is not chosen. */
  private risksZeroDivisor(e: Expr): boolean {
    return somePart(e, (part) => isDivision(part) && !this.divisors.get(part.b) && !this.analyser.prove(ne(part.b, 0)));
  }
}

export function minimise(analyser: Analyser, e: Expr): Expr {
  if (nodeCount(e) > LARGEST_SEARCHED || somePart(e, (part) => !isEvaluable(part))) return analyser.simplify(e);
  const search = new Search(analyser, e);
  search.run();
  return search.best.e;
}

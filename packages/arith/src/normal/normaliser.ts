// The normal form, found in one pass from the leaves up. An index becomes a sum of atoms whose operands are in normal
// form themselves. A condition becomes comparisons of such sums, joined by `and` and `or`. Each arm of a select and
// each later part of a conjunction is normalised under what is known on reaching it.
import {
  type Binary,
  binary,
  type Cast,
  cast,
  chainOf,
  choice,
  type Expr,
  exprEquals,
  exprsEqual,
  FALSE,
  isInteger,
  mapChildren,
  type Reduce,
  reduce,
  type Select,
  somePart,
  TRUE,
} from "@residua/ir-core";
import { assumeCondition, assumeRange } from "../assume.js";
import { atomBounds, exprBounds, isWithin, rangeOfType } from "../bounds.js";
import type { Facts } from "../facts.js";
import { times } from "../integer.js";
import { isAtMost, isNonNegative } from "../order.js";
import {
  atomSum,
  compareAtoms,
  constantSum,
  isOperation,
  type Sum,
  scaled,
  shifted,
  soleAtom,
  sumOf,
  toExpr,
  without,
} from "../sum.js";
import { atLeastZero, comparedSum, equalsZero, isIndexComparison, opposite } from "./comparison.js";
import { floorQuotient, floorRemainder, truncated } from "./division.js";
import { recombined } from "./recombine.js";

/** Operands of one `min`, `max`, `and` or `or` are compared with one another only up to this many. */
const MOST_COMPARED = 8;

const readsMemory = (e: Expr): boolean => somePart(e, (part) => part.kind === "load" || part.kind === "read");

export class Normaliser {
  /** `write` says what becomes of an index or a condition that is an operand of something opaque. */
  constructor(
    private readonly facts: Facts,
    private readonly write: (e: Expr) => Expr,
  ) {}

  readonly sum = (e: Expr): Sum => recombined(this.facts, sumOf(e, this.expand));

  /** For an index or a condition. */
  normal(e: Expr): Expr {
    return e.type === "index" ? toExpr(this.sum(e)) : this.condition(e);
  }

  /** Writes the indices and conditions inside an expression that is opaque itself. */
  inside(e: Expr): Expr {
    if (e.kind === "select") return this.select(e, this.write, this.write(e.condition));
    return e.kind === "reduce" ? this.reduction(e) : mapChildren(e, this.write);
  }

  private readonly expand = (e: Expr): Sum | undefined => {
    if (e.kind === "variable" || e.kind === "size") {
      const { min, max } = this.facts.about(e);
      return min === max ? constantSum(min) : undefined;
    }
    let sum = this.facts.memo.sums.get(e);
    if (sum) return sum;
    sum = this.pinned(this.compound(e));
    this.facts.memo.sums.set(e, sum);
    return sum;
  };

  /** Replaces each atom that can have only one value. */
  private pinned(sum: Sum): Sum {
    let result = sum;
    for (const term of sum.terms) {
      const { min, max } = atomBounds(this.facts, term.atom);
      if (min === max) result = shifted(without(result, term), times(min, term.coefficient));
    }
    return result;
  }

  private compound(e: Expr): Sum {
    if (e.kind === "cast") return this.widened(e);
    if (e.kind === "select") return sumOf(this.select(e, (arm) => this.normal(arm), this.condition(e.condition)));
    if (e.kind === "unary" && e.op === "abs") {
      const operand = this.sum(e.a);
      if (isNonNegative(this.facts, operand)) return operand;
      if (isNonNegative(this.facts, scaled(operand, -1))) return scaled(operand, -1);
    }
    if (e.kind === "binary")
      switch (e.op) {
        case "floorDiv":
          return recombined(this.facts, floorQuotient(this.facts, this.sum(e.a), this.sum(e.b)));
        case "floorMod":
          return recombined(this.facts, floorRemainder(this.facts, this.sum(e.a), this.sum(e.b)));
        case "div":
        case "mod":
          return truncated(this.facts, e.op, this.sum(e.a), this.sum(e.b));
        case "min":
        case "max":
          return this.extreme(e, e.op);
      }
    return atomSum(this.inside(e));
  }

  /** An index that was stored in a type wide enough for it comes back unchanged. */
  private widened(e: Cast): Sum {
    const a = this.write(e.a);
    if (a.kind === "cast" && a.a.type === "index" && isInteger(a.type)) {
      if (a.type === "int64" || isWithin(exprBounds(this.facts, a.a), rangeOfType(a.type))) return this.sum(a.a);
    }
    return a.kind === "literal" && a.type === "bool" ? constantSum(a.value) : atomSum(cast("index", a));
  }

  private extreme(e: Expr, op: "min" | "max"): Sum {
    const beats = (a: Sum, b: Sum) => (op === "min" ? isAtMost(this.facts, a, b) : isAtMost(this.facts, b, a));
    const operands = chainOf(e, op).flatMap((operand) => {
      const sum = this.sum(operand);
      const sole = soleAtom(sum);
      return sole && isOperation(sole, op) ? chainOf(sole, op).map((inner) => sumOf(inner)) : [sum];
    });
    const kept: Sum[] = [];
    for (const operand of operands) {
      const rivals = kept.splice(-MOST_COMPARED);
      if (rivals.some((rival) => beats(rival, operand))) kept.push(...rivals);
      else kept.push(...rivals.filter((rival) => !beats(operand, rival)), operand);
    }
    if (kept.length === 1) return kept[0]!;
    const literalsLast = (a: Expr, b: Expr) =>
      Number(a.kind === "literal") - Number(b.kind === "literal") || compareAtoms(a, b);
    const sorted = kept.map(toExpr).sort(literalsLast);
    return atomSum(sorted.reduce((a, b) => binary(op, a, b)));
  }

  private under(condition: Expr, work: () => Expr): Expr {
    return this.facts.scoped(() => {
      assumeCondition(this.facts, condition);
      return work();
    });
  }

  private select(e: Select, rewrite: (arm: Expr) => Expr, condition: Expr): Expr {
    if (condition.kind === "literal") return rewrite(condition.value ? e.ifTrue : e.ifFalse);
    const arm = (value: Expr, holds: boolean) => {
      // An eager arm may run when it is not chosen, so its subscripts cannot lean on the condition.
      if (value.kind === "literal" || condition.lanes > 1 || (!e.lazy && readsMemory(value))) return rewrite(value);
      const known = this.condition(holds ? condition : opposite(condition));
      return this.under(known, () => rewrite(value));
    };
    if (exprEquals(e.ifTrue, e.ifFalse)) return rewrite(e.ifTrue);
    const ifTrue = arm(e.ifTrue, true);
    const ifFalse = arm(e.ifFalse, false);
    if (exprEquals(ifTrue, ifFalse)) return ifTrue;
    if (ifTrue.type === "bool" && ifTrue.kind === "literal" && ifFalse.kind === "literal")
      return ifTrue.value ? condition : opposite(condition);
    const unchanged = condition === e.condition && ifTrue === e.ifTrue && ifFalse === e.ifFalse;
    return unchanged ? e : choice(condition, ifTrue, ifFalse, e.lazy);
  }

  private reduction(e: Reduce): Expr {
    return this.facts.scoped(() => {
      const axes = e.axes.map(({ variable, extent }) => {
        const axis = { variable, extent: this.write(extent) };
        assumeRange(this.facts, variable, constantSum(0), this.sum(extent));
        return axis;
      });
      const body = this.write(e.body);
      const unchanged = body === e.body && axes.every((axis, i) => axis.extent === e.axes[i]!.extent);
      return unchanged ? e : reduce(e.reducer, axes, body);
    });
  }

  condition(e: Expr): Expr {
    if (e.kind === "literal") return e;
    if (isIndexComparison(e)) {
      const sum = comparedSum(e, this.sum);
      if (e.op === "lt" || e.op === "le") return atLeastZero(this.facts, sum);
      return e.op === "eq" ? equalsZero(this.facts, sum) : opposite(equalsZero(this.facts, sum));
    }
    if (e.kind === "unary" && e.op === "not") {
      const flipped = opposite(e.a);
      return flipped.kind === "unary" ? opposite(this.condition(e.a)) : this.condition(flipped);
    }
    if (e.kind === "binary" && (e.op === "eq" || e.op === "ne") && e.a.type === "bool") {
      const same = this.equivalence(this.condition(e.a), this.condition(e.b));
      return e.op === "eq" ? same : opposite(same);
    }
    const isChain = e.kind === "binary" && (e.op === "and" || e.op === "or");
    const rewritten = isChain ? this.connective(e) : this.inside(e);
    const { min, max } = this.facts.about(rewritten);
    return min === 1 ? TRUE : max === 0 ? FALSE : rewritten;
  }

  private equivalence(a: Expr, b: Expr): Expr {
    if (a.kind === "literal") return a.value ? b : opposite(b);
    if (b.kind === "literal") return b.value ? a : opposite(a);
    return exprEquals(a, b) ? TRUE : binary("eq", a, b);
  }

  private connective(e: Binary): Expr {
    const neutral = e.op === "and" ? TRUE : FALSE;
    // Both operands are always evaluated, so the subscripts in one cannot lean on the other.
    const parts = chainOf(e, e.op).map((part) => (readsMemory(part) ? this.condition(part) : part));
    const sweep = (from: readonly Expr[]) =>
      this.facts.scoped(() => {
        const kept: Expr[] = [];
        for (const [at, part] of from.entries()) {
          const next = readsMemory(part) ? this.recall(part) : this.condition(part);
          if (next.kind === "literal" && next.value !== neutral.value) return [next];
          if (next.kind === "literal") continue;
          kept.push(next);
          if (at < from.length - 1) assumeCondition(this.facts, e.op === "and" ? next : opposite(next));
        }
        return kept;
      });
    let kept = sweep(parts);
    if (kept.length > 1 && kept.length <= MOST_COMPARED) kept = sweep(kept.reverse()).reverse();
    if (exprsEqual(kept, [e.a, e.b])) return e;
    return kept.length === 0 ? neutral : kept.reduce((a, b) => binary(e.op, a, b));
  }

  /** The truth of a condition in normal form, where it is known without rewriting any part of it. */
  private recall(condition: Expr): Expr {
    if (isIndexComparison(condition) && (condition.op === "lt" || condition.op === "le"))
      return atLeastZero(this.facts, comparedSum(condition));
    const { min, max } = this.facts.about(condition);
    return min === 1 ? TRUE : max === 0 ? FALSE : condition;
  }
}

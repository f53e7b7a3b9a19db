// Restates a condition as linear constraints joined by "all" and "any". Each atom becomes an unknown, and brings the
// constraints that define it and the facts that are filed under it.
import { type Binary, binary, type Expr, ExprMap, exprEquals } from "@residua/ir-core";
import { atomBounds } from "../bounds.js";
import { type Facts, newest } from "../facts.js";
import { isBounded, negated } from "../integer.js";
import { comparedSum, isIndexComparison } from "../normal/comparison.js";
import { isDivision } from "../normal/recombine.js";
import {
  atomSum,
  combined,
  complement,
  difference,
  factorsOf,
  isOperation,
  monomial,
  product,
  type Sum,
  scaled,
  shifted,
  sumOf,
} from "../sum.js";

export interface Constraint {
  readonly kind: "atLeastZero" | "zero";
  readonly sum: Sum;
}
export interface Junction {
  readonly kind: "all" | "any";
  readonly parts: readonly Formula[];
}
export type Formula = Constraint | Junction;

export const atLeastZero = (sum: Sum): Constraint => ({ kind: "atLeastZero", sum });
export const zero = (sum: Sum): Constraint => ({ kind: "zero", sum });
export const positive = (sum: Sum): Constraint => atLeastZero(shifted(sum, -1));
export const negative = (sum: Sum): Constraint => atLeastZero(complement(sum));
export const all = (...parts: Formula[]): Junction => ({ kind: "all", parts });
export const any = (...parts: Formula[]): Junction => ({ kind: "any", parts });

/** Facts are drawn in, nearest first, while there are fewer unknowns than this: the size of the scope does not count. */
const MOST_UNKNOWNS = 32;
const FACTS_PER_ATOM = 8;
const HIGHEST_DEGREE = 4;

const below = (sum: Sum, limit: Sum): Formula => all(atLeastZero(sum), positive(difference(limit, sum)));

function division({ op, a, b }: Binary, self: Sum): Formula {
  const [dividend, divisor] = [sumOf(a), sumOf(b)];
  const isRemainder = op === "mod" || op === "floorMod";
  const whole = isRemainder ? atomSum(binary(op === "mod" ? "div" : "floorDiv", a, b)) : self;
  const rest = difference(dividend, product(whole, divisor));
  const given = (sign: 1 | -1): Formula => {
    if (isRemainder) return zero(difference(self, rest));
    const size = scaled(divisor, sign);
    if (op === "floorDiv") return below(scaled(rest, sign), size);
    return any(all(atLeastZero(dividend), below(rest, size)), all(negative(dividend), below(scaled(rest, -1), size)));
  };
  if (divisor.terms.length === 0) return divisor.constant === 0 ? zero(self) : given(divisor.constant > 0 ? 1 : -1);
  return any(all(positive(divisor), given(1)), all(negative(divisor), given(-1)), all(zero(divisor), zero(self)));
}

/** That `low` is at most `high`, unless their operands say otherwise. */
function monotonic(low: Binary, high: Binary): Formula {
  const gap = (from: Expr, to: Expr) => difference(sumOf(to), sumOf(from));
  const exceptions = exprEquals(low.b, high.b) ? [gap(low.a, high.a)] : [sumOf(low.a), gap(high.b, low.b)];
  return any(atLeastZero(gap(low, high)), negative(shifted(sumOf(high.b), -1)), ...exceptions.map(negative));
}

function sidesOf(e: Expr): Expr[] {
  if (e.kind === "select") return [e.ifTrue, e.ifFalse];
  return isOperation(e, "min") || isOperation(e, "max") ? [e.a, e.b] : [];
}

export class Encoding {
  /** The unknown in column `i + 1`. */
  readonly atoms: Expr[] = [];
  /** What holds whatever is asked. */
  readonly givens: Formula[] = [];
  private readonly columns = new ExprMap<number>();
  private readonly drawnIn = new Set<Expr | Sum>();

  constructor(
    private readonly facts: Facts,
    subjects: readonly Expr[],
  ) {
    for (const e of subjects) this.declare(e.type === "bool" ? this.formula(e, true) : zero(sumOf(e)));
    for (let i = 0; i < this.atoms.length; i++) this.describe(this.atoms[i]!);
  }

  columnOf(atom: Expr): number | undefined {
    return this.columns.get(atom);
  }

  /** That `condition` has the truth value `holds`. */
  formula(condition: Expr, holds: boolean): Formula {
    if (condition.kind === "literal") return (condition.value === 1) === holds ? all() : any();
    if (condition.kind === "unary" && condition.op === "not") return this.formula(condition.a, !holds);
    if (isOperation(condition, "and") || isOperation(condition, "or")) {
      const join = (condition.op === "and") === holds ? all : any;
      return join(this.formula(condition.a, holds), this.formula(condition.b, holds));
    }
    if (!isIndexComparison(condition)) return holds ? positive(atomSum(condition)) : zero(atomSum(condition));
    const sum = comparedSum(condition);
    if (condition.op === "lt" || condition.op === "le") return holds ? atLeastZero(sum) : negative(sum);
    return (condition.op === "eq") === holds ? zero(sum) : any(positive(sum), negative(sum));
  }

  private declare(formula: Formula): void {
    if ("parts" in formula) for (const part of formula.parts) this.declare(part);
    else
      for (const { atom } of formula.sum.terms)
        if (this.columns.get(atom) === undefined) this.columns.set(atom, this.atoms.push(atom));
  }

  private give(formula: Formula): void {
    this.declare(formula);
    this.givens.push(formula);
  }

  private describe(atom: Expr): void {
    const self = atomSum(atom);
    const definition = this.definition(atom, self);
    if (definition) this.give(definition);
    const known = this.facts.about(atom);
    const { min, max } = definition && atom.type !== "bool" ? known : atomBounds(this.facts, atom);
    if (isBounded(min)) this.give(atLeastZero(shifted(self, negated(min))));
    if (isBounded(max)) this.give(atLeastZero(shifted(scaled(self, -1), max)));
    for (const fact of [...newest(known.inequalities, FACTS_PER_ATOM), ...newest(known.conditions, FACTS_PER_ATOM)]) {
      if (this.atoms.length >= MOST_UNKNOWNS || this.drawnIn.has(fact)) continue;
      this.drawnIn.add(fact);
      this.give("terms" in fact ? atLeastZero(fact) : this.formula(fact, true));
    }
    if (isOperation(atom, "floorDiv") && atom.b.kind !== "literal") this.relateQuotient(atom);
    const factors = factorsOf(atom);
    if (factors.length < 2) return;
    this.multiplyChoice(self, factors);
    factors.forEach((factor, at) => {
      this.declare(zero(sumOf(factor)));
      if (factors.length <= HIGHEST_DEGREE) this.declare(zero(monomial(factors.toSpliced(at, 1))));
    });
  }

  /** A quotient grows with its dividend and shrinks with its divisor, which its definition shows only through products. */
  private relateQuotient(quotient: Binary): void {
    for (const other of this.atoms.slice(0, Math.min(this.columnOf(quotient)! - 1, MOST_UNKNOWNS)))
      if (isOperation(other, "floorDiv") && (exprEquals(other.a, quotient.a) || exprEquals(other.b, quotient.b)))
        this.give(all(monotonic(other, quotient), monotonic(quotient, other)));
  }

  /** A product with a `min`, a `max` or a `select` is the product with whichever side that takes. */
  private multiplyChoice(self: Sum, factors: readonly Expr[]): void {
    if (this.atoms.length >= MOST_UNKNOWNS) return;
    const at = factors.findIndex((factor) => sidesOf(factor).length > 0);
    if (at < 0) return;
    const [choice, others] = [factors[at]!, monomial(factors.toSpliced(at, 1))];
    const takes = (side: Sum) =>
      all(zero(difference(atomSum(choice), side)), zero(difference(self, product(side, others))));
    this.give(any(...sidesOf(choice).map((side) => takes(sumOf(side)))));
  }

  /** That `self` is the value of `e`. A condition's value is 0 or 1. */
  private equals(self: Sum, e: Expr): Formula {
    if (e.type === "index") return zero(difference(self, sumOf(e)));
    return any(all(positive(self), this.formula(e, true)), all(zero(self), this.formula(e, false)));
  }

  private either(condition: Expr, ifTrue: Formula, ifFalse: Formula): Formula {
    return any(all(this.formula(condition, true), ifTrue), all(this.formula(condition, false), ifFalse));
  }

  private definition(atom: Expr, self: Sum): Formula | undefined {
    if (atom.kind === "select")
      return this.either(atom.condition, this.equals(self, atom.ifTrue), this.equals(self, atom.ifFalse));
    if (atom.kind === "cast" && atom.type === "index" && atom.a.type === "bool")
      return all(atLeastZero(self), atLeastZero(shifted(scaled(self, -1), 1)), this.equals(self, atom.a));
    if (atom.kind !== "binary") return undefined;
    if ((atom.op === "eq" || atom.op === "ne") && atom.a.type === "bool") {
      const [same, flipped] = [this.equals(self, atom.b), this.equals(shifted(scaled(self, -1), 1), atom.b)];
      return atom.op === "eq" ? this.either(atom.a, same, flipped) : this.either(atom.a, flipped, same);
    }
    if (atom.type !== "index") return undefined;
    if (isDivision(atom)) return division(atom, self);
    if (atom.op !== "min" && atom.op !== "max") return undefined;
    const sign = atom.op === "min" ? 1 : -1;
    const gaps = [atom.a, atom.b].map((operand) => combined(scaled(sumOf(operand), sign), self, -sign));
    return all(...gaps.map(atLeastZero), any(...gaps.map(zero)));
  }
}

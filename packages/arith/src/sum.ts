import { type Binary, type BinaryOp, binary, type Expr, exprEquals, int } from "@residua/ir-core";
import { divides, gcd, type Integer, magnitude, minus, negated, plus, quotient, times } from "./integer.js";

export interface Term<Coefficient = Integer> {
  /** Anything but a literal, a sum or a constant multiple. A product of atoms is one atom, with its factors sorted. */
  readonly atom: Expr;
  readonly coefficient: Coefficient;
}

/** A constant plus multiples of distinct atoms, in no particular order. No coefficient is zero. */
export interface Sum<Coefficient = Integer> {
  readonly constant: Coefficient;
  readonly terms: readonly Term<Coefficient>[];
}

/** Products are multiplied out up to this many terms, and stay whole past it. */
const MOST_EXPANDED_TERMS = 32;
const NO_TERMS: readonly Term[] = [];

export const constantSum = (constant: Integer): Sum => ({ constant, terms: NO_TERMS });
export const atomSum = (atom: Expr, coefficient: Integer = 1): Sum => ({ constant: 0, terms: [{ atom, coefficient }] });
export const shifted = (sum: Sum, by: Integer): Sum => ({ constant: plus(sum.constant, by), terms: sum.terms });
export const isZero = (sum: Sum): boolean => sum.constant === 0 && sum.terms.length === 0;
export const isOperation = <Op extends BinaryOp>(e: Expr, op: Op): e is Binary & { readonly op: Op } =>
  e.kind === "binary" && e.op === op;

export class SumBuilder implements Sum {
  constant: Integer = 0;
  readonly terms: Term[] = [];

  addTerm(atom: Expr, coefficient: Integer): void {
    const terms = this.terms;
    for (let i = 0; i < terms.length; i++) {
      const known = terms[i]!;
      if (known.atom.hash !== atom.hash || !exprEquals(known.atom, atom)) continue;
      const total = plus(known.coefficient, coefficient);
      if (total === 0) terms.splice(i, 1);
      else terms[i] = { atom, coefficient: total };
      return;
    }
    if (coefficient !== 0) terms.push({ atom, coefficient });
  }

  add(sum: Sum, scale: Integer = 1): this {
    this.constant = plus(this.constant, times(sum.constant, scale));
    for (let i = 0; i < sum.terms.length; i++)
      this.addTerm(sum.terms[i]!.atom, times(sum.terms[i]!.coefficient, scale));
    return this;
  }

  /** Adds `scale * e`. Each part that is not arithmetic becomes an atom, or what `expand` makes of it. */
  addExpr(whole: Expr, wholeScale: Integer, expand?: (part: Expr) => Sum | undefined): this {
    let e = whole;
    let scale = wholeScale;
    // Long sums lean left, so the left operand is followed by the loop rather than by a call.
    while (e.kind === "binary") {
      if (e.op === "add") this.addExpr(e.b, scale, expand);
      else if (e.op === "sub") this.addExpr(e.b, negated(scale), expand);
      else if (e.op !== "mul") break;
      else if (e.b.kind === "literal") scale = times(scale, e.b.value);
      else return this.add(product(sumOf(e.a, expand), sumOf(e.b, expand)), scale);
      e = e.a;
    }
    if (e.kind === "literal") this.constant = plus(this.constant, times(e.value, scale));
    else if (e.kind === "unary" && e.op === "neg") this.addExpr(e.a, negated(scale), expand);
    else {
      const expanded = expand?.(e);
      if (expanded) this.add(expanded, scale);
      else this.addTerm(e, scale);
    }
    return this;
  }
}

export const sumOf = (e: Expr, expand?: (part: Expr) => Sum | undefined): Sum => new SumBuilder().addExpr(e, 1, expand);
/** `a + scale * b`. */
export const combined = (a: Sum, b: Sum, scale: Integer = 1): Sum => new SumBuilder().add(a).add(b, scale);
export const difference = (a: Sum, b: Sum): Sum => combined(a, b, -1);

export function scaled(sum: Sum, scale: Integer): Sum {
  if (scale === 0) return constantSum(0);
  const terms = sum.terms.map(({ atom, coefficient }) => ({ atom, coefficient: times(coefficient, scale) }));
  return { constant: times(sum.constant, scale), terms };
}

/** The sum that is at least zero just where `sum` is not. */
export const complement = (sum: Sum): Sum => shifted(scaled(sum, -1), -1);

/** `divisor` divides every coefficient. The constant is rounded down. */
export function divided(sum: Sum, divisor: Integer): Sum {
  if (divisor === 1) return sum;
  const terms = sum.terms.map(({ atom, coefficient }) => ({ atom, coefficient: quotient(coefficient, divisor) }));
  return { constant: quotient(sum.constant, divisor), terms };
}

/** The greatest common divisor of the coefficients. */
export function content(sum: Sum): Integer {
  let common: Integer = 0;
  for (let i = 0; i < sum.terms.length && common !== 1; i++) common = gcd(sum.terms[i]!.coefficient, common);
  return common;
}

/** The same inequality `sum >= 0`, with no common factor left. */
export const tightened = (sum: Sum): Sum => (sum.terms.length === 0 ? sum : divided(sum, content(sum)));

export function coefficientIn(sum: Sum, atom: Expr): Integer {
  for (const term of sum.terms) if (exprEquals(term.atom, atom)) return term.coefficient;
  return 0;
}

export const without = (sum: Sum, term: Term): Sum => ({
  constant: sum.constant,
  terms: sum.terms.filter((other) => other !== term),
});

/** The atom that `sum` consists of, if it is no more than that. */
export function soleAtom(sum: Sum): Expr | undefined {
  return sum.constant === 0 && sum.terms.length === 1 && sum.terms[0]!.coefficient === 1
    ? sum.terms[0]!.atom
    : undefined;
}

/** Compound atoms by hash, then names alphabetically. */
export function compareAtoms(a: Expr, b: Expr): number {
  const first = a.kind === "variable" || a.kind === "size" ? a.name : "";
  const second = b.kind === "variable" || b.kind === "size" ? b.name : "";
  return first === second ? a.hash - b.hash : first < second ? -1 : 1;
}

export const factorsOf = (atom: Expr): Expr[] =>
  isOperation(atom, "mul") ? [...factorsOf(atom.a), ...factorsOf(atom.b)] : [atom];

export function monomial(factors: readonly Expr[], coefficient: Integer = 1): Sum {
  if (factors.length === 0) return constantSum(coefficient);
  const atom = factors.toSorted(compareAtoms).reduce((a, b) => binary("mul", a, b));
  return atomSum(atom, coefficient);
}

export function product(a: Sum, b: Sum): Sum {
  if (a.terms.length === 0) return scaled(b, a.constant);
  if (b.terms.length === 0) return scaled(a, b.constant);
  if (a.terms.length * b.terms.length > MOST_EXPANDED_TERMS) return monomial([toExpr(a), toExpr(b)]);
  const total = new SumBuilder().add(a, b.constant).add({ constant: 0, terms: b.terms }, a.constant);
  for (const x of a.terms)
    for (const y of b.terms)
      total.add(monomial([...factorsOf(x.atom), ...factorsOf(y.atom)]), times(x.coefficient, y.coefficient));
  return total;
}

/** `factors` less `removed`, or nothing if one of those is missing. */
function factorsWithout(factors: readonly Expr[], removed: readonly Expr[]): Expr[] | undefined {
  const rest = factors.slice();
  for (const factor of removed) {
    const at = rest.findIndex((other) => exprEquals(other, factor));
    if (at < 0) return undefined;
    rest.splice(at, 1);
  }
  return rest;
}

/** `term / divisor`, where that is exact whatever the atoms are. */
export function termOver(term: Term, divisor: Term): Sum | undefined {
  if (!divides(divisor.coefficient, term.coefficient)) return undefined;
  const rest = factorsWithout(factorsOf(term.atom), factorsOf(divisor.atom));
  return rest && monomial(rest, quotient(term.coefficient, divisor.coefficient));
}

/** Added terms before subtracted ones, and long strides first, as the loops that they come from are nested. */
function compareTerms(a: Term, b: Term): number {
  if (a.coefficient === b.coefficient) return compareAtoms(a.atom, b.atom);
  if (a.coefficient < 0 !== b.coefficient < 0) return a.coefficient < 0 ? 1 : -1;
  return magnitude(a.coefficient) > magnitude(b.coefficient) ? -1 : 1;
}

const multiple = (atom: Expr, by: Integer): Expr => (by === 1 ? atom : binary("mul", atom, int(by)));

/** Equal sums give equal expressions. */
export function toExpr(sum: Sum): Expr {
  const terms = sum.terms.length > 1 ? sum.terms.toSorted(compareTerms) : sum.terms;
  if (terms.length === 0) return int(sum.constant);
  const first = terms[0]!;
  const constantLeads = first.coefficient < 0 && sum.constant !== 0;
  let total = constantLeads ? int(sum.constant) : multiple(first.atom, first.coefficient);
  for (let i = constantLeads ? 0 : 1; i < terms.length; i++) {
    const { atom, coefficient } = terms[i]!;
    total = binary(coefficient < 0 ? "sub" : "add", total, multiple(atom, magnitude(coefficient)));
  }
  if (constantLeads || sum.constant === 0) return total;
  return binary(sum.constant < 0 ? "sub" : "add", total, int(magnitude(sum.constant)));
}

/** `a - b`, if it is a constant. */
export function constantGap(a: Sum, b: Sum): Integer | undefined {
  if (a.terms.length !== b.terms.length) return undefined;
  const alike = a.terms.every((term) => coefficientIn(b, term.atom) === term.coefficient);
  return alike ? minus(a.constant, b.constant) : undefined;
}

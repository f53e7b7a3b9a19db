// Extents as polynomials, which is what dividing the element counts of a reshape takes.
import { add, constantOf, type Expr, exprsEqual, int, productOf } from "@residua/ir-core";

interface Term {
  readonly coefficient: number;
  /** Sizes, and whatever else is no sum or product, ordered by hash. */
  readonly factors: readonly Expr[];
}

/** Leading term first, and no term with a coefficient of 0. */
type Polynomial = readonly Term[];

/** By degree, then by factors. Multiplying both terms by a third keeps their order, as long division needs. */
function compareTerms(a: Term, b: Term): number {
  if (a.factors.length !== b.factors.length) return b.factors.length - a.factors.length;
  const first = a.factors.findIndex((factor, i) => factor.hash !== b.factors[i]!.hash);
  return first < 0 ? 0 : a.factors[first]!.hash - b.factors[first]!.hash;
}

function collect(terms: readonly Term[]): Polynomial {
  const merged: Term[] = [];
  for (const term of terms.toSorted(compareTerms)) {
    const like = merged.length > 0 && exprsEqual(merged.at(-1)!.factors, term.factors) ? merged.pop() : undefined;
    merged.push({ coefficient: term.coefficient + (like?.coefficient ?? 0), factors: term.factors });
  }
  return merged.filter((term) => term.coefficient !== 0);
}

const times = (a: Term, b: Term): Term => ({
  coefficient: a.coefficient * b.coefficient,
  factors: [...a.factors, ...b.factors].sort((x, y) => x.hash - y.hash),
});

const minus = (a: Polynomial, b: Polynomial): Polynomial =>
  collect([...a, ...b.map(({ coefficient, factors }) => ({ coefficient: -coefficient, factors }))]);

function expand(e: Expr): Polynomial {
  const coefficient = constantOf(e);
  if (coefficient !== undefined) return collect([{ coefficient, factors: [] }]);
  if (e.kind === "binary" && e.op === "add") return collect([...expand(e.a), ...expand(e.b)]);
  if (e.kind === "binary" && e.op === "sub") return minus(expand(e.a), expand(e.b));
  if (e.kind !== "binary" || e.op !== "mul") return [{ coefficient: 1, factors: [e] }];
  const right = expand(e.b);
  return collect(expand(e.a).flatMap((a) => right.map((b) => times(a, b))));
}

function divideTerms(a: Term, b: Term): Term | undefined {
  const factors = [...a.factors];
  for (const factor of b.factors) {
    const found = factors.findIndex((each) => exprsEqual([each], [factor]));
    if (found < 0) return undefined;
    factors.splice(found, 1);
  }
  return a.coefficient % b.coefficient === 0 ? { coefficient: a.coefficient / b.coefficient, factors } : undefined;
}

/** The `q` for which `a` is `q * b` at every size, if long division finds one. */
export function exactQuotient(a: Expr, b: Expr): Expr | undefined {
  const divisor = expand(b);
  if (divisor.length === 0) return undefined;
  let quotient: Expr = int(0);
  for (let rest = expand(a); rest.length > 0; ) {
    const term = divideTerms(rest[0]!, divisor[0]!);
    if (!term) return undefined;
    quotient = add(quotient, productOf([...term.factors, term.coefficient]));
    rest = minus(
      rest,
      divisor.map((each) => times(each, term)),
    );
  }
  return quotient;
}

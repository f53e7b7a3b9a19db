// Decides formulas by splitting cases on demand. The constraints that surely hold are solved; if the solution breaks
// a disjunction, each of its parts is tried in turn, so a `min` or a `select` that does not matter is never split.
// A product is an unknown of its own. Where the solution gets one wrong, constraints on its factors are multiplied
// together, and failing that the range of a factor is split. That part is incomplete, as it has to be.
import type { Expr } from "@residua/ir-core";
import type { Facts } from "../facts.js";
import { type Integer, negated, plus, times } from "../integer.js";
import { coefficientIn, factorsOf, monomial, product, type Sum, scaled, shifted, sumOf } from "../sum.js";
import {
  all,
  any,
  atLeastZero,
  type Constraint,
  Encoding,
  type Formula,
  type Junction,
  negative,
  positive,
  zero,
} from "./encoding.js";
import { Budget, OmegaTest, type Row, type Solution } from "./omega.js";

/** The value of a sum of the problem's atoms, at a point where the formula holds. */
export type Witness = (sum: Sum) => Integer;

interface Branch {
  readonly constraints: readonly Constraint[];
  readonly choices: readonly Junction[];
  /** The factors whose range was split on the way here. */
  readonly splits: readonly Expr[];
}

const WORK_PER_QUESTION = 1_000_000;
const MOST_SPLITS = 6;
/** Past this, rows are too wide for any question to be settled within the budget. */
const WIDEST = 300;

function extended(branch: Branch, formula: Formula): Branch {
  const [constraints, choices] = [[...branch.constraints], [...branch.choices]];
  const visit = (part: Formula): void => {
    if ("sum" in part) constraints.push(part);
    else if (part.kind === "any") choices.push(part);
    else part.parts.forEach(visit);
  };
  visit(formula);
  return { constraints, choices, splits: branch.splits };
}

function holds(formula: Formula, at: Witness): boolean {
  if ("sum" in formula) return formula.kind === "zero" ? at(formula.sum) === 0 : at(formula.sum) >= 0;
  return formula.kind === "all"
    ? formula.parts.every((part) => holds(part, at))
    : formula.parts.some((part) => holds(part, at));
}

/** Answers questions about the atoms of `subjects`, which are indices or conditions, under `facts`. */
export class Prover {
  readonly encoding: Encoding;
  private readonly rows = new Map<Sum, Row>();

  constructor(facts: Facts, subjects: readonly Expr[]) {
    this.encoding = new Encoding(facts, subjects);
  }

  satisfy(formula: Formula, work: number = WORK_PER_QUESTION): Witness | "impossible" | "unknown" {
    if (this.encoding.atoms.length > WIDEST) return "unknown";
    const budget = new Budget(work);
    const root = extended({ constraints: [], choices: [], splits: [] }, all(formula, ...this.encoding.givens));
    return this.search(root, budget) ?? (budget.isSpent ? "unknown" : "impossible");
  }

  private row(sum: Sum): Row {
    const known = this.rows.get(sum);
    if (known) return known;
    const row = [sum.constant, ...this.encoding.atoms.map((): Integer => 0)];
    for (const { atom, coefficient } of sum.terms) row[this.encoding.columnOf(atom)!] = coefficient;
    this.rows.set(sum, row);
    return row;
  }

  private witness(solution: Solution): Witness {
    return ({ constant, terms }) =>
      terms.reduce(
        (total, { atom, coefficient }) => plus(total, times(coefficient, solution[this.encoding.columnOf(atom)!]!)),
        constant,
      );
  }

  private search(branch: Branch, budget: Budget): Witness | undefined {
    const rowsOf = (kind: Constraint["kind"]) =>
      branch.constraints.filter((constraint) => constraint.kind === kind).map(({ sum }) => this.row(sum));
    const solution = new OmegaTest(this.encoding.atoms.length + 1, budget).solve(rowsOf("zero"), rowsOf("atLeastZero"));
    if (!solution) return undefined;
    const at = this.witness(solution);
    const broken = branch.choices.find((choice) => !holds(choice, at));
    if (broken) return this.cases({ ...branch, choices: branch.choices.filter((c) => c !== broken) }, broken, budget);
    const wrong = this.encoding.atoms.filter((atom, i) => {
      const factors = factorsOf(atom);
      return factors.length > 1 && factors.map((factor) => at(sumOf(factor))).reduce(times) !== solution[i + 1];
    });
    return wrong.length === 0 ? at : this.mendProducts(branch, wrong, at, budget);
  }

  private cases(branch: Branch, choice: Junction, budget: Budget): Witness | undefined {
    for (const part of choice.parts) {
      const found = this.search(extended(branch, part), budget);
      if (found || budget.isSpent) return found;
    }
    return undefined;
  }

  private mendProducts(branch: Branch, wrong: readonly Expr[], at: Witness, budget: Budget): Witness | undefined {
    const lemmas = wrong.flatMap((atom) => this.lemmas(branch, atom, budget)).filter((lemma) => !holds(lemma, at));
    if (lemmas.length > 0) return this.search(extended(branch, all(...lemmas)), budget);
    if (branch.splits.length === MOST_SPLITS) return void budget.spend(Infinity);
    const splitsOf = (factor: Expr) => branch.splits.filter((other) => other.hash === factor.hash).length;
    const factor = wrong.flatMap(factorsOf).reduce((best, other) => (splitsOf(other) < splitsOf(best) ? other : best));
    const gap = shifted(sumOf(factor), splitsOf(factor) === 0 ? 0 : negated(at(sumOf(factor))));
    const sides = any(zero(gap), positive(gap), negative(gap));
    return this.cases({ ...branch, splits: [...branch.splits, factor] }, sides, budget);
  }

  /** Products of a constraint on one factor of `atom` and one on the others, where they bring no new unknown. */
  private lemmas({ constraints }: Branch, atom: Expr, budget: Budget): Constraint[] {
    const factors = factorsOf(atom);
    const on = (part: Expr) => constraints.filter(({ sum }) => coefficientIn(sum, part) !== 0);
    const found: Constraint[] = [];
    factors.forEach((factor, position) => {
      const others = monomial(factors.toSpliced(position, 1));
      for (const first of on(factor))
        if (first.kind === "zero") found.push(zero(product(first.sum, others)));
        else
          for (const second of on(others.terms[0]!.atom)) {
            const both = product(first.sum, second.sum);
            found.push(atLeastZero(both));
            if (second.kind === "zero") found.push(atLeastZero(scaled(both, -1)));
          }
    });
    budget.spend(200 * found.length);
    return found.filter(({ sum }) => sum.terms.every((term) => this.encoding.columnOf(term.atom) !== undefined));
  }
}

export function isProvable(facts: Facts, condition: Expr): boolean {
  const prover = new Prover(facts, [condition]);
  return prover.satisfy(prover.encoding.formula(condition, false)) === "impossible";
}

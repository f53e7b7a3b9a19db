// Solves linear equations over the integers by bringing them to Hermite normal form, one row at a time. Euclid's
// algorithm on the columns changes unknowns, reversibly, until a row has just one left. That one is then fixed, if
// its coefficient divides the rest of the row. The unknowns that no row fixes are the parameters of the solution.
import { binary, chainOf, type Expr, eq, int, substitute, type Variable, variable } from "@residua/ir-core";
import { type Analyser, simplify } from "../analyser.js";
import { magnitude, minus, negated, truncatedQuotient } from "../integer.js";
import { atomSum, coefficientIn, combined, type Sum, scaled, sumOf, type Term, toExpr, without } from "../sum.js";
import { isLinearIn, mentions } from "./unknowns.js";

export interface Parameter {
  /** An unknown that stays free, or a new variable. */
  readonly variable: Variable;
  /** Its value at a solution, in terms of the unknowns. */
  readonly value: Expr;
}

/** Where `conditions` and `unsolved` hold, each choice of the parameters gives one solution, and each solution once. */
export interface EquationSolution {
  /** In the order of the unknowns that they stand in for. */
  readonly parameters: readonly Parameter[];
  /** Every unknown, in terms of the parameters and of symbols that are not unknowns. */
  readonly values: ReadonlyMap<Variable, Expr>;
  /** What must hold of the other symbols for there to be a solution. It is `[false]` if there never is one. */
  readonly conditions: readonly Expr[];
  /** The given conditions that are not linear equations, in terms of the parameters. */
  readonly unsolved: readonly Expr[];
}

class Elimination {
  readonly conditions: Expr[] = [];
  readonly values: Map<Variable, Expr>;
  parameters: Parameter[];

  constructor(
    private readonly analyser: Analyser,
    unknowns: readonly Variable[],
  ) {
    this.values = new Map(unknowns.map((unknown) => [unknown, unknown]));
    this.parameters = unknowns.map((unknown) => ({ variable: unknown, value: unknown }));
  }

  get free(): Set<Expr> {
    return new Set(this.parameters.map((parameter) => parameter.variable));
  }

  /** Whether the equation could be used. It is given in terms of the unknowns. */
  absorb(equation: Expr): boolean {
    if (equation.kind !== "binary" || equation.op !== "eq" || equation.a.type !== "index") return false;
    let row = sumOf(substitute(binary("sub", equation.a, equation.b), this.values));
    if (!isLinearIn(row, this.free)) return false;
    let terms = this.byPreference(row);
    while (terms.length > 1 && magnitude(terms[0]!.coefficient) !== 1) {
      row = this.shorten(row, terms);
      terms = this.byPreference(row);
    }
    if (terms.length === 0) this.conditions.push(eq(toExpr(row), 0));
    else this.fix(row, terms[0]!);
    return true;
  }

  /** The smallest coefficient first; among equals, the unknown with most values, so that few are left to run over. */
  private byPreference(row: Sum): Term[] {
    const free = this.free;
    const width = ({ atom }: Term) => {
      const { min, max } = this.analyser.bounds(atom);
      return Math.min(Number(minus(max, min)), Number.MAX_VALUE);
    };
    const order = (a: Term, b: Term) =>
      Number(minus(magnitude(a.coefficient), magnitude(b.coefficient))) || width(b) - width(a);
    return row.terms.filter(({ atom }) => free.has(atom)).sort(order);
  }

  /** One step of Euclid's algorithm: a new unknown takes the place of the first, and leaves the others remainders. */
  private shorten(row: Sum, [pivot, ...others]: readonly Term[]): Sum {
    const old = this.parameters.find((parameter) => parameter.variable === pivot!.atom)!;
    const fresh = variable(`${old.variable.name}_`);
    let oldValue = atomSum(fresh);
    let freshValue = sumOf(old.value);
    for (const { atom, coefficient } of others) {
      const steps = truncatedQuotient(coefficient, pivot!.coefficient);
      oldValue = combined(oldValue, atomSum(atom), negated(steps));
      freshValue = combined(freshValue, sumOf(this.parameters.find((other) => other.variable === atom)!.value), steps);
    }
    this.parameters = this.parameters.with(this.parameters.indexOf(old), {
      variable: fresh,
      value: toExpr(freshValue),
    });
    this.replace(old.variable, oldValue);
    return combined(without(row, pivot!), oldValue, pivot!.coefficient);
  }

  private fix(row: Sum, pivot: Term): void {
    const rest = scaled(without(row, pivot), pivot.coefficient > 0 ? -1 : 1);
    const divisor = int(magnitude(pivot.coefficient));
    if (divisor.value !== 1) this.conditions.push(eq(binary("floorMod", toExpr(rest), divisor), 0));
    this.parameters = this.parameters.filter((parameter) => parameter.variable !== pivot.atom);
    this.replace(pivot.atom, divisor.value === 1 ? rest : atomSum(binary("floorDiv", toExpr(rest), divisor)));
  }

  private replace(gone: Expr, by: Sum): void {
    for (const [unknown, value] of this.values) {
      const sum = sumOf(value);
      const coefficient = coefficientIn(sum, gone);
      if (coefficient === 0) continue;
      this.values.set(unknown, toExpr(combined(combined(sum, atomSum(gone), negated(coefficient)), by, coefficient)));
    }
  }
}

/**
 * Solves those of `conditions` that are equations with constant coefficients on the `unknowns`. The analyser's ranges
 * only choose which unknowns stay free: the answer leans on no fact, and ranges are for the caller to carry over.
 */
export function solveEquations(
  analyser: Analyser,
  unknowns: readonly Variable[],
  conditions: readonly Expr[],
): EquationSolution {
  const elimination = new Elimination(analyser, unknowns);
  let pending = conditions.flatMap((condition) => chainOf(condition, "and"));
  // Fixing one unknown can make another equation linear.
  for (let before = Infinity; pending.length < before; pending = pending.filter((e) => !elimination.absorb(e)))
    before = pending.length;
  const { parameters, values, free } = elimination;
  const left = [...elimination.conditions, ...pending.map((e) => substitute(e, values))]
    .map(simplify)
    .filter((condition) => condition.kind !== "literal" || !condition.value);
  const impossible = left.find((condition) => condition.kind === "literal");
  return {
    parameters,
    values: new Map([...values].map(([unknown, value]) => [unknown, simplify(value)])),
    conditions: impossible ? [impossible] : left.filter((condition) => !mentions(condition, free)),
    unsolved: left.filter((condition) => mentions(condition, free)),
  };
}

// Finds an integer solution of linear equations and inequalities, or shows that there is none: Pugh's Omega test.
// Equations go first, by changes of variable that shrink their coefficients as Euclid's algorithm does. Unknowns then
// go one at a time by Fourier-Motzkin elimination. Where the solution of that "real shadow" leaves no integer for the
// unknown, the "dark shadow" is tried, over which there always is one; any other solution lies close to a lower bound.
import {
  ceilingQuotient,
  divides,
  gcd,
  greater,
  type Integer,
  lesser,
  magnitude,
  minus,
  negated,
  plus,
  quotient,
  times,
} from "../integer.js";

/** A constant, then the coefficient of each unknown. All rows of a problem have one length. */
export type Row = readonly Integer[];
/** 1, then the value of each unknown. */
export type Solution = Integer[];

/** Counts work. Once it is spent, "no solution" means only that none was found. */
export class Budget {
  constructor(private left: number) {}

  get isSpent(): boolean {
    return this.left < 0;
  }

  spend(amount: number): boolean {
    this.left -= amount;
    return this.left >= 0;
  }
}

function rowValue(row: Row, solution: Solution): Integer {
  let total: Integer = 0;
  for (let i = 0; i < row.length; i++) if (row[i] !== 0) total = plus(total, times(row[i]!, solution[i]!));
  return total;
}

const mixed = (a: Row, x: Integer, b: Row, y: Integer): Integer[] =>
  a.map((entry, i) => plus(times(entry, x), times(b[i]!, y)));
const lowered = (row: Row, by: Integer): Row => row.with(0, minus(row[0]!, by));

function rowContent(row: Row): Integer {
  let common: Integer = 0;
  for (let i = 1; i < row.length && common !== 1; i++) if (row[i] !== 0) common = gcd(row[i]!, common);
  return common;
}

function isParallel(a: Row, b: Row, sign: 1 | -1): boolean {
  for (let i = 1; i < a.length; i++) if (a[i] !== (sign > 0 ? b[i] : -b[i]!)) return false;
  return true;
}

export class OmegaTest {
  constructor(
    private readonly width: number,
    private readonly budget: Budget,
  ) {}

  /** Each of `equations` is to be zero, and each of `inequalities` at least zero. */
  solve(equations: readonly Row[], inequalities: readonly Row[]): Solution | undefined {
    if (!this.budget.spend((1 + equations.length + inequalities.length) * this.width)) return undefined;
    return equations.length > 0 ? this.substitute(equations, inequalities) : this.solveInequalities(inequalities);
  }

  private substitute(equations: readonly Row[], inequalities: readonly Row[]): Solution | undefined {
    const equation = equations[0]!;
    const common = rowContent(equation);
    if (!divides(common, equation[0]!)) return undefined;
    if (common === 0) return this.solve(equations.slice(1), inequalities);
    let pivot = 0;
    for (let i = 1; i < this.width; i++)
      if (equation[i] !== 0 && (pivot === 0 || magnitude(equation[i]!) < magnitude(equation[pivot]!))) pivot = i;
    const value = equation.map((entry) => negated(quotient(entry, equation[pivot]!)));
    value[pivot] = magnitude(equation[pivot]!) === common ? 0 : 1;
    const changed = (row: Row) => (row[pivot] === 0 ? row : mixed(row.with(pivot, 0), 1, value, row[pivot]!));
    const solution = this.solve(equations.map(changed), inequalities.map(changed));
    if (solution) solution[pivot] = rowValue(value, solution);
    return solution;
  }

  private solveInequalities(given: readonly Row[]): Solution | undefined {
    const rows: Row[] = [];
    for (const unreduced of given) {
      const common = rowContent(unreduced);
      if (common === 0 && unreduced[0]! < 0) return undefined;
      if (common === 0) continue;
      const row = common === 1 ? unreduced : unreduced.map((entry) => quotient(entry, common));
      const twin = rows.findIndex((other) => isParallel(row, other, 1));
      if (twin < 0) rows.push(row);
      else if (row[0]! < rows[twin]![0]!) rows[twin] = row;
    }
    if (rows.length === 0) return Array.from({ length: this.width }, (_, i) => (i === 0 ? 1 : 0));
    const pinched = rows.find((row) => rows.some((other) => isParallel(row, other, -1) && row[0]! <= -other[0]!));
    return pinched ? this.solve([pinched], rows) : this.eliminate(rows, this.cheapestUnknown(rows));
  }

  /** Prefers one whose elimination is exact, and then the one that makes fewest rows. */
  private cheapestUnknown(rows: readonly Row[]): number {
    let best = 0;
    let leastCost = Infinity;
    for (let i = 1; i < this.width; i++) {
      let [below, above, steepBelow, steepAbove] = [0, 0, 0, 0];
      for (const row of rows) {
        const entry = Number(row[i]);
        if (entry > 0) [below, steepBelow] = [below + 1, Math.max(steepBelow, entry)];
        if (entry < 0) [above, steepAbove] = [above + 1, Math.max(steepAbove, -entry)];
      }
      const steepness = Math.min(steepBelow, steepAbove, 1e6);
      const cost = below * above - below - above + (steepness > 1 ? 100 + steepness : 0);
      if (below + above > 0 && cost < leastCost) [best, leastCost] = [i, cost];
    }
    return best;
  }

  private eliminate(rows: readonly Row[], unknown: number): Solution | undefined {
    const lower = rows.filter((row) => row[unknown]! > 0);
    const upper = rows.filter((row) => row[unknown]! < 0);
    if (!this.budget.spend((lower.length * upper.length) ** 2)) return undefined;
    const shadow = (isDark: boolean) => {
      const projected = rows.filter((row) => row[unknown] === 0);
      for (const low of lower)
        for (const high of upper) {
          const [a, b] = [low[unknown]!, negated(high[unknown]!)];
          const cancelled = mixed(low, b, high, a);
          projected.push(isDark ? lowered(cancelled, times(minus(a, 1), minus(b, 1))) : cancelled);
        }
      return this.solve([], projected);
    };
    const extended = (solution: Solution) => {
      solution[unknown] = 0;
      const limit = (row: Row, round: typeof quotient) => round(negated(rowValue(row, solution)), row[unknown]!);
      const least = lower.map((row) => limit(row, ceilingQuotient)).reduce(greater, -Infinity);
      const most = upper.map((row) => limit(row, quotient)).reduce(lesser, Infinity);
      return least <= most ? solution.with(unknown, greater(least, lesser(most, 0))) : undefined;
    };
    const real = shadow(false);
    if (!real) return undefined;
    const found = extended(real);
    if (found) return found;
    const dark = shadow(true);
    return dark ? extended(dark) : this.nearBounds(rows, unknown, lower, upper);
  }

  private nearBounds(rows: readonly Row[], unknown: number, lower: Row[], upper: Row[]): Solution | undefined {
    const steepest = upper.map((row) => negated(row[unknown]!)).reduce(greater);
    for (const low of lower) {
      const farthest = quotient(minus(times(minus(steepest, 1), low[unknown]!), steepest), steepest);
      for (let gap = 0; gap <= farthest && !this.budget.isSpent; gap++) {
        const solution = this.solve([lowered(low, gap)], rows);
        if (solution) return solution;
      }
    }
    return undefined;
  }
}

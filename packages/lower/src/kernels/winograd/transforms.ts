// Winograd's F(m, r) finds m outputs of a filter of r taps with m + r - 1 multiplications: it evaluates filter and data
// as polynomials at that many points, multiplies the values, and interpolates. The points here are 0 (where their number
// is even), pairs of opposite numbers and infinity, in that order. The two points of a pair share their even and odd
// sums, which halves the additions.
import { add, type Expr, lift, mul, mulAdd, sub } from "@residua/ir-core";

/** More would lose too many digits in float32. */
export const MOST_POINTS = 8;
/** The same for the height and width of a tile together, since the errors of the two directions multiply. */
export const MOST_OUTPUTS_AROUND = 11;

/** The positive points, for each number of points: among short binary fractions, those that amplify rounding least. */
const PAIRS: Readonly<Record<number, readonly number[]>> = {
  1: [],
  3: [1],
  4: [1],
  5: [0.4375, 1.25],
  6: [0.6875, 1.5],
  7: [0.3125, 0.875, 1.625],
  8: [1, 2, 0.5],
};
const pairsOf = (points: number) => PAIRS[points]!;

const zerosOf = (points: number) => 1 - (points % 2);

type Name = (value: Expr) => Expr;
type Term = readonly [coefficient: number, value: Expr];

function weightedSum(terms: readonly Term[]): Expr {
  const [[scale, first], ...rest] = terms.toSorted((a, b) => Number(b[0] === 1) - Number(a[0] === 1)) as [
    Term,
    ...Term[],
  ];
  return rest.reduce(
    (sum, [factor, value]) =>
      factor === 1 ? add(sum, value) : factor === -1 ? sub(sum, value) : mulAdd(value, lift(factor, value), sum),
    scale === 1 ? first : mul(first, scale),
  );
}

/** The coefficients of the product of `y - root` over `roots`, lowest first. */
function polynomial([root, ...others]: readonly number[]): number[] {
  if (root === undefined) return [1];
  const lower = polynomial(others);
  return [...lower, 0].map((coefficient, i) => (lower[i - 1] ?? 0) - root * coefficient);
}

/** One value for each point, from as many of the data. */
export function transformInput(data: readonly Expr[], name: Name): Expr[] {
  const zeros = zerosOf(data.length);
  const squares = pairsOf(data.length).map((point) => point * point);
  const everyOther = (roots: readonly number[], from: number) =>
    weightedSum(polynomial(roots).map((coefficient, i) => [coefficient, data[from + 2 * i]!]));
  const pairs = pairsOf(data.length).flatMap((point) => {
    const others = squares.filter((square) => square !== point * point);
    const [even, odd] = [name(everyOther(others, zeros + 1)), name(everyOther(others, zeros))];
    const scaled = point === 1 ? odd : name(mul(odd, point));
    return [add(even, scaled), sub(even, scaled)];
  });
  return [...(zeros ? [everyOther(squares, 0)] : []), ...pairs, everyOther(squares, zeros)];
}

export function transformOutput(size: number, products: readonly Expr[], name: Name): Expr[] {
  const zeros = zerosOf(products.length);
  const points = pairsOf(products.length);
  const parities = points.map((_, i) => {
    const [plus, minus] = [products[2 * i + zeros]!, products[2 * i + zeros + 1]!];
    return [name(add(plus, minus)), name(sub(plus, minus))];
  });
  return Array.from({ length: size }, (_, power) => {
    const terms = points.map((point, i): Term => [point ** power, parities[i]![power % 2]!]);
    if (power === 0 && zeros) terms.push([1, products[0]!]);
    if (power === size - 1) terms.push([1, products.at(-1)!]);
    return weightedSum(terms);
  });
}

/** The finite points, each with the factor that a filter's value there is stored with. */
export function filterPoints(count: number): { readonly point: number; readonly scale: number }[] {
  const points = [...(zerosOf(count) ? [0] : []), ...pairsOf(count).flatMap((point) => [point, -point])];
  return points.map((point) => ({
    point,
    scale: 1 / points.reduce((product, other) => (other === point ? product : product * (point - other)), 1),
  }));
}

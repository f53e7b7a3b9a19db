// Winograd's F(m, 3) finds m outputs of a 3-tap filter with m + 2 multiplications: it evaluates filter and data as
// polynomials at m + 2 points, multiplies the values, and interpolates. The points here are 0, pairs of opposite numbers
// and infinity, in that order. The two points of a pair share their even and odd sums, which halves the additions.
import { add, type Expr, lift, mul, mulAdd, sub } from "@residua/ir-core";

/** The positive points for each output size. Larger sizes would lose too many digits in float32. */
const POINTS = { 2: [1], 4: [1, 2] } as const;

export type OutputSize = keyof typeof POINTS;
export const OUTPUT_SIZES: readonly OutputSize[] = [2, 4];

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

export function transformInput(size: OutputSize, data: readonly Expr[], name: Name): Expr[] {
  const squares = POINTS[size].map((point) => point * point);
  const everyOther = (roots: readonly number[], from: number) =>
    weightedSum(polynomial(roots).map((coefficient, i) => [coefficient, data[from + 2 * i]!]));
  const pairs = POINTS[size].flatMap((point) => {
    const others = squares.filter((square) => square !== point * point);
    const [even, odd] = [name(everyOther(others, 2)), name(everyOther(others, 1))];
    return [point, -point].map((signed) =>
      weightedSum([
        [1, even],
        [signed, odd],
      ]),
    );
  });
  return [everyOther(squares, 0), ...pairs, everyOther(squares, 1)];
}

export function transformOutput(size: OutputSize, products: readonly Expr[], name: Name): Expr[] {
  const parities = POINTS[size].map((_, i) => {
    const [plus, minus] = [products[2 * i + 1]!, products[2 * i + 2]!];
    return [name(add(plus, minus)), name(sub(plus, minus))];
  });
  return Array.from({ length: size }, (_, power) => {
    const terms = POINTS[size].map((point, i): Term => [point ** power, parities[i]![power % 2]!]);
    if (power === 0) terms.push([1, products[0]!]);
    if (power === size - 1) terms.push([1, products.at(-1)!]);
    return weightedSum(terms);
  });
}

/** The matrix that transforms a filter: three columns for each point. */
export function filterMatrix(size: OutputSize): Float64Array {
  const points = [0, ...POINTS[size].flatMap((point) => [point, -point])];
  const rows = points.flatMap((point) => {
    const scale = points.reduce((product, other) => (other === point ? product : product * (point - other)), 1);
    return [1 / scale, point / scale, (point * point) / scale];
  });
  return Float64Array.from([...rows, 0, 0, 1]);
}

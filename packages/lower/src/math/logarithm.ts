// A logarithm writes its argument as `2^n (1 + f)`, with `1 + f` between the square roots of 1/2 and 2, and uses
// `log(1 + f) = 2 atanh(s)` for `s = f / (2 + f)`. A power is `exp(y log(x))`, with the logarithm carried in two
// floats, because the exponential turns its absolute error into a relative one.
import { add, and, div, type Expr, eq, lt, mul, ne, or, select, shr, sub, unary } from "@residua/ir-core";
import { EXPM1, LOG, LOG_TAIL } from "./coefficients.js";
import { EXP_DOMAIN, LOG_OF_TWO, octavesOf, timesPowerOfTwo } from "./exponential.js";
import type { Floats, Routine } from "./floats.js";

/** An unevaluated sum, whose first part has half the bits of its format. */
interface Pair {
  readonly high: Expr;
  readonly low: Expr;
}

const isPositiveAndFinite = (x: Expr): Expr => and(lt(0, x), lt(x, Infinity));

function decompose(floats: Floats, x: Expr): { n: Expr; f: Expr } {
  const { fractionBits, exponentBias } = floats;
  const rootOfHalf = floats.pick({ float32: 0x3f3504f3n, float64: 0x3fe6a09e667f3bcdn });
  const one = BigInt(exponentBias) << BigInt(fractionBits);
  const isDenormal = floats.let("denormal", lt(x, 2 ** (1 - exponentBias)));
  const normal = mul(x, select(isDenormal, floats.number(2 ** fractionBits), 1));
  const bits = floats.let("bits", add(floats.bitsOf(normal), floats.word(one - rootOfHalf)));
  const fraction = and(bits, floats.word((1n << BigInt(fractionBits)) - 1n));
  // Set into the fraction of `2^fractionBits`, the exponent field becomes a float with no conversion.
  const field = or(shr(bits, fractionBits), floats.word(BigInt(exponentBias + fractionBits) << BigInt(fractionBits)));
  const origin = 2 ** fractionBits + exponentBias;
  return {
    n: floats.let("n", sub(floats.fromBits(field), select(isDenormal, floats.number(origin + fractionBits), origin))),
    f: floats.let("f", sub(floats.fromBits(add(fraction, floats.word(rootOfHalf))), 1)),
  };
}

/** `log(x)`, plus a `correction` that is far smaller. */
function logarithm(floats: Floats, x: Expr, correction?: Expr): Expr {
  const { n, f } = decompose(floats, x);
  const [high, low] = floats.pick(LOG_OF_TWO);
  const s = floats.let("s", div(f, add(f, 2)));
  const square = floats.let("square", mul(s, s));
  const bend = floats.mulAdd(square, floats.polynomial(square, floats.pick(LOG)), unary("neg", f));
  const small = floats.mulAdd(s, bend, correction ? floats.mulAdd(n, low, correction) : mul(n, low));
  const special = select(eq(x, 0), floats.number(-Infinity), select(lt(x, 0), Number.NaN, x));
  return select(isPositiveAndFinite(x), floats.mulAdd(n, high, add(small, f)), special);
}

export const log: Routine = (floats, x) => logarithm(floats, x);

export const log1p: Routine = (floats, x) => {
  const sum = floats.let("sum", add(x, 1));
  return select(eq(sum, 1), x, logarithm(floats, sum, div(sub(x, sub(sum, 1)), sum)));
};

function preciseLogarithm(floats: Floats, x: Expr): Pair {
  const { n, f } = decompose(floats, x);
  const half = floats.halfPrecision;
  const reciprocal = floats.let("reciprocal", div(1, add(f, 2)));
  const s = floats.let("s", mul(f, reciprocal));
  // A third of the bits, so that the cube is exact.
  const head = floats.leadingBits(s, Math.floor((floats.fractionBits + 1) / 3));
  const fHead = floats.leadingBits(f, half);
  const twice = floats.let("twice", add(head, head));
  const shortfall = sub(sub(sub(f, twice), mul(head, fHead)), mul(head, sub(f, fHead)));
  const tail = floats.let("tail", mul(shortfall, reciprocal));
  const cube = floats.let("cube", mul(mul(head, head), twice));
  const third = floats.leadingBits(mul(cube, 1 / 3), half);
  const whole = floats.let("whole", add(head, tail));
  const square = floats.let("square", mul(whole, whole));
  const cubeRest = floats.mulAdd(
    add(tail, tail),
    floats.mulAdd(head, add(whole, head), square),
    sub(cube, mul(third, 3)),
  );
  const series = mul(mul(mul(square, square), whole), floats.polynomial(square, floats.pick(LOG_TAIL)));
  const [logHigh, logLow] = floats.pick(LOG_OF_TWO);
  const small = floats.let(
    "small",
    floats.mulAdd(tail, 2, floats.mulAdd(n, logLow, floats.mulAdd(cubeRest, 1 / 3, series))),
  );
  const octaves = floats.let("octaves", mul(n, logHigh));
  const high = floats.leadingBits(add(octaves, add(twice, add(third, small))), half);
  return { high, low: floats.let("low", add(add(add(sub(octaves, high), twice), third), small)) };
}

/** Rounds only once where it matters, so that a power that the format holds comes out exactly. */
function preciseExp(floats: Floats, exponent: Pair): Expr {
  const high = floats.clamp(exponent.high, ...floats.pick(EXP_DOMAIN));
  const low = floats.clamp(exponent.low, -0.25, 0.25);
  const n = octavesOf(floats, add(high, low));
  const [logHigh, logLow] = floats.pick(LOG_OF_TWO);
  const coarse = floats.let("coarse", floats.mulAdd(n.value, -logHigh, high));
  const fine = floats.let("fine", floats.mulAdd(n.value, -logLow, low));
  const r = floats.let("r", add(coarse, fine));
  const linear = floats.let("linear", add(r, 1));
  const lost = floats.mulAdd(add(sub(coarse, r), fine), linear, add(sub(1, linear), r));
  const curve = floats.mulAdd(mul(r, r), floats.polynomial(r, floats.pick(EXPM1)), lost);
  return timesPowerOfTwo(floats, add(linear, curve), n);
}

export const pow: Routine = (floats, x, exponent) => {
  const size = floats.abs(x);
  // Past this, every exponent is even, and every power is 0, 1 or infinite.
  const y = floats.clamp(exponent, -(2 ** 70), 2 ** 70);
  const logarithmOfSize = preciseLogarithm(floats, size);
  const yHead = floats.leadingBits(y, floats.halfPrecision);
  const limit = mul(y, select(eq(size, 0), -Infinity, size));
  const power = preciseExp(floats, {
    high: select(isPositiveAndFinite(size), mul(yHead, logarithmOfSize.high), limit),
    low: floats.mulAdd(y, logarithmOfSize.low, mul(sub(y, yHead), logarithmOfSize.high)),
  });
  const isFraction = floats.let("fraction", ne(unary("floor", y), y));
  const isOdd = eq(unary("abs", sub(y, mul(unary("trunc", mul(y, 0.5)), 2))), 1);
  const signed = floats.withSignOf(power, select(isOdd, x, 0));
  const real = select(and(isFraction, isPositiveAndFinite(unary("neg", x))), Number.NaN, signed);
  return select(or(eq(x, 1), eq(y, 0)), 1, real);
};

/** A short way to raise to `exponent`, where there is one that loses no more than a few ulp. */
export function constantPower(exponent: number): Routine | undefined {
  if (Math.abs(exponent) === 0.5)
    return (floats, x) => {
      const root = select(eq(x, -Infinity), Infinity, floats.abs(unary("sqrt", x)));
      return exponent > 0 ? root : div(1, root);
    };
  if (!Number.isInteger(exponent) || exponent < -2 || exponent > 4) return undefined;
  return (floats, x) => {
    const base = exponent < 0 ? floats.let("base", div(1, x)) : x;
    const square = mul(base, base);
    return [floats.number(1), base, square, mul(square, base), mul(square, square)][Math.abs(exponent)]!;
  };
}

// Each of these writes its argument as `n log(2) + r`, takes `exp(r)` from a polynomial, and builds `2^n` from bits.
import { add, div, type Expr, eq, lt, mul, select, shr, sub, unary } from "@residua/ir-core";
import { ERF_DENOMINATOR, ERF_FAR, ERF_NEAR, ERF_NUMERATOR, EXP, EXPM1 } from "./coefficients.js";
import type { ByFormat, Floats, Rounded, Routine } from "./floats.js";

/** `log(2)` in two parts, the first so short that its product with any exponent is exact. */
export const LOG_OF_TWO: ByFormat<readonly [number, number]> = {
  float32: [0.693145751953125, 1.4286068e-6],
  float64: [0.6931471803691238, 1.9082149292705877e-10],
};

/**
 * Past these, `exp` is zero or infinite. At the lower end a power of two is built with an exponent field of zero, so a
 * masked score gives zero with no underflow, which processors are slow at.
 */
export const EXP_DOMAIN: ByFormat<readonly [number, number]> = {
  float32: [-2 * 127 * Math.LN2, 89.3],
  float64: [-2 * 1023 * Math.LN2, 710.1],
};

function remainder(floats: Floats, x: Expr, n: Rounded): Expr {
  const [high, low] = floats.pick(LOG_OF_TWO);
  return floats.let("r", floats.mulAdd(n.value, -low, floats.mulAdd(n.value, -high, x)));
}

const expNearZero = (floats: Floats, r: Expr): Expr => floats.polynomial(r, [1, 1, ...floats.pick(EXP)]);

/** The multiple of `log(2)` nearest to `x`, for `timesPowerOfTwo`. */
export const octavesOf = (floats: Floats, x: Expr): Rounded => floats.round(x, Math.LOG2E, 2 * floats.exponentBias);

/** In two steps, since one power of two cannot reach both the denormals and infinity. */
export function timesPowerOfTwo(floats: Floats, x: Expr, n: Rounded): Expr {
  const half = floats.let("half", shr(n.bits, 1));
  return mul(mul(x, floats.powerOfTwo(half)), floats.powerOfTwo(sub(n.bits, half)));
}

export const exp: Routine = (floats, argument) => {
  const x = floats.clamp(argument, ...floats.pick(EXP_DOMAIN));
  const n = octavesOf(floats, x);
  return timesPowerOfTwo(floats, expNearZero(floats, remainder(floats, x, n)), n);
};

export const expm1: Routine = (floats, argument) => {
  const x = floats.clamp(argument, -40, floats.pick({ float32: 89, float64: 710 }));
  const n = floats.round(x, Math.LOG2E, floats.exponentBias - 1);
  const r = remainder(floats, x, n);
  const small = floats.let("small", floats.mulAdd(mul(r, r), floats.polynomial(r, floats.pick(EXPM1)), r));
  // Half of the result is formed first, so that `2^n` need not be finite.
  const scale = floats.let("scale", floats.powerOfTwo(n.bits));
  const large = mul(floats.mulAdd(scale, small, sub(scale, 0.5)), 2);
  return select(eq(x, 0), x, select(eq(n.value, 0), small, large));
};

/** `exp(x) / (1 + exp(x))`, with both parts scaled up so that one power of two covers the whole range. */
export const sigmoid: Routine = (floats, argument) => {
  const headroom = 64;
  const x = floats.clamp(argument, -(floats.exponentBias + headroom) * Math.LN2, 40);
  const n = floats.round(x, Math.LOG2E, floats.exponentBias + headroom);
  const growth = floats.let("growth", mul(expNearZero(floats, remainder(floats, x, n)), floats.powerOfTwo(n.bits)));
  return div(growth, add(growth, 2 ** headroom));
};

/** `m / (m + 2)` for `m = exp(2 x) - 1`, which never leaves [-1, 1]. */
export const tanh: Routine = (floats, argument) => {
  const x = floats.clamp(argument, -20, 20);
  const n = floats.round(x, 2 * Math.LOG2E, floats.exponentBias);
  // One part of `log(2)` is enough: where `n` is large, the curve is flat.
  const r = floats.let("r", floats.mulAdd(n.value, -Math.LN2 / 2, x));
  const doubled = [1, ...floats.pick(EXPM1)].map((coefficient, degree) => coefficient * 2 ** (degree + 1));
  const scale = floats.let("scale", floats.powerOfTwo(n.bits));
  const m = floats.let("m", sub(mul(mul(r, scale), floats.polynomial(r, doubled)), sub(1, scale)));
  return div(m, add(m, 2));
};

function singleErf(floats: Floats, argument: Expr): Expr {
  const x = floats.clamp(argument, -4.2, 4.2);
  const square = floats.let("square", mul(x, x));
  const ratio = div(mul(x, floats.polynomial(square, ERF_NUMERATOR)), floats.polynomial(square, ERF_DENOMINATOR));
  return floats.clamp(ratio, -1, 1);
}

function doubleErf(floats: Floats, argument: Expr): Expr {
  const x = floats.abs(floats.clamp(argument, -6, 6));
  const square = floats.let("square", mul(x, x));
  const near = floats.mulAdd(x, floats.polynomial(square, ERF_NEAR), x);
  const tail = floats.polynomial(floats.let("u", div(sub(x, 2), add(x, 2))), ERF_FAR);
  const far = sub(1, mul(exp(floats, unary("neg", square), square), tail));
  return floats.withSignOf(select(lt(x, 1), near, far), argument);
}

export const erf: Routine = (floats, x) => floats.pick({ float32: singleErf, float64: doubleErf })(floats, x);

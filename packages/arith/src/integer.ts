/**
 * An exact integer: a `number` where it is a safe integer and a `bigint` beyond, so that `===` and `<` just work and
 * ordinary subscripts never allocate. The end of a range may also be an infinite `number`.
 */
export type Integer = number | bigint;

const SAFE = Number.MAX_SAFE_INTEGER;

export const isBounded = (a: Integer): boolean => a !== Infinity && a !== -Infinity;
export const integer = (a: bigint): Integer => (a >= -SAFE && a <= SAFE ? Number(a) : a);
export const negated = (a: Integer): Integer => (a === 0 ? 0 : -a);
export const magnitude = (a: Integer): Integer => (a < 0 ? -a : a);
export const lesser = (a: Integer, b: Integer): Integer => (a < b ? a : b);
export const greater = (a: Integer, b: Integer): Integer => (a < b ? b : a);

export function plus(a: Integer, b: Integer): Integer {
  if (typeof a === "number" && typeof b === "number") {
    const total = a + b;
    if (total <= SAFE && total >= -SAFE) return total;
  }
  return !isBounded(a) ? a : !isBounded(b) ? b : integer(BigInt(a) + BigInt(b));
}

export const minus = (a: Integer, b: Integer): Integer => plus(a, -b);

/** Zero times infinity is zero, as the ends of ranges need. */
export function times(a: Integer, b: Integer): Integer {
  if (typeof a === "number" && typeof b === "number") {
    const product = a * b + 0;
    if (product <= SAFE && product >= -SAFE) return product;
  }
  if (a === 0 || b === 0) return 0;
  if (isBounded(a) && isBounded(b)) return integer(BigInt(a) * BigInt(b));
  return a < 0 === b < 0 ? Infinity : -Infinity;
}

/** The remainder with the sign of `b`, which is not zero. */
export function modulo(a: Integer, b: Integer): Integer {
  const rest = typeof a === "number" && typeof b === "number" ? (a % b) + 0 : integer(BigInt(a) % BigInt(b));
  return rest !== 0 && rest < 0 !== b < 0 ? plus(rest, b) : rest;
}

/** Rounds down. `b` is not zero; an infinite operand gives the limit. */
export function quotient(a: Integer, b: Integer): Integer {
  if (!isBounded(a)) return a < 0 === b < 0 ? Infinity : -Infinity;
  if (!isBounded(b)) return a === 0 || a < 0 === b < 0 ? 0 : -1;
  if (typeof a === "number" && typeof b === "number") return Math.floor(a / b) + 0;
  return integer((BigInt(a) - BigInt(modulo(a, b))) / BigInt(b));
}

export const ceilingQuotient = (a: Integer, b: Integer): Integer => negated(quotient(negated(a), b));
export const truncatedQuotient = (a: Integer, b: Integer): Integer =>
  a < 0 === b < 0 ? quotient(a, b) : ceilingQuotient(a, b);
export const divides = (divisor: Integer, a: Integer): boolean => (divisor === 0 ? a === 0 : modulo(a, divisor) === 0);

export function gcd(a: Integer, b: Integer): Integer {
  let x = a;
  let y = b;
  while (y !== 0) {
    const rest = modulo(x, y);
    x = y;
    y = rest;
  }
  return magnitude(x);
}

/** The `x` for which `a * x` and `gcd(a, modulus)` are congruent. */
export function inverseModulo(a: Integer, modulus: Integer): Integer {
  let [rest, nextRest, x, nextX]: [Integer, Integer, Integer, Integer] = [modulo(a, modulus), modulus, 1, 0];
  while (nextRest !== 0) {
    const step = quotient(rest, nextRest);
    [rest, nextRest, x, nextX] = [nextRest, modulo(rest, nextRest), nextX, minus(x, times(step, nextX))];
  }
  return modulo(x, modulus);
}

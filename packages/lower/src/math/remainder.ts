// The exact remainder of floats. A quotient of under half the format's bits makes exact products with the two halves
// of the divisor; a longer one takes long division, a bit at a time.
import { add, and, div, type Expr, le, lt, mul, ne, or, select, sub, unary, xor } from "@residua/ir-core";
import type { Floats, Routine, RoutineWithFallback } from "./floats.js";

type Remainder = (floats: Floats, dividend: Expr, divisor: Expr) => Expr;

const byShortQuotient: Remainder = (floats, dividend, divisor) => {
  const quotient = floats.let("quotient", unary("trunc", div(dividend, divisor)));
  const head = floats.leadingBits(divisor, floats.halfPrecision);
  const rest = floats.let("rest", sub(sub(dividend, mul(quotient, head)), mul(quotient, sub(divisor, head))));
  // The division may have rounded up to a whole number.
  return select(lt(dividend, divisor), dividend, select(lt(rest, 0), add(rest, divisor), rest));
};

const byLongDivision: Remainder = ({ code }, dividend, divisor) => {
  const rest = code.mutable("rest", dividend);
  const step = code.mutable("step", divisor);
  code.while(le(add(step, step), rest), () => code.assign(step, add(step, step)));
  code.while(lt(divisor, step), () => {
    code.assign(rest, select(le(step, rest), sub(rest, step), rest));
    code.assign(step, mul(step, 0.5));
  });
  return select(le(divisor, rest), sub(rest, divisor), rest);
};

const needsLongDivision: Routine = (floats, x, y) => {
  const [dividend, divisor] = [floats.abs(x), floats.abs(y)];
  const isLong = lt(mul(divisor, 2 ** (floats.halfPrecision - 1)), dividend);
  const mayOverflow = lt(2 ** floats.exponentBias, dividend);
  return and(or(isLong, mayOverflow), and(lt(dividend, Infinity), lt(0, divisor)));
};

function remainder(finish: (rest: Expr, x: Expr, y: Expr) => Expr): RoutineWithFallback {
  const using =
    (method: Remainder): Routine =>
    (floats, x, y) =>
      finish(floats.let("signed", floats.withSignOf(method(floats, floats.abs(x), floats.abs(y)), x)), x, y);
  return { usual: using(byShortQuotient), isRare: needsLongDivision, rare: using(byLongDivision) };
}

export const mod: RoutineWithFallback = remainder((rest) => rest);
export const floorMod: RoutineWithFallback = remainder((rest, x, y) =>
  select(and(ne(rest, 0), xor(lt(x, 0), lt(y, 0))), add(rest, y), rest),
);

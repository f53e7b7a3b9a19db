// Sine, cosine and tangent take whole quarter turns off the angle, subtracting pi / 2 in parts so short that each
// product is exact (Cody and Waite). An angle too large for that goes to `reduceHugeAngle`.
import { add, and, div, type Expr, eq, lt, mul, select, shl, sub, unary, xor } from "@residua/ir-core";
import { ASIN, ATAN, COS, SIN } from "./coefficients.js";
import type { Floats, Routine, RoutineWithFallback } from "./floats.js";
import { type ReducedAngle, reduceHugeAngle, scaledPi } from "./huge-angle.js";

const QUARTER_TURN = Math.PI / 2;

/** How many bits the count of quarter turns may have, and how many short parts of pi / 2 that takes. */
const REDUCTION = { float32: { countBits: 15, parts: 5 }, float64: { countBits: 22, parts: 3 } };

function quarterTurnParts(floats: Floats): number[] {
  const { countBits, parts } = floats.pick(REDUCTION);
  const precision = 256;
  let rest = scaledPi(precision - 1);
  const found: number[] = [];
  for (let part = 1; part <= parts; part++) {
    const dropped = BigInt(precision + 1 - part * (floats.fractionBits + 1 - countBits));
    const head = (rest >> dropped) << dropped;
    found.push(Number(head) / 2 ** precision);
    rest -= head;
  }
  return [...found, Number(rest) / 2 ** precision];
}

function reduceAngle(floats: Floats, x: Expr): ReducedAngle {
  const n = floats.round(x, 1 / QUARTER_TURN);
  const rest = quarterTurnParts(floats).reduce((angle, part) => floats.mulAdd(n.value, -part, angle), x);
  return { quarters: n.bits, rest: floats.let("rest", rest) };
}

function sineAndCosine(floats: Floats, { rest }: ReducedAngle): { sine: Expr; cosine: Expr } {
  const square = floats.let("square", mul(rest, rest));
  return {
    sine: floats.let("sine", select(eq(rest, 0), rest, floats.oddSeries(rest, square, SIN))),
    cosine: floats.let("cosine", floats.polynomial(square, [1, ...floats.pick(COS)])),
  };
}

function sineOf(floats: Floats, angle: ReducedAngle): Expr {
  const { sine, cosine } = sineAndCosine(floats, angle);
  const size = select(eq(and(angle.quarters, 1), 0), sine, cosine);
  const sign = shl(and(angle.quarters, 2), floats.pick({ float32: 30, float64: 62 }));
  return floats.fromBits(xor(floats.bitsOf(size), sign));
}

function tangentOf(floats: Floats, angle: ReducedAngle): Expr {
  const { sine, cosine } = sineAndCosine(floats, angle);
  const isEven = floats.let("even", eq(and(angle.quarters, 1), 0));
  return div(select(isEven, sine, unary("neg", cosine)), select(isEven, cosine, sine));
}

const periodic = (of: (floats: Floats, angle: ReducedAngle) => Expr): RoutineWithFallback => ({
  usual: (floats, x) => of(floats, reduceAngle(floats, x)),
  isRare: (floats, x) => {
    const size = floats.abs(x);
    return and(lt(1.5 * 2 ** floats.pick(REDUCTION).countBits, size), lt(size, Infinity));
  },
  rare: (floats, x) => of(floats, reduceHugeAngle(floats, x)),
});

export const sin: RoutineWithFallback = periodic(sineOf);
export const cos: RoutineWithFallback = periodic((floats, { quarters, rest }) =>
  sineOf(floats, { quarters: floats.let("quarters", add(quarters, 1)), rest }),
);
export const tan: RoutineWithFallback = periodic(tangentOf);

export const atan: Routine = (floats, x) => {
  const size = floats.abs(x);
  const isSteep = floats.let("steep", lt(1, size));
  const slope = floats.let("slope", select(isSteep, div(1, size), size));
  const angle = floats.oddSeries(slope, floats.let("square", mul(slope, slope)), ATAN);
  return floats.withSignOf(select(isSteep, sub(QUARTER_TURN, angle), angle), x);
};

/** `asin(|x|)` up to 1/2, and past that half of `acos(|x|)`. */
function arc(floats: Floats, x: Expr): { isSteep: Expr; angle: Expr } {
  const size = floats.abs(x);
  const isSteep = floats.let("steep", lt(0.5, size));
  const square = floats.let("square", select(isSteep, mul(sub(1, size), 0.5), mul(size, size)));
  const sine = floats.let("sine", select(isSteep, unary("sqrt", square), size));
  return { isSteep, angle: floats.oddSeries(sine, square, ASIN) };
}

export const asin: Routine = (floats, x) => {
  const { isSteep, angle } = arc(floats, x);
  return floats.withSignOf(select(isSteep, floats.mulAdd(angle, -2, QUARTER_TURN), angle), x);
};

export const acos: Routine = (floats, x) => {
  const { isSteep, angle } = arc(floats, x);
  const steep = select(lt(x, 0), floats.mulAdd(angle, -2, Math.PI), add(angle, angle));
  return select(isSteep, steep, sub(QUARTER_TURN, floats.withSignOf(angle, x)));
};

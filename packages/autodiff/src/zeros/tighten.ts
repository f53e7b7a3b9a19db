// Fourier-Motzkin elimination. To bound one axis, each of the others is removed in turn by adding every inequality that
// bounds it below to every one that bounds it above. Where a lower and an upper bound that are left lie a constant
// apart, and closer than the axis is long, the axis is made to start at the lower one.
import { add, ceilDiv, constantOf, type Expr, floorDiv, int, max, mul, neg, sub } from "@residua/ir-core";
import { affineIn } from "./affine.js";
import type { System } from "./system.js";

/** The sum of each coefficient times its axis, and of `rest`, is not negative. */
interface Inequality {
  readonly coefficients: readonly number[];
  readonly rest: Expr;
}

/** Each elimination may square their number. Dropping some only loosens the bounds. */
const MOST_INEQUALITIES = 64;

function inequalityOf(slack: Expr, { axes }: System): Inequality[] {
  const affine = affineIn(slack, axes);
  const coefficients = axes.map((axis) =>
    constantOf(affine?.terms.find((t) => t.axis === axis)?.coefficient ?? int(0)),
  );
  return affine?.terms.length && coefficients.every((c) => c !== undefined)
    ? [{ coefficients, rest: affine.rest }]
    : [];
}

function slackOf(condition: Expr): Expr[] {
  if (condition.kind !== "binary" || condition.a.type !== "index") return [];
  const gap = sub(condition.b, condition.a);
  return condition.op === "le" ? [gap] : condition.op === "lt" ? [sub(gap, 1)] : [];
}

function withoutAxis(inequalities: readonly Inequality[], axis: number): Inequality[] {
  const withSign = (sign: number) => inequalities.filter(({ coefficients }) => Math.sign(coefficients[axis]!) === sign);
  const combined = withSign(1).flatMap((lower) =>
    withSign(-1).map((upper) => {
      const [p, q] = [-upper.coefficients[axis]!, lower.coefficients[axis]!];
      const coefficients = lower.coefficients.map((c, i) => p * c + q * upper.coefficients[i]!);
      return { coefficients, rest: add(mul(lower.rest, p), mul(upper.rest, q)) };
    }),
  );
  const useful = combined.filter(({ coefficients }) => coefficients.some((c) => c !== 0));
  return [...withSign(0), ...useful].slice(0, MOST_INEQUALITIES);
}

/** Shortens the axis at `place`, and returns whether it could. */
function tightenAxis(system: System, place: number): boolean {
  const { axes, analyser } = system;
  const axis = axes[place]!;
  const stated = system.conditions.flatMap(slackOf).flatMap((slack) => inequalityOf(slack, system));
  if (stated.every(({ coefficients }) => coefficients[place] === 0)) return false;
  const ranges = axes
    .filter((_, i) => stated.some(({ coefficients }) => coefficients[i] !== 0))
    .flatMap(({ variable, extent }) => [variable, sub(sub(extent, 1), variable)])
    .flatMap((slack) => inequalityOf(slack, system));
  const bounds = axes.reduce((left, _, i) => (i === place ? left : withoutAxis(left, i)), [...ranges, ...stated]);
  const lows = bounds.flatMap(({ coefficients: { [place]: c }, rest }) => (c! > 0 ? [ceilDiv(neg(rest), c!)] : []));
  const highs = bounds.flatMap(({ coefficients: { [place]: c }, rest }) => (c! < 0 ? [floorDiv(rest, -c!)] : []));
  let best: { start: Expr; length: number } | undefined;
  const longest = Number(analyser.bounds(axis.extent).max);
  for (const start of lows)
    for (const end of highs) {
      const length = Number(analyser.bounds(add(sub(end, start), 1)).max);
      if (length < (best?.length ?? longest)) best = { start: analyser.simplify(start), length };
    }
  if (!best) return false;
  const shifted = system.introduce(axis.variable, max(best.length, 0), sub(axis.variable, best.start));
  system.eliminate(axis, add(shifted, best.start));
  return true;
}

/** Returns whether any axis became shorter. */
export function tighten(system: System): boolean {
  return [...system.axes.keys()].filter((place) => tightenAxis(system, place)).length > 0;
}

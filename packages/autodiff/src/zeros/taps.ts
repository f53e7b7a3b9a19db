// The gradient of a strided window that sums over no channels, as in pooling or a depthwise convolution. Only a few taps
// reach each element, and which ones depends on its phase: its position modulo the stride. So the sum is written out
// for each phase. The result is elementwise, has no term that is zero, and can be fused with what reads it.
import {
  type Axis,
  add,
  ceilDiv,
  constantOf,
  type Expr,
  eq,
  floorDiv,
  floorMod,
  forEachPart,
  guarded,
  int,
  isFloorDivision,
  mentions,
  mul,
  substitute,
  type Variable,
  variable,
} from "@residua/ir-core";
import { analyserOver, conjunctsOf, isZero, pointCount, underGuards, zeroLike } from "../graph/scope.js";
import type { Summation } from "./domain.js";
import { beyondBounds, readPadded } from "./padding.js";

/** Phases times taps. Past this, the kernel would be too long to compile quickly. */
const MOST_COMBINATIONS = 100;
/** A sum over more channels than this is better left to a register tile. */
const MOST_CHANNELS = 3;

/** An outer axis as `period * step + phase`. */
interface Period {
  readonly axis: Axis;
  readonly period: number;
  readonly step: Axis;
}

function periodsOf({ value, conditions, outside }: Summation, outer: readonly Axis[]): Period[] {
  return outer.flatMap((axis) => {
    let period = 1;
    for (const e of [value, ...conditions, ...outside])
      forEachPart(e, (part) => {
        if (isFloorDivision(part) && mentions(part.a, axis.variable))
          period = Math.max(period, constantOf(part.b) ?? 1);
      });
    const step = { variable: variable(`${axis.variable.name}_step`), extent: ceilDiv(axis.extent, period) };
    return period > 1 ? [{ axis, period, step }] : [];
  });
}

/** Every list with a number below each of `counts`, in row-major order. */
const pointsBelow = (counts: readonly number[]): number[][] =>
  counts.reduce<number[][]>(
    (points, count) => points.flatMap((point) => Array.from({ length: count }, (_, i) => [...point, i])),
    [[]],
  );

/** Chooses among `values`, which has one for each combination of phases. */
function byPhase([first, ...others]: readonly Period[], values: readonly Expr[]): Expr {
  if (!first) return values[0]!;
  const size = values.length / first.period;
  const arms = Array.from({ length: first.period }, (_, i) => byPhase(others, values.slice(i * size, (i + 1) * size)));
  return arms.reduceRight((later, arm, phase) =>
    isZero(arm) && isZero(later) ? arm : guarded(eq(floorMod(first.axis.variable, first.period), phase), arm, later),
  );
}

/** `sum` at a point of `outer`, with no reduction left. It gives nothing where the sum is long, or has no phases. */
export function writeOutTaps(sum: Summation, outer: readonly Axis[]): Expr | undefined {
  const conditions = [...sum.outside, ...sum.conditions];
  const periods = conditions.length > 0 ? periodsOf(sum, outer) : [];
  const lengths = sum.axes.map(({ extent }) => constantOf(extent) ?? Number.POSITIVE_INFINITY);
  const strides = periods.map(({ period }) => period);
  if (periods.length === 0 || [...lengths, ...strides].reduce((a, b) => a * b) > MOST_COMBINATIONS) return undefined;
  const channels = sum.axes.filter((axis) => !conditions.some((condition) => mentions(condition, axis.variable)));
  if (constantOf(pointCount(channels))! > MOST_CHANNELS) return undefined;

  const box = outer.map((axis) => periods.find((each) => each.axis === axis)?.step ?? axis);
  const analyser = analyserOver(box);
  const phases = pointsBelow(strides);
  const terms = phases.flatMap((phase) =>
    pointsBelow(lengths).flatMap((tap) => {
      const values = new Map<Variable, Expr>([
        ...periods.map(
          ({ axis, period, step }, i) => [axis.variable, add(mul(step.variable, period), phase[i]!)] as const,
        ),
        ...sum.axes.map((axis, i) => [axis.variable, int(tap[i]!)] as const),
      ]);
      const atTap = (e: Expr) => analyser.simplify(substitute(e, values));
      const tests = conditions.map(atTap).flatMap(conjunctsOf);
      if (tests.some(isZero)) return [];
      const value = atTap(sum.value);
      return [{ phase, value, tests: beyondBounds(tests, value, analyser) }];
    }),
  );
  const padded = readPadded(
    terms.map(({ value }) => value),
    box,
  );
  if (!padded) return undefined;
  const sums = phases.map((phase) => {
    const own = terms.flatMap((term, i) => (term.phase === phase ? [underGuards(term.tests, padded[i]!)] : []));
    return own.length === 0 ? zeroLike(sum.value) : own.reduce((total, term) => add(total, term));
  });
  const steps = new Map(periods.map(({ axis, period, step }) => [step.variable, floorDiv(axis.variable, period)]));
  return substitute(byPhase(periods, sums), steps);
}

// Zero elimination. A derived gradient is a sum over all the points of the forward pass, of which an equation keeps a
// few. The equation is solved, so that only those are visited; and what is left is put in the form that the forward
// pass has, a sum of products with affine subscripts and no test inside, so that it gets the same schedule.

import type { Analyser } from "@residua/arith";
import {
  type Axis,
  type Compute,
  type Expr,
  isFloorDivision,
  mapChildren,
  mentions,
  read,
  reduce,
  somePart,
  sourcesOf,
} from "@residua/ir-core";
import {
  analyserOver,
  axesOf,
  bindAxes,
  hasReduction,
  isBox,
  isUnit,
  isZero,
  pointCount,
  staysInBounds,
  sumOver,
  tabulate,
  underGuards,
} from "../graph/scope.js";
import { estimateCost, pointsIn } from "./cost.js";
import { type Summation, simplifyReduction, simplifySum, writeSum } from "./domain.js";
import { isEquation } from "./equations.js";
import { extractIfCheaper, extractReductions, extractTensor, tabulateScope } from "./extract.js";
import { inlineTailCall, inlineTensors } from "./inline.js";
import { liftNonzero } from "./nonzero.js";
import { padFactors } from "./padding.js";
import { type Phased, splitPhases } from "./phases.js";
import { isSum } from "./reducers.js";
import type { Domain } from "./system.js";
import { writeOutTaps } from "./taps.js";

/** Padding may add this many multiplications for each that is needed. */
const MOST_PADDED_WORK = 1.2;
/** A gather may take this many iterations for each term and each element. */
const MOST_VISITS = 12;

interface Arranged {
  readonly tensor: Compute;
  /** Whether a test or a division is left inside the sum. */
  readonly irregular: boolean;
}

const isProduct = (e: Expr) => e.kind === "binary" && e.op === "mul" && e.type !== "index";

const fromPhases = (name: string, outer: readonly Axis[], phased: Phased, phases: Compute): Compute =>
  phased.outer === outer ? phases : tabulateScope(name, read(phases, phased.places), { axes: outer, guards: [] });

function arrange(name: string, outer: readonly Axis[], given: Summation): Arranged {
  // Where terms are only added, the windows of `splitPhases` waste little, and suit the layout of their source better.
  const taps = given.axes.length === 0 || somePart(given.value, isProduct) ? writeOutTaps(given, outer) : undefined;
  if (taps) return { tensor: tabulateScope(name, taps, { axes: outer, guards: [] }), irregular: false };
  if (given.axes.length === 0 || given.outside.some(isZero))
    return { tensor: tabulateScope(name, writeSum(given), { axes: outer, guards: [] }), irregular: false };
  const phaseTests = given.outside.filter((condition) => somePart(condition, isFloorDivision));
  if (given.conditions.length === 0 && phaseTests.length > 0 && phaseTests.every(isEquation)) {
    // Only one phase has terms, as under a strided 1x1 convolution: they are summed densely, and then spread out.
    const value = extractIfCheaper(name, sumOver(given.axes, given.value), { axes: outer, guards: given.outside });
    if (value.kind === "read") return arrange(name, outer, { ...given, axes: [], value });
  }
  const phased = splitPhases(given, outer);
  const { axes, conditions, outside, value } = padFactors(phased.sum, phased.outer, phased.wanted);
  const scope = { axes: phased.outer, guards: outside };
  const total = extractIfCheaper(name, sumOver(axes, underGuards(conditions, value)), scope);
  const phases = extractReductions(tabulateScope(name, total, scope));
  return {
    tensor: fromPhases(name, outer, phased, phases),
    irregular: conditions.length > 0 || somePart(value, isFloorDivision),
  };
}

/** The sum with its tests left inside. With no channels to sum first, they cost less than a tensor of all the products. */
function unpadded(name: string, outer: readonly Axis[], given: Summation): Compute {
  const phased = splitPhases(given, outer);
  const { axes, conditions, outside, value } = phased.sum;
  const total = sumOver(axes, underGuards([...phased.wanted, ...outside, ...conditions], value));
  return fromPhases(name, outer, phased, tabulateScope(name, total, { axes: phased.outer, guards: [] }));
}

/**
 * The same sum in two stages. The first sums over the axes that no condition mentions, at each point of the others,
 * and so multiplies exactly as often as the forward pass. The second only adds those partial sums up.
 */
function inTwoStages(
  name: string,
  outer: readonly Axis[],
  { axes, conditions }: Domain,
  term: Expr,
): Compute | undefined {
  const tied = axes.filter(({ variable }) => conditions.some((condition) => mentions(condition, variable)));
  if (!isBox(axes) || !staysInBounds(term, analyserOver([...outer, ...axes]))) return undefined;
  const free = axes.filter((axis) => !tied.includes(axis));
  if (isUnit(pointCount(free)))
    return unpadded(name, outer, simplifySum({ axes, conditions }, term, analyserOver(outer)));
  const partial = extractTensor("partial", sumOver(free, term), { axes: [...outer, ...tied], guards: [] });
  return arrange(name, outer, simplifySum({ axes: tied, conditions }, partial, analyserOver(outer))).tensor;
}

/**
 * At each point of `outer`, the sum of `term` over `domain`. Where it `searches` for its terms, by an equation that is
 * not solved or among many that fail a test, a scatter over `domain` is the better way.
 */
export function gather(
  name: string,
  outer: readonly Axis[],
  domain: Domain,
  term: Expr,
): { tensor: Compute; searches: boolean } {
  const sum = simplifySum(domain, term, analyserOver(outer));
  const { tensor: direct, irregular } = arrange(name, outer, sum);
  if (sum.conditions.some(isEquation)) return { tensor: direct, searches: true };
  if (sum.conditions.length + sum.outside.length === 0) return { tensor: direct, searches: false };

  const given = sourcesOf(tabulate(name, [], term));
  const costed = (tensor: Compute) => ({ tensor, ...estimateCost([tensor], undefined, given) });
  const needed = costed(tabulate(name, [], sumOver(domain.axes, term)));
  let best = costed(direct);
  if (needed.multiplications > 0 && (irregular || best.multiplications > MOST_PADDED_WORK * needed.multiplications)) {
    const staged = inTwoStages(name, outer, domain, term);
    const other = staged && costed(staged);
    if (other && other.multiplications <= best.multiplications) best = other;
  }
  return { tensor: best.tensor, searches: best.iterations > MOST_VISITS * (needed.iterations + pointsIn(outer)) };
}

/** `e` with each of its reductions simplified, innermost first. */
function simplifyReductions(e: Expr, analyser: Analyser): Expr {
  if (e.kind !== "reduce") return mapChildren(e, (child) => simplifyReductions(child, analyser));
  const body = analyser.scoped(() => simplifyReductions(e.body, bindAxes(analyser, e.axes)));
  return simplifyReduction(reduce(e.reducer, e.axes, body) as typeof e, analyser);
}

/** A mask or a Jacobian, whose condition is of use only inside the sum that reads it. */
const isMostlyZero = ({ body }: Compute) => !hasReduction(body) && liftNonzero(body).conditions.length > 0;

/** A tensor with the elements of `tensor`, in which no sum runs over terms that a condition on the indices makes zero. */
export function eliminateZeros(tensor: Compute): Compute {
  const outer = axesOf(tensor);
  const analyser = analyserOver(outer);
  const { conditions: guards, value } = liftNonzero(inlineTensors(inlineTailCall(tensor).body, isMostlyZero));
  if (value.kind === "reduce" && isSum(value, analyser)) {
    const inner = analyser.scoped(() => simplifyReductions(value.body, bindAxes(analyser, value.axes)));
    const { conditions, value: term } = liftNonzero(inner);
    const domain = { axes: value.axes, conditions: [...guards, ...conditions] };
    return extractReductions(gather(tensor.name, outer, domain, term).tensor);
  }
  const lifted = liftNonzero(underGuards(guards, simplifyReductions(value, analyser)));
  const body = analyser.simplify(underGuards(lifted.conditions, lifted.value));
  return extractReductions(tabulate(tensor.name, outer, body));
}

// Solves the equations of a domain by removing one axis for each. A general solver would do, but it mixes axes, and
// the schedules want them as they were. So each step here keeps every other axis, or a stride of it: the axis that
// goes is the longest, which leaves the fewest points to visit.
import {
  add,
  type Binary,
  ceilDiv,
  constantOf,
  type Expr,
  eq,
  exprEquals,
  floorDiv,
  floorMod,
  forEachPart,
  isFloorDivision,
  le,
  lt,
  mentions,
  mul,
  neg,
  replaceParts,
  sub,
} from "@residua/ir-core";
import { conjunctsOf, isZero, mentionsAny } from "../graph/scope.js";
import { type AffineTerm, affineIn, sumOfTerms } from "./affine.js";
import type { System } from "./system.js";

/** The sum of `terms` is `total`, which mentions no axis. */
interface Equation {
  readonly terms: readonly AffineTerm[];
  readonly total: Expr;
}

export const isEquation = (e: Expr): e is Binary => e.kind === "binary" && e.op === "eq" && e.a.type === "index";

function firstDivision(system: System): Binary | undefined {
  let found: Binary | undefined;
  for (const equation of system.conditions.filter(isEquation))
    forEachPart(equation, (part) => {
      if (found || !isFloorDivision(part) || !mentionsAny(part.a, system.axes) || mentionsAny(part.b, system.axes))
        return;
      const { min, max } = system.rangeOf(part.a);
      if (min && max && affineIn(part.a, system.axes) && system.analyser.prove(lt(0, part.b))) found = part;
    });
  return found;
}

/** Makes the quotient and remainder of each division in an equation axes of their own, tied by one more equation. */
export function eliminateDivisions(system: System): void {
  for (let division = firstDivision(system); division; division = firstDivision(system)) {
    const { a, b } = division;
    const { min, max } = system.rangeOf(a);
    const near = system.axes.find(({ variable }) => mentions(a, variable))!.variable;
    const first = system.analyser.simplify(floorDiv(min!, b));
    const remainder = system.introduce(near, b, floorMod(a, b));
    const steps = system.introduce(near, add(sub(floorDiv(max!, b), first), 1), sub(floorDiv(a, b), first));
    system.implied.add(steps);
    const quotient = add(steps, first);
    const replace = (part: Expr) => {
      if (!isFloorDivision(part) || !exprEquals(part.a, a) || !exprEquals(part.b, b)) return undefined;
      return part.op === "floorDiv" ? quotient : remainder;
    };
    system.conditions = system.conditions.map((condition) => replaceParts(condition, replace));
    system.conditions.push(eq(a, add(mul(quotient, b), remainder)));
  }
}

const gcd = (a: number, b: number): number => (b === 0 ? Math.abs(a) : gcd(b, a % b));
const lengthOf = ({ axis }: AffineTerm) => constantOf(axis.extent) ?? Number.MAX_SAFE_INTEGER;
const magnitudeOf = ({ coefficient }: AffineTerm) => Math.abs(constantOf(coefficient) ?? Number.NaN);
const signed = ({ coefficient }: AffineTerm, e: Expr) => ((constantOf(coefficient) ?? 1) < 0 ? neg(e) : e);

/** The `x` for which `x * a` leaves 1 when divided by `modulus`, with which `a` has no common factor. */
function inverse(a: number, modulus: number): number {
  let [remainder, next, x, nextX] = [((a % modulus) + modulus) % modulus, modulus, 1, 0];
  while (next !== 0) {
    const times = Math.floor(remainder / next);
    [remainder, next, x, nextX] = [next, remainder - times * next, nextX, x - times * nextX];
  }
  return ((x % modulus) + modulus) % modulus;
}

/** Where the other terms together never span one step of some axis, that axis is a digit of the total. */
function solveAsDigit(system: System, { terms, total }: Equation): boolean {
  for (const term of terms) {
    const others = sumOfTerms(terms.filter((other) => other !== term));
    const { min, max } = system.rangeOf(others);
    const step = signed(term, term.coefficient);
    if (!min || !max || !system.within((analyser) => analyser.prove(lt(sub(max, min), step)))) continue;
    system.conditions.push(...conjunctsOf(eq(sub(others, min), floorMod(sub(total, min), step))));
    system.eliminate(term.axis, signed(term, floorDiv(sub(total, min), step)));
    return true;
  }
  return false;
}

function divideThrough(system: System, { terms, total }: Equation): boolean {
  const divisor = terms.every(magnitudeOf) ? terms.map(magnitudeOf).reduce(gcd) : 1;
  if (divisor === 1) return false;
  const divided = terms.map(({ axis, coefficient }) => ({ axis, coefficient: floorDiv(coefficient, divisor) }));
  system.conditions.push(eq(floorMod(total, divisor), 0), eq(sumOfTerms(divided), floorDiv(total, divisor)));
  return true;
}

/** In `stride * o + d * r = i`, only every `stride`th `r` leaves a whole `o`: so `r` is stepped, and `o` follows. */
function solveWithStride(system: System, pivot: AffineTerm, { terms, total }: Equation): boolean {
  const stride = magnitudeOf(pivot);
  const isCoprime = (term: AffineTerm) => magnitudeOf(term) > 0 && gcd(stride, magnitudeOf(term)) === 1;
  const partner = stride > 1 ? terms.find(isCoprime) : undefined;
  if (!partner) return false;
  const { variable, extent } = partner.axis;
  const factor = constantOf(partner.coefficient)!;
  const remaining = sub(total, sumOfTerms(terms.filter((term) => term !== pivot && term !== partner)));
  const phase = floorMod(mul(remaining, inverse(factor, stride)), stride);
  const steps = system.introduce(variable, ceilDiv(extent, stride), floorDiv(variable, stride));
  const whole = floorDiv(factor === 1 ? remaining : sub(remaining, mul(phase, factor)), stride);
  system.eliminate(partner.axis, add(mul(steps, stride), phase));
  system.eliminate(pivot.axis, signed(pivot, sub(whole, mul(steps, factor))));
  return true;
}

function solveForLongest(system: System, equation: Equation): boolean {
  const { terms, total } = equation;
  const isUnitStep = (term: AffineTerm) => Number(magnitudeOf(term) === 1);
  for (const pivot of terms.toSorted((a, b) => lengthOf(b) - lengthOf(a) || isUnitStep(b) - isUnitStep(a))) {
    if (solveWithStride(system, pivot, equation)) return true;
    if (!isUnitStep(pivot)) continue;
    system.eliminate(pivot.axis, signed(pivot, sub(total, sumOfTerms(terms.filter((term) => term !== pivot)))));
    return true;
  }
  return false;
}

/** Uses up the shortest equation that can be solved, and returns whether there was one. */
function solveOne(system: System): boolean {
  const candidates = system.conditions.filter(isEquation).flatMap((condition) => {
    const affine = affineIn(sub(condition.a, condition.b), system.axes);
    const terms = affine?.terms.filter(({ coefficient }) => !isZero(coefficient)) ?? [];
    return affine && terms.length > 0 ? [{ condition, terms, total: neg(affine.rest) }] : [];
  });
  for (const { condition, terms, total } of candidates.sort((a, b) => a.terms.length - b.terms.length)) {
    const flip = terms.every(({ coefficient }) => system.analyser.prove(le(coefficient, 0)));
    const turned = (e: Expr) => system.analyser.simplify(flip ? neg(e) : e);
    const equation = {
      terms: terms.map(({ axis, coefficient }) => ({ axis, coefficient: turned(coefficient) })),
      total: turned(total),
    };
    const before = system.conditions;
    system.conditions = before.filter((other) => other !== condition);
    if (solveAsDigit(system, equation) || divideThrough(system, equation) || solveForLongest(system, equation))
      return true;
    system.conditions = before;
  }
  return false;
}

export function solveEquations(system: System): void {
  while (solveOne(system));
}

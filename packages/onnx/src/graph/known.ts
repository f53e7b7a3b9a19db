// What converters ask of an operand that shapes the result.
import { type Expr, elementAt, fromBytes, int, isFloat, refuse } from "@residua/ir-core";
import { evaluateRecipe, MAX_LIST } from "./evaluate.js";
import { CONSTANT, demandSettled, FROM_SIZES, type Origin, VARYING } from "./origin.js";
import { isPerValue } from "./per-value.js";
import { elementsOf, literalElements } from "./symbolic.js";
import type { Value } from "./value.js";

function checkLength(value: Value, what: string): void {
  if (value.count! > MAX_LIST) refuse(`expected at most ${MAX_LIST} numbers for ${what}, got ${value.count}`);
}

/** The elements of `value`, which must be the same in every run. */
export function numbersOf(value: Value, what: string): number[] {
  checkLength(value, what);
  const { origin } = value.parts;
  const tensor =
    origin === CONSTANT && !value.constant
      ? evaluateRecipe(value.parts.recipe!)
      : fromBytes(value.constant ?? literalElements(value) ?? demandSettled(origin, what));
  return Array.from({ length: tensor.data.length }, (_, position) => Number(elementAt(tensor, position)));
}

export function numberOf(value: Value, what: string): number {
  const numbers = numbersOf(value, what);
  return numbers.length === 1 ? numbers[0]! : refuse(`expected one number for ${what}, got ${numbers.length}`);
}

/** The one element of a constant that is at hand. */
export const constantScalar = (value: Value | undefined): number | undefined =>
  value?.constant && value.count === 1 ? Number(elementAt(fromBytes(value.constant), 0)) : undefined;

/** The elements of an integer tensor as expressions. Those that only a run can know are read from it then. */
function runTimeIntegersOf(value: Value, what: string): Expr[] {
  if (isFloat(value.dtype)) refuse(`expected integers for ${what}, got ${value.dtype}`);
  if (value.parts.origin === CONSTANT)
    return numbersOf(value, what).map((each) =>
      int(Math.sign(each) * Math.min(Math.abs(each), Number.MAX_SAFE_INTEGER)),
    );
  checkLength(value, what);
  const elements = elementsOf(value);
  return Array.from({ length: value.count ?? demandSettled(value.parts.origin, `the length of ${what}`) }, (_, i) => {
    const element = elements[i];
    if (element) return element.kind === "literal" ? int(element.value) : element.top;
    return value.graph.perValue.name("integer", () => value.reshape([-1]).at(0, i));
  });
}

/** Likewise, but where an input of the model sets them, the model is specialised: kernels are better for static shapes. */
export function integersOf(value: Value, what: string): Expr[] {
  const { origin } = value.parts;
  if (origin.settings.length > 0) {
    const elements = elementsOf(value);
    if (elements.length !== value.count || elements.includes(undefined)) demandSettled(origin, what);
  }
  return runTimeIntegersOf(value, what);
}

export const integerOf = (value: Value, what: string): Expr => integersOf(value.scalar(), what)[0]!;
export const runTimeIntegerOf = (value: Value, what: string): Expr => runTimeIntegersOf(value.scalar(), what)[0]!;

/** An extent that has to be the same in every run. */
export function staticExtent(value: Value, axis: number, what: string): number {
  const extent = value.extent(axis);
  return extent.kind === "literal" ? Number(extent.value) : demandSettled(originOfExtent(extent), what);
}

const originOfExtent = (extent: Expr): Origin => (isPerValue(extent) ? VARYING : FROM_SIZES);

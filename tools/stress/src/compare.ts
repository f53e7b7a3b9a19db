import { elementAt, isFloat, isHalf, type Scalar, type TensorValue } from "@residua/ir-core";
import type { Sample, Tolerance } from "./sample.js";

/** A result as the library or the interpreter gives it. */
export type Result = Scalar | boolean | TensorValue | readonly Result[] | { ctor: string; fields: readonly Result[] };

/** What a run gave, or why it was refused. */
export type Outcome = { readonly value: Result } | { readonly refusal: string };

function isClose(got: Scalar, expected: Scalar, { relative, scale }: Tolerance): boolean {
  if (got === expected || Object.is(got, expected)) return true;
  if (typeof got !== "number" || typeof expected !== "number" || !Number.isFinite(expected)) return false;
  return Math.abs(got - expected) <= relative * (Math.abs(expected) + scale);
}

const EXACT: Tolerance = { relative: 0, scale: 0 };

function tensorDifference(got: TensorValue, expected: TensorValue, tolerance: Tolerance): string | undefined {
  const describe = ({ dtype, shape, data }: TensorValue) => `${dtype} (${shape.join(", ")}) of ${data.length}`;
  if (describe(got) !== describe(expected)) return `${describe(got)}, expected ${describe(expected)}`;
  let allowed = isFloat(expected.dtype) ? tolerance : EXACT;
  for (let i = 0; allowed.relative > 0 && !isHalf(expected.dtype) && i < expected.data.length; i++) {
    const size = Math.abs(expected.data[i] as number);
    if (size > allowed.scale && Number.isFinite(size)) allowed = { ...allowed, scale: size };
  }
  for (let i = 0; i < expected.data.length; i++)
    if (!isClose(elementAt(got, i), elementAt(expected, i), allowed))
      return `element ${i} of ${describe(got)} is ${elementAt(got, i)}, expected ${elementAt(expected, i)}`;
  return undefined;
}

const isList = Array.isArray as <A>(value: A | readonly A[]) => value is readonly A[];
const headOf = (value: Result) =>
  isList(value)
    ? `a tuple of ${value.length}`
    : typeof value === "object" && "ctor" in value
      ? value.ctor
      : typeof value;

function valueDifference(got: Result, expected: Result, tolerance: Sample["tolerance"]): string | undefined {
  if (headOf(got) !== headOf(expected)) return `${headOf(got)}, expected ${headOf(expected)}`;
  if (typeof expected !== "object")
    return isClose(got as Scalar, expected as Scalar, tolerance as Tolerance)
      ? undefined
      : `${got}, expected ${expected}`;
  if ("dtype" in expected) return tensorDifference(got as TensorValue, expected, tolerance as Tolerance);
  const fieldsOf = (value: Result) => (isList(value) ? value : (value as { fields: readonly Result[] }).fields);
  for (const [i, field] of fieldsOf(expected).entries()) {
    const found = valueDifference(fieldsOf(got)[i]!, field, isList(tolerance) ? tolerance[i]! : tolerance);
    if (found) return `field ${i}: ${found}`;
  }
  return undefined;
}

/** The first difference, in words. Two refusals agree, whatever they say. */
export function difference(got: Outcome, expected: Outcome, tolerance: Sample["tolerance"]): string | undefined {
  if ("refusal" in expected)
    return "refusal" in got ? undefined : `a result, expected the refusal: ${expected.refusal}`;
  return "refusal" in got ? `refused: ${got.refusal}` : valueDifference(got.value, expected.value, tolerance);
}

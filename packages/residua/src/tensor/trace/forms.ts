// A form is the structure of a value: arrays and objects, with a spec at each leaf.
import {
  type Atom,
  type Dim,
  int,
  printType,
  size,
  type TensorType,
  type Type,
  tensorType,
  typesFit,
  type Work,
} from "@residua/ir-core";
import { sameExtent } from "@residua/ops";
import { type DType, mismatch, type Path, showValue, type Value } from "@residua/runtime";
import { fail, located } from "../errors.js";
import { checkedArray, checkedDType, isArrayValue, isLiteral } from "../values/arrays.js";
import { Size } from "../values/size.js";
import type { TensorOf } from "../values/tensor.js";
import { likelyDType, operandAtom, TracedTensor, tensorAt } from "../values/traced-tensor.js";
import { type Recorded, recording } from "./recording.js";

/** Describes an argument or a field. A traced function sees it as a `T`. */
export abstract class Spec<T = unknown> {
  declare readonly traced: T;
  abstract readonly type: Type;

  /** The traced value that `atom` is. */
  abstract wrap(atom: Atom): unknown;
}

export class TensorSpec<T = unknown> extends Spec<T> {
  constructor(readonly type: TensorType) {
    super();
  }

  wrap(atom: Atom): TracedTensor {
    return tensorAt(atom);
  }
}

/** The spec of a list or of a data type. */
export abstract class StructureSpec<T = unknown> extends Spec<T> {
  /** The forms directly inside a value. */
  abstract inner(): readonly Form[];
  /** Adds the definition of this type to the program. */
  abstract declare(): void;
  /** From the user's notation to the runtime's. `ancestors` are the values that hold this one. */
  abstract inward(value: unknown, path: Path, ancestors: Set<unknown>): Work<Value>;
  abstract outward(value: Value): Work<unknown>;
}

/** A list or a value of a data type, inside a traced function. */
export abstract class Structured {
  constructor(
    readonly spec: Spec,
    readonly recorded: Recorded,
  ) {}
}

export interface Group {
  readonly kind: "array" | "object" | "nothing";
  readonly keys: readonly string[];
  readonly parts: readonly Form[];
}

export type Form = Spec | Group;

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

const isLoose = (value: unknown): boolean => isLiteral(value) || value instanceof Size;
const stepTo = (group: Group, key: string) => (group.kind === "array" ? Number(key) : `.${key}`);

/** The form of the first of `candidates`, except that a literal gives way to what another has in its place. */
export const formOf = (...candidates: readonly unknown[]): Form => formWithin(candidates, []);

function formWithin(candidates: readonly unknown[], ancestors: readonly unknown[]): Form {
  const value = isLoose(candidates[0]) ? (candidates.find((other) => !isLoose(other)) ?? candidates[0]) : candidates[0];
  if (value instanceof Spec) return value;
  if (value instanceof Structured) return value.spec;
  if (value instanceof TracedTensor) return new TensorSpec(value.type);
  if (isArrayValue(value)) return new TensorSpec(tensorType(value.dtype, checkedArray(value).shape));
  if (isLoose(value)) return new TensorSpec(tensorType(likelyDType(value)));
  if (value === undefined) return { kind: "nothing", keys: [], parts: [] };
  if (value instanceof Promise) fail("a traced function cannot be async");
  if (!Array.isArray(value) && !isPlainObject(value))
    fail(`expected tensors, or plain arrays and objects of them, got ${showValue(value)}`);
  const keys = Object.keys(value);
  if (ancestors.includes(value))
    fail("expected tensors, or plain arrays and objects of them, got one that holds itself");
  const within = [...ancestors, value];
  const parts = keys.map((key) =>
    formWithin(
      candidates.map((other) => (other as Record<string, unknown>)?.[key]),
      within,
    ),
  );
  return { kind: Array.isArray(value) ? "array" : "object", keys, parts };
}

export const specsOf = (form: Form): Spec[] => (form instanceof Spec ? [form] : form.parts.flatMap(specsOf));
export const typesOf = (form: Form): Type[] => specsOf(form).map((spec) => spec.type);

/** The keys that lead to each leaf, joined by dots. */
export function namesOf(form: Form, prefix = ""): string[] {
  if (form instanceof Spec) return [prefix];
  return form.parts.flatMap((part, i) => namesOf(part, prefix ? `${prefix}.${form.keys[i]}` : form.keys[i]!));
}

function checkGroup(group: Group, value: unknown, path: Path): void {
  const { kind, keys } = group;
  if (kind === "nothing" && value !== undefined) mismatch(path, "nothing", showValue(value));
  if (kind === "array" && (!Array.isArray(value) || value.length !== keys.length))
    mismatch(path, `an array of ${keys.length}`, value instanceof TracedTensor ? `${value}` : showValue(value));
  if (kind !== "object") return;
  if (typeof value !== "object" || value === null || value instanceof TracedTensor)
    mismatch(path, `an object with {${keys.join(", ")}}`, showValue(value));
  const missing = keys.find((key, i) => !(key in value) && specsOf(group.parts[i]!).length > 0);
  if (missing !== undefined) mismatch(path, `an object with the key ${missing}`, showValue(value));
}

/** Visits the leaves of `value`, which must have the structure of `form`. */
export function forEachLeaf(
  form: Form,
  value: unknown,
  path: Path,
  visit: (spec: Spec, leaf: unknown, path: Path) => void,
): void {
  if (form instanceof Spec) {
    visit(form, value, path);
    return;
  }
  checkGroup(form, value, path);
  for (const [i, key] of form.keys.entries())
    forEachLeaf(
      form.parts[i]!,
      (value as Record<string, unknown>)[key],
      { parent: path, step: stepTo(form, key) },
      visit,
    );
}

/** A function that makes a value of `form` from its leaves, in order. It is quick enough to call at each run. */
export function assembler(form: Form): (leaves: readonly unknown[]) => unknown {
  let count = 0;
  const prepare = (part: Form): ((leaves: readonly unknown[]) => unknown) => {
    if (part instanceof Spec) {
      const at = count++;
      return (leaves) => leaves[at];
    }
    if (part.kind === "nothing") return () => undefined;
    const builders = part.parts.map(prepare);
    if (part.kind === "array") return (leaves) => builders.map((build) => build(leaves));
    const { keys } = part;
    const blank = Object.fromEntries(keys.map((key): [string, unknown] => [key, undefined]));
    return (leaves) => {
      const object = { ...blank };
      for (let i = 0; i < keys.length; i++) object[keys[i]!] = builders[i]!(leaves);
      return object;
    };
  };
  return prepare(form);
}

export const assembled = (form: Form, leaves: readonly unknown[]): unknown => assembler(form)(leaves);

export function mapSpecs(form: Form, change: (spec: Spec) => Form): Form {
  return form instanceof Spec ? change(form) : { ...form, parts: form.parts.map((part) => mapSpecs(part, change)) };
}

/** The traced value of `form` whose leaves are `atoms`. */
export const wrapped = (form: Form, atoms: readonly Atom[]): unknown =>
  assembled(
    form,
    specsOf(form).map((spec, i) => spec.wrap(atoms[i]!)),
  );

/** The leaves of a traced value, which must have the types of `form`. */
export function atomsOf(form: Form, value: unknown, what: string): Atom[] {
  const atoms: Atom[] = [];
  const visit = ({ type }: Spec, leaf: unknown, path: Path) => {
    const isTensor = leaf instanceof TracedTensor || isArrayValue(leaf) || isLoose(leaf);
    if (!isTensor && !(leaf instanceof Structured)) mismatch(path, printType(type), showValue(leaf));
    const atom =
      leaf instanceof Structured
        ? recording().use(leaf.recorded)
        : operandAtom(leaf, type.kind === "tensor" ? type.dtype : undefined);
    if (!typesFit(type, atom.type, sameExtent)) mismatch(path, printType(type), printType(atom.type));
    atoms.push(atom);
  };
  located(() => forEachLeaf(form, value, what, visit));
  return atoms;
}

/** `value` with the structure of `form`, and its literals as tensors. An error calls it `what`. */
export const conformed = (form: Form, value: unknown, what: string): unknown =>
  wrapped(form, atomsOf(form, value, what));

/** Every spec that a value of `form` may hold, at any depth. */
export function reachableSpecs(form: Form): Set<Spec> {
  const found = new Set(specsOf(form));
  for (const spec of found)
    if (spec instanceof StructureSpec) for (const inner of spec.inner().flatMap(specsOf)) found.add(inner);
  return found;
}

/** Adds the data types in `form` to the program. */
export function declareTypes(form: Form): void {
  for (const spec of reachableSpecs(form)) if (spec instanceof StructureSpec) spec.declare();
}

/** A fixed extent; a name, for one that the arguments settle; or `null`, for one that each value carries for itself. */
export type SpecExtent = number | string | Size | null;

function dimOf(extent: SpecExtent): Dim {
  if (extent === null) return "?";
  if (extent instanceof Size) return typeof extent.source === "function" ? "?" : extent.source;
  if (typeof extent === "string" && /^[A-Za-z_]\w*$/.test(extent)) return size(extent);
  if (Number.isSafeInteger(extent) && (extent as number) >= 0) return int(extent as number);
  return fail(`expected a whole number, a name or null as an extent, got ${showValue(extent)}`);
}

export function tensor<D extends DType, const S extends readonly SpecExtent[]>(
  dtype: D,
  ...shape: S
): Spec<TensorOf<D, S["length"]>> {
  return new TensorSpec(tensorType(checkedDType(dtype), shape.map(dimOf)));
}

type Shorthand<D extends DType> = <const S extends readonly SpecExtent[]>(
  ...shape: S
) => Spec<TensorOf<D, S["length"]>>;

export const f32: Shorthand<"float32"> = (...shape) => tensor("float32", ...shape);
export const f64: Shorthand<"float64"> = (...shape) => tensor("float64", ...shape);
export const i32: Shorthand<"int32"> = (...shape) => tensor("int32", ...shape);
export const bool: Shorthand<"bool"> = (...shape) => tensor("bool", ...shape);

import { ResiduaError } from "../error.js";
import { isScalar, type Signature, type TensorSignature } from "../signature.js";
import { ARRAYS } from "./dtypes.js";
import { loadScalar, storeScalar } from "./scalars.js";
import { mapTensors, mismatch, type Path, showPath, showShape, showValue } from "./traverse.js";
import {
  type Arguments,
  copyTensor,
  countOf,
  type DataValue,
  type NamedValues,
  type Tensor,
  type Value,
} from "./value.js";

/** Each size's value, and the argument that gave it. */
export type Sizes = Map<string, { readonly value: number; readonly path: Path }>;

const isExtent = (extent: unknown) =>
  Number.isInteger(extent) && (extent as number) >= 0 && (extent as number) < 2 ** 31;

export const holdsOnlyBits = (data: Uint8Array): boolean => data.every((element) => element < 2);

function checkShape(type: TensorSignature, shape: readonly number[], path: Path, sizes: Sizes): void {
  const refuse = (note = "") => mismatch(path, `shape ${showShape(type.shape)}${note}`, showShape(shape));
  if (shape.some((extent) => typeof extent !== "number"))
    mismatch(path, "a shape of numbers", showShape(shape.map(showValue)));
  if (shape.length !== type.shape.length) refuse();
  type.shape.forEach((extent, axis) => {
    const value = shape[axis]!;
    if (!isExtent(value) || (typeof extent === "number" && extent !== value)) refuse();
    if (typeof extent !== "string") return;
    const known = sizes.get(extent);
    if (!known) sizes.set(extent, { value, path });
    else if (known.value !== value) refuse(`, where ${extent} is ${known.value} by ${showPath(known.path)}`);
  });
}

/** `value` as a new tensor that shares its elements. */
function checkTensor(type: TensorSignature, value: unknown, path: Path, sizes: Sizes): Tensor {
  const { dtype } = type;
  const Kind = ARRAYS[dtype];
  if (typeof value !== "object" && type.shape.length === 0) {
    const data = new Kind(1);
    if (!storeScalar(data, dtype, value)) mismatch(path, `a scalar of ${dtype}`, showValue(value));
    return { dtype, shape: [], data };
  }
  const { dtype: given, shape, data } = (value ?? {}) as Partial<Tensor>;
  if (given !== dtype)
    mismatch(path, `a tensor { dtype: "${dtype}", shape: ${showShape(type.shape)}, data }`, showValue(value));
  if (!Array.isArray(shape)) mismatch({ parent: path, step: ".shape" }, "an array", showValue(shape));
  checkShape(type.anyRank ? { ...type, shape: shape.map(() => null) } : type, shape, path, sizes);
  // The tag, unlike `instanceof`, also knows arrays from another realm.
  if (data?.[Symbol.toStringTag] !== Kind.name)
    mismatch({ parent: path, step: ".data" }, `a ${Kind.name}`, showValue(data));
  if (data.length !== countOf(shape))
    mismatch(path, `${countOf(shape)} elements for shape ${showShape(shape)}`, `${data.length}`);
  if (dtype === "bool" && !holdsOnlyBits(data as Uint8Array)) mismatch(path, "only 0 and 1", "another element");
  return { dtype, shape: shape.slice(), data };
}

/** The arguments in parameter order. */
function orderArguments(names: readonly string[], args: Arguments = []): readonly Value[] {
  const expected = () =>
    names.length > 0 ? names.slice(0, 20).join(", ") + (names.length > 20 ? ", ..." : "") : "none";
  if (Array.isArray(args)) {
    if (args.length === names.length) return args;
    throw new ResiduaError(
      `expected ${names.length} argument${names.length === 1 ? "" : "s"} (${expected()}), got ${args.length}`,
    );
  }
  if (typeof args !== "object" || args === null || ArrayBuffer.isView(args))
    mismatch("arguments", "an array, or an object by parameter name", showValue(args));
  const known = new Set(names);
  const stray = Object.keys(args).find((name) => !known.has(name));
  if (stray !== undefined) throw new ResiduaError(`there is no parameter ${stray}: the parameters are ${expected()}`);
  return names.map((name) => {
    if (!Object.hasOwn(args, name)) throw new ResiduaError(`argument ${name} is missing`);
    return (args as NamedValues)[name]!;
  });
}

export interface CheckedArguments {
  /** In parameter order, with every scalar as a tensor. */
  readonly values: Value[];
  readonly sizes: Sizes;
}

export function checkArguments(
  signature: Signature,
  args: Arguments | undefined,
  keepArrays: boolean,
  keep: (tensor: Tensor) => Tensor = (tensor) => tensor,
): CheckedArguments {
  const { params, dataTypes } = signature;
  const sizes: Sizes = new Map();
  const tensor = (type: TensorSignature, value: unknown, path: Path) => keep(checkTensor(type, value, path, sizes));
  const ordered = orderArguments(
    params.map((param) => param.name),
    args,
  );
  const values = params.map(({ name, type }, i) =>
    mapTensors({ dataTypes, tensor, keepArrays }, type, ordered[i], `argument ${name}`),
  );
  return { values, sizes };
}

/** Freezes all but elements, since a part that was replaced, and not written into, would never reach the program. */
function freezeStructure(values: readonly Value[]): void {
  const pending: Value[] = [values];
  for (const value of pending) {
    Object.freeze(value);
    if (Array.isArray(value)) for (const part of value) pending.push(part);
    else if ((value as DataValue).fields) pending.push((value as DataValue).fields);
  }
}

/** `values`, which are in parameter order, in the form that `args` had. */
export function laidOutAs(args: Arguments | undefined, signature: Signature, values: readonly Value[]): Arguments {
  freezeStructure(values);
  if (args === undefined || Array.isArray(args)) return values;
  return Object.freeze(Object.fromEntries(signature.params.map(({ name }, i) => [name, values[i]!])));
}

/** A result that was computed in JavaScript, as a caller gets one: with buffers of its own, and plain scalars. */
export function checkResult({ result, dataTypes }: Signature, value: unknown, sizes: Sizes): Value {
  const tensor = (type: TensorSignature, part: unknown, path: Path) => {
    const checked = checkTensor(type, part, path, sizes);
    return isScalar(type) ? loadScalar(checked.data, type.dtype) : copyTensor(checked);
  };
  return mapTensors({ dataTypes, tensor, keepArrays: false }, result, value, "the result");
}

/** As `checkArguments`, but the values share no memory with `args`. */
export function copyArguments(signature: Signature, args: Arguments | undefined): Value[] {
  return checkArguments(signature, args, true, copyTensor).values;
}

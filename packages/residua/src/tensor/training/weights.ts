// Arrays and objects of weights as safetensors, each tensor under the keys that lead to it, joined by dots.

import { copyTensor, ResiduaError, showValue, type Tensor } from "@residua/runtime";
import { readWholeFile, writeFileAtomically } from "#files";
import { readSafetensors, writeSafetensors } from "../../formats/safetensors.js";
import { fail } from "../errors.js";
import { assembled, type Form, forEachLeaf, formOf, namesOf } from "../trace/forms.js";
import { checkedArray, isArrayValue } from "../values/arrays.js";

export interface NamedWeights {
  readonly form: Form;
  /** In the order of the form's leaves. */
  readonly tensors: ReadonlyMap<string, Tensor>;
}

export function namedWeights(weights: unknown): NamedWeights {
  const form = formOf(weights);
  const names = namesOf(form).map((name) => name || "weight");
  const tensors = new Map<string, Tensor>();
  forEachLeaf(form, weights, "the weights", (_, leaf) => {
    const name = names[tensors.size]!;
    if (!isArrayValue(leaf))
      fail(`expected an array such as array(0.5) for the weight ${name}, got ${showValue(leaf)}`);
    if (tensors.has(name)) fail(`two weights are both named ${name}`);
    tensors.set(name, checkedArray(leaf));
  });
  return { form, tensors };
}

const showTensor = ({ dtype, shape }: Tensor) => `${dtype} [${shape.join(", ")}]`;

/** Copies of the tensors in `stored` that have the names, dtypes and shapes of `wanted`. */
export function matching(stored: Readonly<Record<string, Tensor>>, wanted: ReadonlyMap<string, Tensor>): Tensor[] {
  return Array.from(wanted, ([name, like]) => {
    if (!Object.hasOwn(stored, name)) throw new ResiduaError(`the file has no tensor ${name}`);
    const [expected, found] = [showTensor(like), showTensor(stored[name]!)];
    if (expected !== found)
      throw new ResiduaError(`expected ${expected} for the tensor ${name}, but the file has ${found}`);
    return copyTensor(stored[name]!);
  });
}

/** The bytes of a file or, in Node, its path. */
export type WeightsSource = string | URL | Uint8Array | ArrayBuffer;

const isPath = (value: unknown): value is string | URL => typeof value === "string" || value instanceof URL;

export function saveBytes(path: string | URL, bytes: Uint8Array): void {
  if (!isPath(path)) fail(`expected a path to save to, got ${showValue(path)}`);
  writeFileAtomically(path, bytes);
}

/** Runs `read` on bytes, or on those of the file at a path, which its refusals then name. */
export function fromSource<A>(source: WeightsSource, read: (bytes: Uint8Array) => A): A {
  if (source instanceof ArrayBuffer) return read(new Uint8Array(source));
  if (ArrayBuffer.isView(source)) return read(source);
  if (!isPath(source)) fail(`expected a path or the bytes of a safetensors file, got ${showValue(source)}`);
  const bytes = readWholeFile(source);
  try {
    return read(bytes);
  } catch (error) {
    throw error instanceof ResiduaError ? new ResiduaError(`${source}: ${error.message}`) : error;
  }
}

/** The bytes of a safetensors file. */
export const encodeWeights = (weights: unknown): Uint8Array =>
  writeSafetensors(Object.fromEntries(namedWeights(weights).tensors));

/** In Node. The file is replaced in one step, so a crash leaves the old one whole. */
export const saveWeights = (path: string | URL, weights: unknown): void => saveBytes(path, encodeWeights(weights));

/** Reads weights with the structure and shapes of `like`, from safetensors bytes or, in Node, a path. */
export function loadWeights<W>(source: WeightsSource, like: W): W {
  const { form, tensors } = namedWeights(like);
  return fromSource(source, (bytes) => assembled(form, matching(readSafetensors(bytes).tensors, tensors)) as W);
}

import { fieldOffsets, HEADER, RECORD, SLOT_BYTES } from "../abi.js";
import type { Signature, TensorSignature, TypeSignature } from "../signature.js";
import type { Elements } from "./dtypes.js";
import type { Memory } from "./memory.js";
import { loadScalar } from "./scalars.js";
import { mismatch, showShape } from "./traverse.js";
import { countOf, type Result, type Tensor, type Value } from "./value.js";

/** Reads the result of the last run. Its tensors are copies where `owned`, else views. */
export type ResultReader = (owned: boolean) => Value;

export function createResultReader(memory: Memory, { result, dataTypes }: Signature): ResultReader {
  const resultTypes = [result];
  const results = memory.workspace + HEADER.results;
  const scalarViews: Elements[] = [];
  const waiting: { at: number; types: readonly TypeSignature[]; into: Value[] }[] = [];
  let owned = true;
  let record = 0;
  let offsets: readonly number[] = [];
  let next = 0;

  function readTensor(type: TensorSignature, at: number): Tensor {
    const shape = type.shape.map((_, axis) => memory.word(at + RECORD.extents + axis * SLOT_BYTES));
    if (type.shape.some((extent, axis) => typeof extent === "number" && extent !== shape[axis]))
      mismatch("the result", `shape ${showShape(type.shape)}`, showShape(shape));
    const view = memory.view(type.dtype, memory.pointer(at + RECORD.elements), countOf(shape));
    return { dtype: type.dtype, shape, data: owned ? view.slice() : view };
  }

  function readField(type: TypeSignature): Value {
    if (type.kind === "tuple") return type.fields.map(readField);
    const leaf = next++;
    const slot = record + offsets[leaf]!;
    if (type.kind === "data") {
      const at = memory.pointer(slot);
      const ctor = dataTypes[type.index]!.constructors[memory.word(at + RECORD.tag)]!;
      const fields: Value[] = [];
      waiting.push({ at, types: ctor.fields, into: fields });
      return { ctor: ctor.name, fields };
    }
    if (type.shape.length > 0) return readTensor(type, memory.pointer(slot));
    if (record !== results) return loadScalar(memory.view(type.dtype, slot, 1), type.dtype);
    scalarViews[leaf] ??= memory.view(type.dtype, slot, 1);
    return loadScalar(scalarViews[leaf], type.dtype);
  }

  const resultOffsets = fieldOffsets(resultTypes);
  return (copy) => {
    memory.follow();
    owned = copy;
    record = results;
    offsets = resultOffsets;
    next = 0;
    if (waiting.length > 0) waiting.length = 0;
    const value = readField(result);
    for (let data = waiting.pop(); data; data = waiting.pop()) {
      record = data.at;
      offsets = fieldOffsets(data.types);
      next = 0;
      for (const type of data.types) data.into.push(readField(type));
    }
    return value;
  };
}

/** A copy of tensors and tuples of them. */
export function copyTensors(value: Value): Value {
  if (Array.isArray(value)) return value.map(copyTensors);
  const { dtype, shape, data } = value as Tensor;
  return { dtype, shape: shape.slice(), data: data.slice() };
}

/** Turns a program's value into what its caller gets. */
export function createResultNamer({ outputNames }: Signature): (value: Value) => Result {
  if (!outputNames) return (value) => value;
  // Assigning to a copy of this is quick, and safe for a name such as __proto__.
  const blank = Object.fromEntries(outputNames.map((name) => [name, 0 as Value]));
  return (value) => {
    const named = { ...blank };
    for (let i = 0; i < outputNames.length; i++) named[outputNames[i]!] = (value as Value[])[i]!;
    return named;
  };
}

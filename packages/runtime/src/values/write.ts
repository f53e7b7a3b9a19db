import {
  ALIGNMENT,
  alignUp,
  type Description,
  fieldOffsets,
  IMMORTAL,
  MOST_TENSOR_BYTES,
  RECORD,
  recordBytes,
  SLOT_BYTES,
} from "../abi.js";
import { ResiduaError } from "../error.js";
import type { TypeSignature } from "../signature.js";
import type { CheckedArguments } from "./check.js";
import type { Elements } from "./dtypes.js";
import type { Memory } from "./memory.js";
import { chainOf } from "./traverse.js";
import { copyElements, type DataValue, type Tensor, type Value } from "./value.js";

/**
 * Copies arguments to memory, with their record at `start`, and gives the offset at which they end. Each tensor in
 * `args` becomes a view of its copy, except that `shared` elements, which are in memory already, stay where they are.
 */
export function writeArguments(
  memory: Memory,
  description: Description,
  args: CheckedArguments,
  start: number,
  shared: ReadonlySet<Elements>,
): number {
  const { params, dataTypes } = description.signature;
  let end = start;
  let reserved = start;

  function claim(bytes: number, alignment = SLOT_BYTES): number {
    const at = alignUp(end, alignment);
    end = at + bytes;
    if (end > reserved) {
      reserved = alignUp(end + ALIGNMENT, 2 ** 16);
      if (bytes > MOST_TENSOR_BYTES || !memory.machine.reserve(reserved - memory.workspace))
        throw new ResiduaError(`out of memory: the arguments need ${end - start} bytes or more`);
      memory.follow();
    }
    return at;
  }

  function claimRecord(slots: number, tag = 0): number {
    const at = claim(recordBytes(slots));
    memory.setWord(at + RECORD.count, IMMORTAL);
    memory.setWord(at + RECORD.tag, tag);
    return at;
  }

  function moveElements(tensor: Tensor, to: number): void {
    const view = memory.view(tensor.dtype, to, tensor.data.length);
    copyElements(view, tensor.data);
    (tensor as { data: Elements }).data = view;
  }

  function writeTensor(tensor: Tensor): number {
    const at = claimRecord(1 + tensor.shape.length);
    const stays = shared.has(tensor.data);
    const elements = stays
      ? tensor.data.byteOffset - memory.machine.bytes.byteOffset
      : claim(tensor.data.byteLength, ALIGNMENT);
    memory.setPointer(at + RECORD.elements, elements);
    for (const [axis, extent] of tensor.shape.entries())
      memory.setSlot(at + RECORD.extents + axis * SLOT_BYTES, extent);
    if (!stays) moveElements(tensor, elements);
    return at;
  }

  const waiting: { at: number; types: readonly TypeSignature[]; values: readonly Value[] }[] = [];

  function startData(index: number, value: Value): number {
    const { ctor, fields } = Array.isArray(value) ? chainOf(value) : (value as DataValue);
    const { constructors } = dataTypes[index]!;
    const tag = constructors.findIndex(({ name }) => name === ctor);
    const types = constructors[tag]!.fields;
    const at = claimRecord(fieldOffsets(types).length, tag);
    waiting.push({ at, types, values: fields });
    return at;
  }

  const paramTypes = params.map((param) => param.type);
  const paramSlots = fieldOffsets(paramTypes).length;
  waiting.push({ at: claimRecord(paramSlots + description.sizes.length), types: paramTypes, values: args.values });
  // A size that only the items of an empty list have is never used.
  for (const [i, name] of description.sizes.entries())
    memory.setSlot(start + recordBytes(paramSlots + i), args.sizes.get(name)?.value ?? 0);

  for (const { at, types, values } of waiting) {
    const offsets = fieldOffsets(types);
    let next = 0;
    const write = (type: TypeSignature, value: Value): void => {
      if (type.kind === "tuple") {
        for (const [i, field] of type.fields.entries()) write(field, (value as Value[])[i]!);
        return;
      }
      const slot = at + offsets[next++]!;
      if (type.kind === "data") memory.setPointer(slot, startData(type.index, value));
      else if (type.shape.length > 0) memory.setPointer(slot, writeTensor(value as Tensor));
      else moveElements(value as Tensor, slot);
    };
    write({ kind: "tuple", fields: types }, values);
  }
  return alignUp(end);
}

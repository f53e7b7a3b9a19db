import {
  byteWidth,
  type DType,
  elementCount,
  fromBytes,
  isFloat,
  joinBytes,
  refuse,
  type TensorBytes,
  tensorOfElements,
  toBytes,
  zeroTensor,
} from "@residua/ir-core";
import { type ElementType, elementType } from "./element-types.js";
import type { StoredTensor } from "./model.js";

export type ExternalData = Readonly<Record<string, Uint8Array>>;

/** A sparse tensor is made dense, and a few bytes of file must not ask for all of memory. */
const MAX_SPARSE_BYTES = 2 ** 30;

function externalBytes({ name, external }: StoredTensor, size: number, files: ExternalData): Uint8Array {
  const location = external!.get("location")!;
  const key = [location, location.replace(/^\.[/\\]/, "")].find((each) => Object.hasOwn(files, each));
  if (key === undefined)
    refuse(`the tensor "${name}" is kept in the file "${location}", which is missing from externalData`);
  const [file, offset] = [files[key]!, Number(external!.get("offset") ?? 0)];
  if (!ArrayBuffer.isView(file)) refuse(`expected a Uint8Array for the file "${location}" in externalData`);
  const end = offset + Number(external!.get("length") ?? size);
  if (!(Number.isInteger(offset) && offset >= 0 && end <= file.length))
    refuse(`the tensor "${name}" lies at bytes ${offset} to ${end} of "${location}", which has ${file.length} bytes`);
  return file.subarray(offset, end);
}

/** The fields of integers hold a narrow float as its bits, and several elements narrower than a byte as that byte. */
function integerBytes({ integers }: StoredTensor, type: ElementType): Uint8Array {
  const unit = type.decode || isFloat(type.stored) ? (`uint${Math.max(type.bits, 8)}` as DType) : type.stored;
  return toBytes(tensorOfElements(unit, [integers.length], integers)).bytes;
}

function unpacked(bytes: Uint8Array, shape: readonly number[], { bits, stored, decode }: ElementType): TensorBytes {
  const values = Array.from({ length: 1 << bits }, (_, code) => decode!(code));
  const tensor = zeroTensor(stored, shape);
  const perByte = 8 / bits;
  for (let i = 0; i < tensor.data.length; i++)
    tensor.data[i] = values[(bytes[Math.floor(i / perByte)]! >> ((i % perByte) * bits)) & (values.length - 1)]!;
  return toBytes(tensor);
}

function checkedCount(name: string, shape: readonly number[]): number {
  if (shape.every((extent) => extent >= 0 && extent < 2 ** 31)) return elementCount(shape);
  return refuse(`the tensor "${name}" has the impossible shape (${shape.join(", ")})`);
}

function densified(stored: StoredTensor, values: TensorBytes, files: ExternalData): TensorBytes {
  const [{ shape, indices }, width] = [stored.sparse!, byteWidth(values.dtype)];
  const [count, entries] = [checkedCount(stored.name, shape), elementCount(values.shape)];
  if (count * width > MAX_SPARSE_BYTES) refuse(`the sparse tensor "${stored.name}" would take more than 1 GiB`);
  const coordinates = fromBytes(tensorData(indices, files)).data;
  const extents = indices.shape.length === 2 ? shape : [count];
  const bytes = new Uint8Array(count * width);
  for (let entry = 0; entry < entries; entry++) {
    const place = extents.reduce((outer, extent, axis) => {
      const coordinate = Number(coordinates[entry * extents.length + axis]);
      if (!(coordinate >= 0 && coordinate < extent))
        refuse(`the sparse tensor "${stored.name}" has an index out of range`);
      return outer * extent + coordinate;
    }, 0);
    bytes.set(values.bytes.subarray(entry * width, (entry + 1) * width), place * width);
  }
  return { dtype: values.dtype, shape, bytes };
}

/** The elements of a tensor: a view of its file, unless they are stored in another form than memory holds them. */
export function tensorData(stored: StoredTensor, files: ExternalData): TensorBytes {
  const [{ name, shape }, type] = [stored, elementType(stored.elementType)];
  const size = Math.ceil((checkedCount(name, shape) * type.bits) / 8);
  const inline = () => {
    const { integers, chunks } = stored;
    if (integers.length > 0) return integerBytes(stored, type);
    return chunks.length === 1 ? chunks[0]! : joinBytes(chunks);
  };
  const bytes = stored.external ? externalBytes(stored, size, files) : inline();
  if (bytes.length !== size)
    refuse(
      `the ${type.name} tensor "${name}" of shape (${shape.join(", ")}) needs ${size} bytes, but has ${bytes.length}`,
    );
  // Any byte but 0 is true in a file, and only 1 is in a program.
  const canonical = type.stored === "bool" && bytes.some((byte) => byte > 1) ? bytes.map(Math.sign) : bytes;
  const values = type.decode ? unpacked(bytes, shape, type) : { dtype: type.stored, shape, bytes: canonical };
  return stored.sparse ? densified(stored, values, files) : values;
}

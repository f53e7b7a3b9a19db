import { byteWidth, DTYPES, type DType, toBytes } from "@residua/ir-core";
import { alignUp, ResiduaError, type Tensor } from "@residua/runtime";
import { isShape, storedTensor, viewOf } from "./stored.js";

export interface Safetensors {
  readonly tensors: Record<string, Tensor>;
  readonly metadata: Record<string, string>;
}

interface Entry {
  readonly dtype?: unknown;
  readonly shape?: unknown;
  readonly data_offsets?: unknown;
}

const LENGTH_BYTES = 8;
const METADATA = "__metadata__";

const codeOf = (dtype: DType) =>
  dtype === "bool" ? "BOOL" : `${dtype === "bfloat16" ? "BF" : dtype[0]!.toUpperCase()}${8 * byteWidth(dtype)}`;

function readHeader(bytes: Uint8Array): { header: Record<string, Entry | null>; body: Uint8Array } {
  if (bytes[LENGTH_BYTES] !== "{".charCodeAt(0))
    throw new ResiduaError("this is no safetensors file: it does not start with a length and a JSON header");
  const end = LENGTH_BYTES + Number(viewOf(bytes).getBigUint64(0, true));
  if (end > bytes.length) throw new ResiduaError("the safetensors file is cut short inside its header");
  try {
    return {
      header: JSON.parse(new TextDecoder().decode(bytes.subarray(LENGTH_BYTES, end))),
      body: bytes.subarray(end),
    };
  } catch {
    throw new ResiduaError("the header of the safetensors file is not JSON");
  }
}

function readEntry(name: string, { dtype: code, shape, data_offsets: offsets }: Entry, body: Uint8Array): Tensor {
  const what = `the tensor ${JSON.stringify(name)}`;
  if (typeof code !== "string" || !isShape(shape) || !isShape(offsets) || offsets.length !== 2)
    throw new ResiduaError(`${what} lacks a dtype, a shape or two data offsets`);
  const dtype = DTYPES.find((known) => codeOf(known) === code);
  if (!dtype) throw new ResiduaError(`${what} has the unsupported dtype ${JSON.stringify(code)}`);
  if (offsets[1]! > body.length) throw new ResiduaError(`the safetensors file is cut short inside ${what}`);
  return storedTensor(what, { dtype, shape, bytes: body.subarray(offsets[0], offsets[1]) });
}

/** The tensors are views of `bytes` wherever they are aligned. */
export function readSafetensors(bytes: Uint8Array): Safetensors {
  const { header, body } = readHeader(bytes);
  const entries = Object.entries(header).filter(([name]) => name !== METADATA);
  const notes = Object.entries(header[METADATA] ?? {}).filter(([, text]) => typeof text === "string");
  return {
    tensors: Object.fromEntries(entries.map(([name, entry]) => [name, readEntry(name, entry ?? {}, body)])),
    metadata: Object.fromEntries(notes),
  };
}

export function writeSafetensors(
  tensors: Readonly<Record<string, Tensor>>,
  metadata?: Readonly<Record<string, string>>,
): Uint8Array {
  if (Object.hasOwn(tensors, METADATA)) throw new ResiduaError(`safetensors keeps the name ${METADATA} for itself`);
  // The format allows no gaps, so only the widest first keeps every tensor aligned.
  const sorted = Object.entries(tensors).sort(([, a], [, b]) => byteWidth(b.dtype) - byteWidth(a.dtype));
  let size = 0;
  const parts = sorted.map(([name, tensor]) => {
    const stored = toBytes(tensor);
    storedTensor(`the tensor ${JSON.stringify(name)}`, stored);
    const start = size;
    size += stored.bytes.length;
    const entry = { dtype: codeOf(tensor.dtype), shape: tensor.shape, data_offsets: [start, size] };
    return { name, entry, start, bytes: stored.bytes };
  });
  const entries = Object.fromEntries(parts.map(({ name, entry }) => [name, entry]));
  const header = new TextEncoder().encode(JSON.stringify({ [METADATA]: metadata, ...entries }));
  const body = LENGTH_BYTES + alignUp(header.length, 8);
  const file = new Uint8Array(body + size).fill(" ".charCodeAt(0), LENGTH_BYTES, body);
  viewOf(file).setBigUint64(0, BigInt(body - LENGTH_BYTES), true);
  file.set(header, LENGTH_BYTES);
  for (const { start, bytes } of parts) file.set(bytes, body + start);
  return file;
}

// TVM's binary form of a tensor, which the metadata section and `.params` files both hold.
import type * as E from "fp-ts/lib/Either.js";
import { attempt, type Diagnostic, refuse } from "../../diagnostic.js";
import { byteWidth, DTYPES, type DType, isFloat, isSigned } from "../../dtype.js";
import { elementCount, type TensorBytes } from "../../tensor-value.js";

const MAGIC = 0xdd5e40f096b4a13fn;
const CPU = 1;
const AT = { device: 16, rank: 24, code: 28, bits: 29, lanes: 30, shape: 32 } as const;

const codeOf = (dtype: DType) => (dtype === "bfloat16" ? 4 : isFloat(dtype) ? 2 : isSigned(dtype) ? 0 : 1);
const bitsOf = (dtype: DType) => (dtype === "bool" ? 1 : 8 * byteWidth(dtype));

/** The tensor at the start of `bytes`, as a view of them, and how many it takes up. */
export const decodeNDArray = (bytes: Uint8Array): E.Either<Diagnostic, { tensor: TensorBytes; length: number }> =>
  attempt(() => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const need = (length: number) => length <= bytes.length || refuse("a stored tensor is cut short");
    need(AT.shape);
    if (view.getBigUint64(0, true) !== MAGIC) refuse("a stored tensor does not start as TVM's NDArray does");
    const [code, bits, lanes] = [bytes[AT.code], bytes[AT.bits], view.getUint16(AT.lanes, true)];
    const dtype = DTYPES.find((known) => codeOf(known) === code && bitsOf(known) === bits && lanes === 1);
    if (!dtype) refuse(`a stored tensor has an unsupported dtype: code ${code}, ${bits} bits, ${lanes} lanes`);
    const rank = view.getUint32(AT.rank, true);
    const start = AT.shape + 8 * (rank + 1);
    need(start);
    const word = (index: number) => Number(view.getBigUint64(AT.shape + 8 * index, true));
    const shape = Array.from({ length: rank }, (_, axis) => word(axis));
    const length = word(rank);
    if (length !== elementCount(shape) * byteWidth(dtype))
      refuse(`a stored tensor has ${length} bytes, which does not suit ${dtype} of shape (${shape.join(", ")})`);
    need(start + length);
    return { tensor: { dtype, shape, bytes: bytes.subarray(start, start + length) }, length: start + length };
  });

export function encodeNDArray({ dtype, shape, bytes }: TensorBytes): Uint8Array {
  const start = AT.shape + 8 * (shape.length + 1);
  const encoded = new Uint8Array(start + bytes.length);
  const view = new DataView(encoded.buffer);
  view.setBigUint64(0, MAGIC, true);
  view.setUint32(AT.device, CPU, true);
  view.setUint32(AT.rank, shape.length, true);
  encoded.set([codeOf(dtype), bitsOf(dtype), 1], AT.code);
  for (const [i, word] of [...shape, bytes.length].entries()) view.setBigUint64(AT.shape + 8 * i, BigInt(word), true);
  encoded.set(bytes, start);
  return encoded;
}

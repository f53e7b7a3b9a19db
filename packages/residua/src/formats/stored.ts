import { byteWidth, elementCount, fromBytes, type TensorBytes } from "@residua/ir-core";
import { ResiduaError, type Tensor } from "@residua/runtime";

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export const isShape = (shape: unknown): shape is number[] =>
  Array.isArray(shape) && shape.every((extent) => Number.isSafeInteger(extent) && extent >= 0);

/** The tensor that a file holds, once its header is seen to agree with its bytes. */
export function storedTensor(what: string, { dtype, shape, bytes }: TensorBytes): Tensor {
  const length = elementCount(shape) * byteWidth(dtype);
  if (bytes.length !== length)
    throw new ResiduaError(
      `${what} is ${dtype} of shape (${shape.join(", ")}), which takes ${length} bytes, but ${bytes.length} are there`,
    );
  // Any byte but 0 is true in a file, and only 1 is in a program.
  return fromBytes({ dtype, shape, bytes: dtype === "bool" ? Uint8Array.from(bytes, Math.sign) : bytes });
}

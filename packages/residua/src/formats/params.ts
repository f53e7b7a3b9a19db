// The file that TVM's `save_param_dict` writes.
import { decodeNDArray } from "@residua/ir-core";
import { ResiduaError, type Tensor } from "@residua/runtime";
import { orThrow } from "../compile/refusals.js";
import { storedTensor, viewOf } from "./stored.js";

const MAGIC = 0xf7e58d4f05049cb7n;

export function readParams(bytes: Uint8Array): Record<string, Tensor> {
  let rest = bytes;
  function take(length: number): Uint8Array {
    if (length > rest.length) throw new ResiduaError("the .params file is cut short");
    const taken = rest.subarray(0, length);
    rest = rest.subarray(length);
    return taken;
  }
  const word = () => viewOf(take(8)).getBigUint64(0, true);

  if (word() !== MAGIC) throw new ResiduaError("this is no .params file: it does not start as TVM's do");
  word();
  const names: string[] = [];
  for (const count = word(); names.length < count; ) names.push(new TextDecoder().decode(take(Number(word()))));
  const count = word();
  if (count !== BigInt(names.length))
    throw new ResiduaError(`the .params file has ${names.length} names, but ${count} tensors`);
  return Object.fromEntries(
    names.map((name) => {
      const { tensor, length } = orThrow(decodeNDArray(rest));
      take(length);
      return [name, storedTensor(`the tensor ${JSON.stringify(name)}`, tensor)];
    }),
  );
}

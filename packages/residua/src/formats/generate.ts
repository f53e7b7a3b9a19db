// The tensors that are asked for by name: `random`, `zeros` and `ones`, with extents where the type leaves them open.
import { byteWidth, elementCount, isFloat } from "@residua/ir-core";
import { mismatch, type Path, showPath, type Tensor, type TensorSignature } from "@residua/runtime";
import { fillTensor } from "./convert.js";
import { printTypeSignature } from "./print.js";
import { isShape } from "./stored.js";

interface Generator {
  readonly ctor: string;
  readonly fields?: unknown;
}

const MOST_BYTES = 2 ** 31;

export const isGenerator = (value: object): value is Generator =>
  "ctor" in value && ["random", "zeros", "ones"].includes(value.ctor as string);

/** Uniform in [0, 1), and the same for the same seed. */
function uniform(seed: string): () => number {
  let state = 1;
  const step = (add: number) => (Math.imul(state, 1664525) + add) >>> 0;
  for (const letter of seed) state = step(letter.codePointAt(0)!);
  return () => {
    state = step(1013904223);
    return (Math.imul(state ^ (state >>> 16), 0x45d9f3b) >>> 0) / 2 ** 32;
  };
}

/** Random floats lie in [-1, 1). Random integers are 0 or 1, which nearly any model takes as an index. */
export function generatedTensor(type: TensorSignature, { ctor, fields }: Generator, path: Path): Tensor {
  const shape = Array.isArray(fields) && fields.length === 0 ? type.shape : fields;
  if (!isShape(shape)) mismatch(path, `the extents of ${printTypeSignature(type)}, as in ${ctor}(2, 3)`, ctor);
  if (elementCount(shape) * byteWidth(type.dtype) > MOST_BYTES)
    mismatch(path, "a tensor of at most 2 GiB", `shape [${shape.join(", ")}]`);
  const draw = uniform(showPath(path));
  const random = isFloat(type.dtype) ? () => 2 * draw() - 1 : () => Math.round(draw());
  return fillTensor(type.dtype, shape, ctor === "random" ? random : () => Number(ctor === "ones"), path);
}

import { byteWidth } from "@residua/ir-core";
import {
  alignUp,
  countOf,
  type Description,
  leavesOf,
  recordBytes,
  type TensorSignature,
  type TypeSignature,
} from "@residua/runtime";
import { type CInterface, hasFixedShape } from "./interface.js";

/** What the files of one C build agree on. */
export interface Plan {
  readonly api: CInterface;
  readonly description: Description;
  readonly threads: number;
  readonly flags: readonly string[];
  readonly weightsBytes: number;
  readonly embedWeights: boolean;
}

/** How deep a data value may nest, other than through its last field of a data type. Each level takes a C call. */
export const MAX_DEPTH = 4096;

/** The context lies at the start of the workspace, at this alignment. */
export const CONTEXT_ALIGNMENT = 128;
export const contextBytes = (threads: number): number => (threads > 1 ? 1024 + CONTEXT_ALIGNMENT * threads : 128);

const isFixed = (type: TypeSignature): type is TensorSignature => type.kind === "tensor" && hasFixedShape(type);
const bytesOf = ({ dtype, shape }: TensorSignature) => byteWidth(dtype) * countOf(shape as number[]);

/** Whether what a run needs is known before it. */
export const isStatic = ({ signature: { params, result }, usesHeap }: Description): boolean =>
  !usesHeap && leavesOf([result, ...params.map(({ type }) => type)]).every(isFixed);

/** All that a static model needs, and the least that any other does. */
export function workspaceBytes({ description, threads }: Plan): number {
  const { params, result } = description.signature;
  const leaves = leavesOf(params.map(({ type }) => type));
  const tensors = leaves.filter(isFixed).filter(({ shape }) => shape.length > 0);
  const inputs = tensors.reduce(
    (end, type) => alignUp(end + recordBytes(1 + type.shape.length)) + alignUp(bytesOf(type)),
    recordBytes(leaves.length + description.sizes.length),
  );
  // An output may be the copy of an input itself. If it comes back as an input, the next copies go beside it.
  const outputSizes = new Set(leavesOf([result]).filter(isFixed).map(bytesOf));
  const copies = tensors.some((type) => outputSizes.has(bytesOf(type))) ? 2 : 1;
  const own = CONTEXT_ALIGNMENT + contextBytes(threads) + alignUp(description.workspaceBytes);
  return own + copies * alignUp(inputs) + alignUp(1);
}

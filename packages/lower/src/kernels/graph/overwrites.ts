// A scatter can change an input in place only once nothing else will read that input. A loop that reads one row of a
// buffer and writes another depends on this, or each turn would copy the whole buffer.
import { type Tensor, tensorsInOrder } from "@residua/ir-core";
import { estimateCount } from "../extent.js";
import type { GuardedGraph } from "./demanded.js";

/** A reader that is this many times smaller than the input costs less to keep than the input does to copy. */
const SMALLER = 4;

/** An order of the graph in which the small `readers` of each input that a scatter changes come before every scatter. */
export function readersFirst({ tensors, sources, guards }: GuardedGraph): {
  order: readonly Tensor[];
  readers: Tensor[];
} {
  const bases = new Set(tensors.flatMap((tensor) => (tensor.kind === "scatter" ? [tensor.base] : [])));
  // A guard has to stay ahead of the tensors that it decides about.
  if (bases.size === 0 || guards.size > 0) return { order: tensors, readers: [] };
  const late = new Set<Tensor>();
  const readers = tensors.filter((tensor) => {
    const own = sources.get(tensor)!;
    if (tensor.kind === "scatter" || own.some((source) => late.has(source))) late.add(tensor);
    const isLarge = ({ shape }: Tensor) =>
      shape.some((extent) => extent.kind !== "literal") ||
      estimateCount(shape) >= SMALLER * estimateCount(tensor.shape);
    return (
      !late.has(tensor) && own.some((source) => source.kind === "placeholder" && bases.has(source) && isLarge(source))
    );
  });
  return { readers, order: tensorsInOrder([...readers, ...tensors], (tensor) => sources.get(tensor)!) };
}

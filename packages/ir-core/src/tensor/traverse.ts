import type { Expr } from "../scalar/expr.js";
import { forEachPart } from "../scalar/traverse.js";
import type { Tensor } from "./tensor.js";

/** Every expression in the definition of `tensor`, its extents included. */
export function expressionsOf(tensor: Tensor): readonly Expr[] {
  if (tensor.kind === "compute") return [...tensor.shape, tensor.body];
  if (tensor.kind !== "scatter") return tensor.shape;
  return [
    ...tensor.shape,
    ...tensor.axes.map((axis) => axis.extent),
    tensor.condition,
    ...tensor.indices,
    tensor.value,
  ];
}

/** The tensors that `tensor` reads, each once, in order of first use. */
export function sourcesOf(tensor: Tensor): Tensor[] {
  const found = new Set<Tensor>();
  if (tensor.kind === "scatter") found.add(tensor.base);
  if (tensor.kind === "scan" || tensor.kind === "argsort") found.add(tensor.source);
  const note = (part: Expr) => {
    if (part.kind === "read") found.add(part.tensor);
  };
  for (const e of expressionsOf(tensor)) forEachPart(e, note);
  return [...found];
}

/** Every tensor that `outputs` depend on, sources first. */
export function tensorsInOrder(
  outputs: readonly Tensor[],
  sources: (tensor: Tensor) => readonly Tensor[] = sourcesOf,
): Tensor[] {
  const order: Tensor[] = [];
  const seen = new Set<Tensor>();
  const stack = [{ tensor: undefined as Tensor | undefined, sources: outputs, next: 0 }];
  while (stack.length > 0) {
    const top = stack[stack.length - 1]!;
    const source = top.sources[top.next++];
    if (!source) {
      stack.pop();
      if (top.tensor) order.push(top.tensor);
    } else if (!seen.has(source)) {
      seen.add(source);
      stack.push({ tensor: source, sources: sources(source), next: 0 });
    }
  }
  return order;
}

import { sourcesOf, type Tensor, tensorsInOrder } from "@residua/ir-core";

/** One call of an operator in the source. It is equal only to itself. */
export interface Origin {
  readonly op: string;
}

export const operatorsOf = (origins: readonly Origin[]): string[] => [...new Set(origins.map(({ op }) => op))];

/** `origins`, which has the results of operators, with the tensors that each operator made on the way to its result. */
export function withInnerTensors(
  origins: ReadonlyMap<Tensor, Origin>,
  outputs: readonly Tensor[],
): Map<Tensor, Origin> {
  const all = new Map(origins);
  for (const tensor of tensorsInOrder(outputs).reverse()) {
    const origin = all.get(tensor);
    if (!origin) continue;
    for (const source of sourcesOf(tensor))
      if (!origins.has(source) && source.kind !== "placeholder" && source.kind !== "constant") all.set(source, origin);
  }
  return all;
}

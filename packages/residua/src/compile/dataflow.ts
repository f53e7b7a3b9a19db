import {
  forEachStatement,
  type LoopProgram,
  printDim,
  printLoopFunction,
  sourcesOf,
  type Tensor,
  tensorsInOrder,
} from "@residua/ir-core";
import { type Origin, operatorsOf, type Region, type RegionPlan } from "@residua/lower";

export interface DataflowNode {
  /** An input comes from outside the straight run of operators that reads it. */
  readonly kind: "input" | "operator";
  readonly label: string;
  readonly dtype: string;
  readonly shape: readonly string[];
  /** Places in `nodes`. */
  readonly sources: readonly number[];
  /** The place in `kernels` of the last that works on it. */
  readonly kernel: number | undefined;
}

export interface Dataflow {
  readonly nodes: readonly DataflowNode[];
  /** In the order of a program's `profile()`. */
  readonly kernels: readonly {
    readonly name: string;
    readonly template: string;
    readonly origins: readonly string[];
  }[];
}

/** The operators that remain at run time, with the kernels that they were fused into. */
export function dataflowOf(regions: readonly { region: Region; plan: RegionPlan }[]): Dataflow {
  const nodes: DataflowNode[] = [];
  const kernels: Dataflow["kernels"][number][] = [];
  for (const { region, plan } of regions) {
    const kernelOf = new Map<Origin, number>();
    for (const { kernel } of plan.steps) {
      if (!kernel) continue;
      for (const origin of kernel.origins) kernelOf.set(origin, kernels.length);
      kernels.push({ name: kernel.name, template: kernel.template, origins: operatorsOf(kernel.origins) });
    }
    const places = new Map<Tensor | Origin | undefined, number>();
    const ownerOf = (tensor: Tensor) => (tensor.kind === "placeholder" ? tensor : region.origins.get(tensor));
    // An operator's result comes after its inner tensors, and so has the last word on the node's type.
    for (const tensor of tensorsInOrder(region.outputs)) {
      const owner = ownerOf(tensor);
      if (!owner) continue;
      const place = places.get(owner) ?? nodes.length;
      places.set(owner, place);
      const read = sourcesOf(tensor).flatMap((source) => places.get(ownerOf(source)) ?? []);
      nodes[place] = {
        kind: "op" in owner ? "operator" : "input",
        label: "op" in owner ? owner.op : owner.name,
        dtype: tensor.dtype,
        shape: tensor.shape.map(printDim),
        sources: [...new Set([...(nodes[place]?.sources ?? []), ...read])].filter((source) => source !== place),
        kernel: "op" in owner ? kernelOf.get(owner) : undefined,
      };
    }
  }
  return { nodes, kernels };
}

/** The loops of the function `name`, and of all that it calls. */
export function printKernel({ functions }: LoopProgram, name: string): string {
  const byName = new Map(functions.map((fn) => [fn.name, fn]));
  const reached = new Set([name]);
  for (const next of reached)
    forEachStatement(byName.get(next)?.body ?? [], (statement) => {
      if ("name" in statement) reached.add(statement.name);
    });
  return [...reached].flatMap((next) => (byName.has(next) ? printLoopFunction(byName.get(next)!) : [])).join("\n");
}

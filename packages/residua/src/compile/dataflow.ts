import {
  forEachStatement,
  type LoopProgram,
  printDim,
  printLoopFunction,
  sourcesOf,
  type Tensor,
  tensorsInOrder,
  type Variable,
} from "@residua/ir-core";
import { type Origin, operatorsOf, type PlannedRegion } from "@residua/lower";

export interface DataflowNode {
  /** An input is a parameter, or comes out of a branch, a call, a cell or data. */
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
export function dataflowOf(regions: readonly PlannedRegion[]): Dataflow {
  const nodes: DataflowNode[] = [];
  const kernels: Dataflow["kernels"][number][] = [];
  const places = new Map<Variable | Origin | undefined, number | undefined>();
  const typeOf = ({ dtype, shape }: Tensor) => ({ dtype, shape: shape.map(printDim) });

  for (const { region, plan, holders, results } of regions) {
    const kernelOf = new Map<Origin, number>();
    for (const { kernel } of plan.steps) {
      if (!kernel) continue;
      for (const origin of kernel.origins) kernelOf.set(origin, kernels.length);
      kernels.push({ name: kernel.name, template: kernel.template, origins: operatorsOf(kernel.origins) });
    }

    function placeOf(tensor: Tensor): number | undefined {
      if (tensor.kind !== "placeholder") return places.get(region.origins.get(tensor));
      const holder = holders.get(tensor)!;
      const input = { kind: "input", label: holder.name, ...typeOf(tensor), sources: [], kernel: undefined } as const;
      if (places.get(holder) === undefined) places.set(holder, nodes.push(input) - 1);
      return places.get(holder);
    }

    // An operator's result comes after its inner tensors, and so has the last word on the node's type.
    for (const tensor of tensorsInOrder(region.outputs)) {
      const origin = region.origins.get(tensor);
      if (!origin) continue;
      const read = sourcesOf(tensor).flatMap((source) => placeOf(source) ?? []);
      const place = places.get(origin) ?? nodes.length;
      places.set(origin, place);
      const sources = [...new Set([...(nodes[place]?.sources ?? []), ...read])].filter((source) => source !== place);
      nodes[place] = { kind: "operator", label: origin.op, ...typeOf(tensor), sources, kernel: kernelOf.get(origin) };
    }
    for (const [holder, tensor] of results) places.set(holder, places.get(region.origins.get(tensor)));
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

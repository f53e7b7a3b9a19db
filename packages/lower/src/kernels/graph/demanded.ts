import type { Tensor } from "@residua/ir-core";
import { computeOnDemand } from "@residua/tir-passes";
import { canonicalGraph, type Graph } from "./canonical.js";

/** Its guards lead its outputs, so that each is computed before the tensors that it decides about. */
export interface GuardedGraph extends Graph {
  /** For a tensor that is not always read, the bool of rank 0 that says whether it is. */
  readonly guards: ReadonlyMap<Tensor, Tensor>;
}

/** The graph with each tensor shrunk to the part that is read. */
export function demandedGraph(whole: Graph): GuardedGraph {
  const demanded = computeOnDemand(whole.outputs);
  if (!demanded) return { ...whole, guards: new Map() };
  const deciders = [...new Set(demanded.guards.values())];
  // Slices have become plain copies, which this removes. Tensors that now look alike may have different guards.
  const graph = canonicalGraph({ outputs: [...deciders, ...demanded.outputs] }, false);
  const canonical = new Map(deciders.map((guard, i) => [guard, graph.outputs[i]!]));
  const originals = new Map<Tensor, Tensor>();
  const guards = new Map<Tensor, Tensor>();
  for (const [tensor, part] of graph.originals) {
    const [original, guard] = [demanded.originals.get(part), demanded.guards.get(part)];
    originals.set(tensor, original ? whole.originals.get(original)! : part);
    if (guard) guards.set(tensor, canonical.get(guard)!);
  }
  return { ...graph, originals, guards };
}

import { descend, refuse, runWork, type Span, type Work } from "@residua/ir-core";
import type { StoredGraph, StoredNode } from "./file/model.js";

export const spanOf = (node: StoredNode): Span => ({
  kind: "node",
  name: node.name || (node.outputs[0] ?? node.operator),
});

export const subgraphsOf = (node: StoredNode): StoredGraph[] => node.attributes.flatMap(({ graph }) => graph ?? []);

interface Order {
  readonly nodes: readonly StoredNode[];
  /** The names that the graph takes from those around it. */
  readonly free: ReadonlySet<string>;
}

const orders = new WeakMap<StoredGraph, Order>();

function namesUsedBy(node: StoredNode): readonly string[] {
  const subgraphs = subgraphsOf(node);
  return subgraphs.length === 0
    ? node.inputs
    : [...node.inputs, ...subgraphs.flatMap((graph) => [...orderOf(graph).free])];
}

function sortNodes(graph: StoredGraph): Order {
  const producers = new Map<string, StoredNode>();
  const given = new Set([...graph.inputs, ...graph.initializers].map(({ name }) => name));
  for (const node of graph.nodes)
    for (const name of node.outputs.filter(Boolean)) {
      if (producers.has(name) || given.has(name)) refuse(`the value "${name}" is defined twice`, spanOf(node));
      producers.set(name, node);
    }

  const [live, free] = [new Set<StoredNode>(), new Set<string>()];
  const pending = graph.outputs.map(({ name }) => name);
  for (const name of pending) {
    const producer = producers.get(name);
    if (!producer && name !== "" && !given.has(name)) free.add(name);
    if (!producer || live.has(producer)) continue;
    live.add(producer);
    for (const used of namesUsedBy(producer)) pending.push(used);
  }

  const [sorted, entered] = [new Set<StoredNode>(), new Set<StoredNode>()];
  function* place(node: StoredNode): Work<void> {
    entered.add(node);
    for (const name of namesUsedBy(node)) {
      const producer = producers.get(name);
      if (!producer || sorted.has(producer)) continue;
      if (entered.has(producer)) refuse(`the graph has a cycle: "${name}" depends on itself`, spanOf(producer));
      yield* descend(place(producer));
    }
    sorted.add(node);
  }
  for (const node of graph.nodes) if (live.has(node) && !sorted.has(node)) runWork(place(node));
  return { nodes: [...sorted], free };
}

/** The nodes that the outputs depend on, in the order of the file as far as that puts each after its inputs. */
export function orderOf(graph: StoredGraph): Order {
  const order = orders.get(graph) ?? sortNodes(graph);
  orders.set(graph, order);
  return order;
}

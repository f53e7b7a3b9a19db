import dagre from "@dagrejs/dagre";
import { type Dataflow, ResiduaError } from "residua";
import type { Box, Drawing } from "../protocol.js";

/** Past this, the layout takes many seconds and the picture says little. */
const MOST_NODES = 1200;
const LONGEST_LABEL = 32;
const CHARACTER_WIDTH = 7.3;
const NODE_HEIGHT = 40;
/** Room in a kernel's frame for its name and time. */
const NARROWEST_NODE = 132;

const shortened = (text: string) => (text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text);

export function layOut({ nodes, kernels }: Dataflow): Drawing {
  if (nodes.length > MOST_NODES)
    throw new ResiduaError(
      `the graph has ${nodes.length} nodes, and at most ${MOST_NODES} are drawn; Profile lists its kernels`,
    );
  const graph = new dagre.graphlib.Graph({ compound: true });
  graph.setGraph({ nodesep: 18, edgesep: 10, ranksep: 22, marginx: 16, marginy: 16 }).setDefaultEdgeLabel(() => ({}));
  const texts = nodes.map(({ kind, label, dtype, shape }) => ({
    kind,
    label: shortened(kind === "input" ? `%${label}` : label),
    type: shortened(`${dtype}${shape.length > 0 ? ` ${shape.join("×")}` : ""}`),
  }));
  const framed = new Set<number>();
  for (const [i, { sources, kernel }] of nodes.entries()) {
    const width = CHARACTER_WIDTH * Math.max(texts[i]!.label.length, 0.85 * texts[i]!.type.length) + 20;
    graph.setNode(`node ${i}`, { width: Math.max(width, NARROWEST_NODE), height: NODE_HEIGHT });
    for (const source of sources) graph.setEdge(`node ${source}`, `node ${i}`);
    if (kernel === undefined) continue;
    framed.add(kernel);
    graph.setNode(`kernel ${kernel}`, {}).setParent(`node ${i}`, `kernel ${kernel}`);
  }
  dagre.layout(graph);

  function boxOf(id: string): Box {
    const { x, y, width, height } = graph.node(id);
    return { x: x - width / 2, y: y - height / 2, width, height };
  }
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    nodes: texts.map((text, i) => ({ ...text, ...boxOf(`node ${i}`) })),
    kernels: Array.from(framed, (index) => ({ index, name: kernels[index]!.name, ...boxOf(`kernel ${index}`) })),
    edges: nodes.flatMap(({ sources }, i) => sources.map((source) => graph.edge(`node ${source}`, `node ${i}`).points)),
  };
}

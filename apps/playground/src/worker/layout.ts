// The layout has two levels: the operators inside each kernel, and then the kernels as if they were single nodes.
// Laying out the clusters all at once is several times slower, and spreads a gradient over many screens.
import dagre from "@dagrejs/dagre";
import { type Dataflow, ResiduaError } from "residua";
import type { Box, Drawing, Point } from "../protocol.js";

/** Past this, the layout takes many seconds and the picture says little. */
const MOST_NODES = 2500;
const LONGEST_LABEL = 32;
const CHARACTER_WIDTH = 7.3;
const NODE_HEIGHT = 34;
const FRAME = { heading: 22, padding: 8, roomForTime: 64 };

type Size = Pick<Box, "width" | "height">;

interface Arrangement extends Size {
  readonly boxes: ReadonlyMap<string, Box>;
  readonly edges: readonly Point[][];
}

interface Part {
  readonly sizes: Map<string, Size>;
  readonly edges: [from: string, to: string][];
}

function arrange({ sizes, edges }: Part, gap: number): Arrangement {
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: gap, edgesep: gap / 2, ranksep: gap });
  for (const [id, size] of sizes) graph.setNode(id, { ...size });
  for (const [from, to] of edges) graph.setEdge(from, to, {});
  dagre.layout(graph);
  const boxOf = ({ x, y, width, height }: Box) => ({ x: x - width / 2, y: y - height / 2, width, height });
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    boxes: new Map(Array.from(sizes.keys(), (id) => [id, boxOf(graph.node(id))])),
    edges: [...new Set<Point[]>(edges.map(([from, to]) => graph.edge(from, to).points))],
  };
}

const shortened = (text: string) => (text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text);

export function layOut({ nodes, kernels }: Dataflow): Drawing {
  if (nodes.length === 0) return { width: 0, height: 0, nodes: [], kernels: [], edges: [] };
  if (nodes.length > MOST_NODES)
    throw new ResiduaError(
      `the graph has ${nodes.length} nodes, and at most ${MOST_NODES} are drawn; Profile lists its kernels`,
    );
  const texts = nodes.map(({ kind, label, dtype, shape }) => ({
    kind,
    label: shortened(kind === "input" ? `%${label}` : label),
    type: shortened(shape.length === 0 ? dtype : `${dtype === "float32" ? "" : `${dtype} `}${shape.join("×")}`),
  }));
  const outerId = (i: number) => (nodes[i]!.kernel === undefined ? `${i}` : `kernel ${nodes[i]!.kernel}`);

  const whole: Part = { sizes: new Map(), edges: [] };
  const parts = new Map<number, Part>();
  for (const [i, { sources, kernel }] of nodes.entries()) {
    if (kernel !== undefined && !parts.has(kernel)) parts.set(kernel, { sizes: new Map(), edges: [] });
    const part = kernel === undefined ? whole : parts.get(kernel)!;
    const width = CHARACTER_WIDTH * Math.max(texts[i]!.label.length, 0.85 * texts[i]!.type.length) + 22;
    part.sizes.set(`${i}`, { width, height: NODE_HEIGHT });
    for (const source of sources)
      if (outerId(source) === outerId(i)) part.edges.push([`${source}`, `${i}`]);
      else whole.edges.push([outerId(source), outerId(i)]);
  }

  const insides = Array.from(parts, ([index, part]) => {
    const [inside, { name }] = [arrange(part, 14), kernels[index]!];
    const width = Math.max(inside.width + 2 * FRAME.padding, 0.85 * CHARACTER_WIDTH * name.length + FRAME.roomForTime);
    whole.sizes.set(`kernel ${index}`, { width, height: inside.height + FRAME.heading + FRAME.padding });
    return { index, name, inside };
  });
  const outside = arrange(whole, 26);

  const [boxes, edges] = [new Map(outside.boxes), [...outside.edges]];
  const frames = insides.map(({ index, name, inside }) => {
    const frame = outside.boxes.get(`kernel ${index}`)!;
    const moved = <A extends Point>(at: A): A => ({
      ...at,
      x: at.x + frame.x + (frame.width - inside.width) / 2,
      y: at.y + frame.y + FRAME.heading,
    });
    for (const [id, box] of inside.boxes) boxes.set(id, moved(box));
    for (const points of inside.edges) edges.push(points.map(moved));
    return { index, name, ...frame };
  });
  const placed = texts.map((text, i) => ({ ...text, ...boxes.get(`${i}`)! }));
  return { width: outside.width, height: outside.height, nodes: placed, kernels: frames, edges };
}

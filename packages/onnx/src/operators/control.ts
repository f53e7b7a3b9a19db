import { refuse, sub } from "@residua/ir-core";
import { VAST } from "@residua/ops";
import { branch } from "../graph/branch.js";
import type { Item } from "../graph/items.js";
import { iterate } from "../graph/iterate.js";
import { constantScalar, runTimeIntegerOf } from "../graph/known.js";
import type { Value } from "../graph/value.js";
import { asTensor, type Converters, converter, type Node } from "../node.js";

const emitted = (items: readonly Item[]) => items.map((item) => asTensor(item, "a scan output"));

function conditionOf(value: Value): Value {
  if (value.dtype !== "bool") refuse(`expected a condition of type bool, got ${value.dtype}`);
  return value.scalar();
}

/** Exporters loop over the axes of a tensor to work out shapes, which stay known only if each step is spelled out. */
const MAX_UNROLLED = 8;

function loop(node: Node): Item[] {
  const { graph } = node;
  const [limit, condition, body] = [node.optional(0), node.optional(1), node.subgraph("body")];
  const first = condition && conditionOf(condition);
  // Exporters spell a loop with no trip count as one with the largest.
  const steps = limit && !(constantScalar(limit)! > VAST) ? runTimeIntegerOf(limit, "the trip count") : undefined;
  const start = node.items.slice(2).map((_, i) => node.item(i + 2));
  const { state, outputs } = iterate(graph, {
    steps,
    proceed: first,
    unrollsUpTo: MAX_UNROLLED,
    state: start,
    body(step, before) {
      const [proceed, ...results] = body([step.cast("int64"), graph.scalar("bool", 1), ...before]);
      if (results.length < before.length) refuse(`expected the body to give ${before.length + 1} results or more`);
      return {
        proceed: first && conditionOf(asTensor(proceed, "the condition")),
        state: results.slice(0, before.length),
        outputs: emitted(results.slice(before.length)),
      };
    },
  });
  return [...state, ...outputs];
}

function scanOnce(node: Node, operands: readonly Value[], directions: string): Value[] {
  const setting = (name: string, i: number) => node.ints(name)?.[i] ?? 0;
  const [carried, body] = [operands.length - node.int("num_scan_inputs"), node.subgraph("body")];
  if (carried < 0 || carried >= operands.length) refuse(`num_scan_inputs does not fit ${operands.length} inputs`);
  const scanned = operands.slice(carried).map((x, i) => x.moveAxis(setting("scan_input_axes", i), 0));
  const steps = scanned[0]!.extent(0);
  const rows = scanned.map((x) => x.withShape(x.shape.with(0, steps)));
  const { state, outputs } = iterate(node.graph, {
    steps,
    state: operands.slice(0, carried),
    body(step, before) {
      const inputs = rows.map((x, i) => x.take(0, setting(directions, i) ? step.from(sub(steps, 1)) : step));
      const results = emitted(body([...before, ...inputs]));
      if (results.length < carried) refuse(`expected the body to give ${carried} results or more`);
      return { state: results.slice(0, carried), outputs: results.slice(carried) };
    },
  });
  const ordered = outputs.map((y, i) => (setting("scan_output_directions", i) ? y.op("reverse", { axis: 0 }) : y));
  return [...state, ...ordered.map((y, i) => y.moveAxis(0, setting("scan_output_axes", i)))];
}

/** In opset 8, every operand has a batch axis before all others. */
function scan(node: Node): readonly Value[] {
  if (node.opset > 8) return scanOnce(node, node.inputs(), "scan_input_directions");
  if (node.items[0]) refuse("sequence_lens is not supported");
  const operands = node.items.slice(1).map((_, i) => node.input(i + 1));
  const scanItem = (item: Value) =>
    scanOnce(
      node,
      operands.map((x) => x.take(0, item)),
      "directions",
    );
  return iterate(node.graph, {
    steps: node.input(1).extent(0),
    state: [],
    body: (item) => ({ state: [], outputs: scanItem(item) }),
  }).outputs;
}

export const CONTROL: Converters = {
  If: converter("else_branch then_branch", (node) =>
    branch(
      conditionOf(node.input(0)),
      () => node.subgraph("then_branch")([]),
      () => node.subgraph("else_branch")([]),
    ),
  ),
  Loop: converter("body", loop),
  Scan: converter(
    "body directions num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions",
    scan,
    "`sequence_lens` of opset 8",
  ),
};

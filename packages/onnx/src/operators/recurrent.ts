// A recurrent layer is one product of the whole input with its weights, then a compiled loop over the steps.
import { type Expr, mul, refuse, sub } from "@residua/ir-core";
import { iterate } from "../graph/iterate.js";
import { stack, type Value } from "../graph/value.js";
import { type Converter, type Converters, converter, type Node } from "../node.js";
import { ACTIVATION_FUNCTIONS, type Activation } from "./activations.js";
import { matmul } from "./products.js";

type Squash = (x: Value) => Value;

/** One direction of a layer. */
interface Layer {
  readonly node: Node;
  readonly direction: number;
  readonly recurrent: Value;
  /** The biases of the input's and the state's products. */
  readonly biases: readonly [Value, Value] | undefined;
  readonly activations: readonly Squash[];
  /** The product of a tensor and transposed weights. */
  readonly project: (x: Value, weights: Value) => Value;
  /** Gates `first` to `first + count` of a tensor that holds them all along `axis`. */
  readonly gates: (x: Value, first: number, count?: number, axis?: number) => Value;
}

interface Cell {
  readonly gateCount: number;
  readonly stateCount: number;
  readonly activations: readonly string[];
  /** Whether the state's bias cannot be added to the input's beforehand. */
  readonly keepsBiasesApart?: (node: Node) => boolean;
  readonly step: (layer: Layer, input: Value, state: readonly Value[]) => Value[];
}

const SIMPLE: Cell = {
  gateCount: 1,
  stateCount: 1,
  activations: ["Tanh"],
  step: ({ recurrent, project, activations: [f] }, input, [h]) => [f!(input.add(project(h!, recurrent)))],
};

const resetsAfterProduct = (node: Node) => node.flag("linear_before_reset");

const GATED: Cell = {
  gateCount: 3,
  stateCount: 1,
  activations: ["Sigmoid", "Tanh"],
  keepsBiasesApart: resetsAfterProduct,
  step({ node, recurrent, project, biases, gates, activations: [f, g] }, input, [h]) {
    const isLate = resetsAfterProduct(node);
    const product = project(h!, isLate ? recurrent : gates(recurrent, 0, 2, 0));
    const fromState = isLate && biases ? product.add(biases[1]) : product;
    const [update, reset] = [0, 1].map((gate) => f!(gates(input, gate).add(gates(fromState, gate)))) as [Value, Value];
    const recalled = isLate ? reset.mul(gates(fromState, 2)) : project(reset.mul(h!), gates(recurrent, 2, 1, 0));
    return [
      update
        .from(1)
        .mul(g!(gates(input, 2).add(recalled)))
        .add(update.mul(h!)),
    ];
  },
};

export const LONG_SHORT_TERM: Cell = {
  gateCount: 4,
  stateCount: 2,
  activations: ["Sigmoid", "Tanh", "Tanh"],
  step({ node, direction, recurrent, project, gates, activations: [f, g, squash] }, input, [h, c]) {
    const [sums, peepholes] = [input.add(project(h!, recurrent)), node.optional(7)?.at(0, direction)];
    const gate = (which: number, cell: Value) =>
      f!(peepholes ? gates(sums, which).add(gates(peepholes, which).mul(cell)) : gates(sums, which));
    const admitted = gate(0, c!);
    const kept = node.flag("input_forget") ? admitted.from(1) : gate(2, c!);
    const cell = kept.mul(c!).add(admitted.mul(g!(gates(sums, 3))));
    return [gate(1, cell).mul(squash!(cell)), cell];
  },
};

const NAMED_FUNCTIONS: Readonly<Record<string, Activation>> = {
  ...ACTIVATION_FUNCTIONS,
  Affine: { defaults: { alpha: 1, beta: 0 }, apply: (x, alpha, beta) => x.mul(alpha).add(beta) },
  ScaledTanh: { defaults: { alpha: 1, beta: 1 }, apply: (x, alpha, beta) => x.mul(beta).op("tanh").mul(alpha) },
};

/** The functions of all directions. Each takes as many of the alphas and betas as it needs, in order. */
function activationsOf(node: Node, cell: Cell, directions: number): Squash[] {
  const count = cell.activations.length;
  const names = node.texts("activations") ?? [...cell.activations, ...cell.activations];
  if (names.length < count * directions) refuse(`expected ${count * directions} activations, got ${names.length}`);
  const parameters = ["activation_alpha", "activation_beta"].map((name) => [...(node.floats(name) ?? [])]);
  const limit = node.floats("clip")?.[0];
  return names.map((name, position) => {
    const found = Object.entries(NAMED_FUNCTIONS).find(([each]) => each.toLowerCase() === name.toLowerCase());
    const { defaults, apply } = found?.[1] ?? refuse(`the activation "${name}" is not supported`);
    const given = Object.values(defaults).map((fallback, i) => parameters[i]!.shift() ?? fallback);
    // The third function of an LSTM squashes the cell, which is no gate and is not clipped.
    const isClipped = limit !== undefined && position % count < 2;
    return (x) => apply(isClipped ? x.clip(-limit, limit) : x, ...given);
  });
}

/** The hidden state at each step, and the last state. A sequence that has ended keeps its state and gives zeros. */
function scanSteps(
  cell: Cell,
  layer: Layer,
  inputs: Value,
  timeAxis: number,
  start: Value[],
  isBackward: boolean,
): Value[] {
  const [steps, lengths] = [inputs.extent(timeAxis), layer.node.optional(4)?.cast("int32").unsqueeze(1)];
  const { state, outputs } = iterate(inputs.graph, {
    steps,
    state: start,
    body(step, before) {
      const time = isBackward ? step.from(sub(steps, 1)) : step;
      const after = cell.step(layer, inputs.take(timeAxis, time), before);
      if (!lengths) return { state: after, outputs: [after[0]!] };
      const isLive = time.lt(lengths.withShape([inputs.extent(1 - timeAxis), 1]));
      return { state: after.map((part, i) => part.where(isLive, before[i]!)), outputs: [after[0]!.where(isLive, 0)] };
    },
  });
  // A sequence of no steps has no last state, and ONNX Runtime gives zeros for it.
  const last = lengths ? state.map((part) => part.where(lengths.gt(0), 0)) : state;
  return [isBackward ? outputs[0]!.op("reverse", { axis: 0 }) : outputs[0]!, ...last];
}

/** The tensor that `x` was made from by swapping its first two axes, if it was. */
function beforeSwap({ parts: { recipe } }: Value): Value | undefined {
  return recipe?.op === "transpose" && `${recipe.attrs.axes}` === "1,0,2" ? (recipe.args[0] as Value) : undefined;
}

/** `prepare` is applied to the input and the state before each is multiplied by its weights. */
export function recur(node: Node, cell: Cell, prepare: Squash = (x) => x): Value[] {
  const stepsFirst = (x: Value) =>
    node.flag("layout") ? x.withRank(3, "the input").transpose([1, 0, 2]) : x.withRank(3, "the input");
  const [x, order] = [stepsFirst(node.input(0)), node.choice("direction", "forward", "reverse", "bidirectional")];
  const [directions, hidden] = [order === "bidirectional" ? 2 : 1, node.input(2).extent(2)];
  const width: Expr = mul(hidden, cell.gateCount);
  const [weights, recurrent] = [node.input(1).withRank(3, "W"), node.input(2).withShape([directions, width, hidden])];
  const [activations, stateShape] = [activationsOf(node, cell, directions), [x.extent(1), hidden]];
  const project: Layer["project"] = (rows, matrix) => matmul(prepare(rows), matrix, true);
  const gates: Layer["gates"] = (all, first, count = 1, axis = -1) =>
    all.part(axis, mul(hidden, first), mul(hidden, count));
  // A product of the input as it lies in memory has whole tiles, however small the batch turns out to be.
  const batchFirst = beforeSwap(x);

  const runs = Array.from({ length: directions }, (_, direction) => {
    const bias = node.optional(3)?.at(0, direction);
    const biases = bias && ([bias.part(0, 0, width), bias.part(0, width, width)] as const);
    const own = activations.slice(direction * cell.activations.length);
    const layer = { node, direction, recurrent: recurrent.at(0, direction), biases, activations: own, project, gates };
    const product = project(batchFirst ?? x, weights.at(0, direction));
    const inputs = biases ? product.add(cell.keepsBiasesApart?.(node) ? biases[0] : biases[0].add(biases[1])) : product;
    const start = Array.from({ length: cell.stateCount }, (_, i) => {
      const given = node.optional(5 + i);
      return given ? stepsFirst(given).at(0, direction).withShape(stateShape) : node.graph.full(x.dtype, stateShape, 0);
    });
    return scanSteps(cell, layer, inputs, batchFirst ? 1 : 0, start, order === "reverse" || direction === 1);
  });
  const [all, ...last] = runs[0]!.map((_, i) =>
    stack(
      runs.map((run) => run[i]!),
      i === 0 ? 1 : 0,
    ),
  );
  return [node.flag("layout") ? all!.moveAxis(2, 0) : all!, ...last.map(stepsFirst)];
}

const layerOf = (cell: Cell, ...attributes: string[]): Converter =>
  converter(
    [
      "activation_alpha activation_beta activations clip direction hidden_size layout output_sequence",
      ...attributes,
    ].join(" "),
    (node) => recur(node, cell),
  );

export const RECURRENT: Converters = {
  RNN: layerOf(SIMPLE),
  GRU: layerOf(GATED, "linear_before_reset"),
  LSTM: layerOf(LONG_SHORT_TERM, "input_forget"),
};

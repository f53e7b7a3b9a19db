// Reverse mode over a graph of tensor expressions. Tensors are visited last to first. The adjoint of each is the sum of
// what its readers have sent it, and is sent on through its own definition to the tensors that it reads. No Jacobian
// is ever built.
import {
  cast,
  freshAxes,
  int,
  isFloat,
  literal,
  positionIn,
  read,
  rebuilder,
  sourcesOf,
  type Tensor,
  tensorsInOrder,
  variablesOf,
} from "@residua/ir-core";
import { axesOf, conjunctsOf, isUnit } from "../graph/scope.js";
import { remembered } from "../remembered.js";
import { extractReductions } from "../zeros/extract.js";
import { accumulate } from "./accumulate.js";
import { Contributions } from "./contributions.js";
import { scanAdjoint } from "./scan-rules.js";
import { clearedWhereSet, scatterRule } from "./scatter-rules.js";

export interface Seed {
  readonly output: Tensor;
  /** A tensor of the output's shape and dtype. */
  readonly adjoint: Tensor;
}

export interface DifferentiateOptions {
  /** Whether to turn scatters into gathers where that can be done. It is on by default. */
  readonly zeroElimination?: boolean | undefined;
  /** Whether a zero adjoint stays zero even where it meets a value that is already infinite or NaN. */
  readonly masked?: boolean | undefined;
  /** Tensors to read in place of some of the graph's, whose values are at hand. */
  readonly known?: ReadonlyMap<Tensor, Tensor> | undefined;
}

/** The float tensors among `order` that depend on one of `inputs`. */
function activeAmong(order: readonly Tensor[], inputs: ReadonlySet<Tensor>): Set<Tensor> {
  const active = new Set<Tensor>();
  for (const tensor of order)
    if (isFloat(tensor.dtype) && (inputs.has(tensor) || sourcesOf(tensor).some((source) => active.has(source))))
      active.add(tensor);
  return active;
}

/**
 * The gradient in each of `inputs` of the sum of each output times its adjoint. One that is zero by the structure of
 * the graph is `undefined`. An input may be any tensor of the graph.
 */
export function differentiate(
  seeds: readonly Seed[],
  inputs: readonly Tensor[],
  { zeroElimination = true, masked = false, known = new Map() }: DifferentiateOptions = {},
): (Tensor | undefined)[] {
  // With each reduction in a tensor of its own, none is evaluated again for a derivative.
  const plain = rebuilder(new Map(), (tensor) => (tensor.kind === "compute" ? extractReductions(tensor) : tensor));
  const order = tensorsInOrder(seeds.map(({ output }) => plain(output)));
  const wanted = new Set(inputs.map(plain));
  const active = activeAmong(order, wanted);
  const contributions = new Contributions(active, wanted, masked);
  const whole = new Map<Tensor, Tensor[]>();
  const give = (tensor: Tensor, adjoint: Tensor) => remembered(whole, tensor, () => []).push(adjoint);
  for (const { output, adjoint } of seeds) give(plain(output), adjoint);

  const adjoints = new Map<Tensor, Tensor>();
  for (const tensor of order.toReversed()) {
    if (!active.has(tensor)) continue;
    const adjoint = accumulate(tensor, whole.get(tensor) ?? [], contributions.to(tensor), zeroElimination);
    if (!adjoint) continue;
    adjoints.set(tensor, adjoint);
    if (tensor.kind === "scan") give(tensor.source, scanAdjoint(tensor, adjoint));
    else if (tensor.kind === "compute") {
      const index = tensor.axes.map((axis, i) => (isUnit(tensor.shape[i]!) ? int(0) : axis));
      const share = { operand: tensor.body, adjoint: read(adjoint, index) };
      contributions.send(share, { axes: axesOf(tensor), guards: [] }, read(tensor, index));
    } else if (tensor.kind === "scatter") {
      const rule = scatterRule(tensor, adjoint);
      const { axes, condition, indices, value, base } = tensor;
      contributions.send(rule(value, indices, cast("int32", positionIn(axes))), {
        axes,
        guards: conjunctsOf(condition),
      });
      const elements = freshAxes(tensor.shape, "i");
      const place = variablesOf(elements);
      if (tensor.combine === "set") give(base, clearedWhereSet(tensor, adjoint));
      else if (tensor.combine === "sum") give(base, adjoint);
      else contributions.send(rule(read(base, place), place, literal("int32", -1)), { axes: elements, guards: [] });
    }
  }

  const withKnown = rebuilder(new Map([...known].map(([tensor, value]) => [plain(tensor), value])));
  return inputs.map((input) => {
    const adjoint = adjoints.get(plain(input));
    return adjoint && withKnown(adjoint);
  });
}

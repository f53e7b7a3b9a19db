// A model's weights as things that its caller may supply, which training needs.

import { attempt, type Diagnostic, type DType, elementCount, refuse, type TensorBytes } from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";
import { elementType } from "./file/element-types.js";
import type { Declaration, DeclaredDim, StoredGraph, StoredNode, StoredTensor } from "./file/model.js";
import { type ExternalData, tensorData } from "./file/tensor-data.js";
import type { OnnxModel } from "./import.js";
import { subgraphsOf } from "./order.js";
import { inputsOf } from "./signature.js";

/** The first input of each operator from which on floats are statistics or settings, and not learnt. */
const FIRST_SETTING: Readonly<Record<string, number>> = {
  BatchNormalization: 3,
  Clip: 1,
  DequantizeLinear: 1,
  Dropout: 1,
  NonMaxSuppression: 2,
  OneHot: 1,
  Pad: 1,
  Pow: 1,
  QuantizeLinear: 1,
  Range: 0,
  Resize: 1,
  Upsample: 1,
};

const graphsIn = (graph: StoredGraph): StoredGraph[] => [graph, ...graph.nodes.flatMap(subgraphsOf).flatMap(graphsIn)];
const shapeOf = (tensor: StoredTensor): number[] => tensor.sparse?.shape ?? tensor.shape;

/** Some exporters write weights as `Constant` nodes. */
const constantOf = ({ operator, attributes }: StoredNode): StoredTensor | undefined =>
  operator === "Constant" ? attributes[0]?.tensor : undefined;

interface Weight {
  readonly tensor: StoredTensor;
  readonly isNode: boolean;
}

/** The stored tensors of a graph and of those inside it. A name that two branches each define stands for neither. */
function weightsIn(whole: StoredGraph): Map<string, Weight> {
  const found = new Map<string, Weight>();
  const ambiguous = new Set<string>();
  const add = (name: string, weight: Weight) => (found.has(name) ? ambiguous.add(name) : found.set(name, weight));
  for (const { initializers, nodes } of graphsIn(whole)) {
    for (const tensor of initializers) add(tensor.name, { tensor, isNode: false });
    for (const node of nodes) if (constantOf(node)) add(node.outputs[0]!, { tensor: constantOf(node)!, isNode: true });
  }
  for (const name of ambiguous) found.delete(name);
  return found;
}

/**
 * The stored float32 tensors that no operator takes as a setting, but for lone numbers, which belong to formulas.
 * An exporter that writes weights as initializers keeps `Constant` nodes for what is fixed, such as masks and first states.
 */
export function trainableWeights(
  { stored }: OnnxModel,
  externalData: ExternalData,
): E.Either<Diagnostic, Map<string, TensorBytes>> {
  const nodes = graphsIn(stored.graph).flatMap((graph) => graph.nodes);
  const settings = new Set(
    nodes.flatMap(({ operator, inputs }) => inputs.slice(FIRST_SETTING[operator] ?? inputs.length)),
  );
  const isTrainable = ([name, { tensor, isNode }]: [string, Weight]) => {
    const isLone = isNode ? elementCount(shapeOf(tensor)) === 1 : shapeOf(tensor).length === 0;
    return elementType(tensor.elementType).name === "float32" && !isLone && !settings.has(name);
  };
  return attempt(() => {
    const candidates = [...weightsIn(stored.graph)].filter(isTrainable);
    const initializers = candidates.filter(([, { isNode }]) => !isNode);
    const weights = initializers.length > 0 ? initializers : candidates;
    return new Map(weights.map(([name, { tensor }]) => [name, tensorData(tensor, externalData)]));
  });
}

export interface GivenInput {
  readonly dtype: DType;
  /** Extents, or names for them. */
  readonly shape: readonly (number | string)[];
}

function declaration({ name, type }: Declaration, { dtype, shape }: GivenInput): Declaration {
  if (type.kind !== "tensor") refuse(`"${name}" is a ${type.kind}, and no tensor`);
  const declared: readonly DeclaredDim[] = type.shape ?? shape;
  const { stored } = elementType(type.elementType);
  const isFixed = (dim: DeclaredDim) => typeof dim === "number" && dim >= 0;
  if (
    dtype !== stored ||
    declared.length !== shape.length ||
    declared.some((dim, axis) => isFixed(dim) && dim !== shape[axis])
  )
    refuse(
      `expected ${stored} (${declared.map((dim) => dim ?? "?").join(", ")}) for "${name}", got ${dtype} (${shape.join(", ")})`,
    );
  return { name, type: { ...type, shape: [...shape] } };
}

function without(graph: StoredGraph, names: ReadonlyMap<string, unknown>): StoredGraph {
  const pruned = (node: StoredNode): StoredNode => ({
    ...node,
    attributes: node.attributes.map((each) => (each.graph ? { ...each, graph: without(each.graph, names) } : each)),
  });
  return {
    ...graph,
    initializers: graph.initializers.filter(({ name }) => !names.has(name)),
    nodes: graph.nodes.filter((node) => !(constantOf(node) && names.has(node.outputs[0]!))).map(pruned),
  };
}

/** The model with just these inputs, in these shapes. One that has the name of a stored tensor takes its place. */
export function withInputs(model: OnnxModel, given: ReadonlyMap<string, GivenInput>): E.Either<Diagnostic, OnnxModel> {
  const { graph } = model.stored;
  const known = new Map(inputsOf(graph).map((input) => [input.name, input]));
  for (const [name, { tensor }] of weightsIn(graph))
    known.set(name, { name, type: { kind: "tensor", elementType: tensor.elementType, shape: shapeOf(tensor) } });
  return attempt(() => {
    const inputs = Array.from(given, ([name, input]) =>
      declaration(known.get(name) ?? refuse(`the model has no weight "${name}"`), input),
    );
    return { ...model, stored: { ...model.stored, graph: { ...without(graph, given), inputs } } };
  });
}

// A model's weights as things that its caller may supply, which training needs.
import { attempt, type Diagnostic, type DType, refuse, type TensorBytes } from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";
import { elementType } from "./file/element-types.js";
import type { Declaration, DeclaredDim, StoredGraph, StoredTensor } from "./file/model.js";
import { type ExternalData, tensorData } from "./file/tensor-data.js";
import type { OnnxModel } from "./import.js";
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

function addSettings(graph: StoredGraph, names: Set<string>): Set<string> {
  for (const { operator, inputs, attributes } of graph.nodes) {
    for (const name of inputs.slice(FIRST_SETTING[operator] ?? inputs.length)) names.add(name);
    for (const attribute of attributes) if (attribute.graph) addSettings(attribute.graph, names);
  }
  return names;
}

const shapeOf = (tensor: StoredTensor): number[] => tensor.sparse?.shape ?? tensor.shape;

/** The float32 initializers that have an axis, and that no operator takes as a setting. */
export function trainableWeights(
  { stored }: OnnxModel,
  externalData: ExternalData,
): E.Either<Diagnostic, Map<string, TensorBytes>> {
  const settings = addSettings(stored.graph, new Set());
  const isTrainable = (tensor: StoredTensor) =>
    elementType(tensor.elementType).name === "float32" && shapeOf(tensor).length > 0 && !settings.has(tensor.name);
  return attempt(
    () =>
      new Map(
        stored.graph.initializers.filter(isTrainable).map((tensor) => [tensor.name, tensorData(tensor, externalData)]),
      ),
  );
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

/** The model with just these inputs, in these shapes. One that has the name of an initializer takes its place. */
export function withInputs(model: OnnxModel, given: ReadonlyMap<string, GivenInput>): E.Either<Diagnostic, OnnxModel> {
  const { graph } = model.stored;
  const known = new Map(inputsOf(graph).map((input) => [input.name, input]));
  for (const tensor of graph.initializers)
    known.set(tensor.name, {
      name: tensor.name,
      type: { kind: "tensor", elementType: tensor.elementType, shape: shapeOf(tensor) },
    });
  return attempt(() => {
    const inputs = Array.from(given, ([name, input]) =>
      declaration(known.get(name) ?? refuse(`the model has no weight "${name}"`), input),
    );
    const initializers = graph.initializers.filter(({ name }) => !given.has(name));
    return { ...model, stored: { ...model.stored, graph: { ...graph, inputs, initializers } } };
  });
}

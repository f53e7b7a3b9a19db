// The inputs of a model: their declared types, and what the caller fixes of them.
import { type Dim, type Expr, int, refuse, size, type TensorValue } from "@residua/ir-core";
import { elementType } from "./file/element-types.js";
import type { Declaration, DeclaredDim, DeclaredType, StoredGraph } from "./file/model.js";
import type { Form } from "./graph/items.js";

export interface Fixed {
  /** Input name to shape. A named dimension that this fixes is fixed in every input. */
  readonly shapes?: Readonly<Record<string, readonly number[]>> | undefined;
  /** Input name to value. These inputs leave the signature. */
  readonly constants?: Readonly<Record<string, TensorValue>> | undefined;
}

/** An initializer that is listed as an input is a weight. */
export function inputsOf(graph: StoredGraph): Declaration[] {
  const weights = new Set(graph.initializers.map(({ name }) => name));
  return graph.inputs.filter(({ name }) => !weights.has(name));
}

/** What exporters write where they have no name for a dimension. Two such dimensions need not be equal. */
const NO_NAME = /^(|\?|\*|-\d+|None|none|null|dynamic|unk|unknown|\p{Cc}.*)$/su;

const nameOf = (dim: DeclaredDim) =>
  typeof dim === "string" && !NO_NAME.test(dim) ? dim.replace(/^\?/, "_") : undefined;
const extentOf = (dim: DeclaredDim) => (typeof dim === "number" && dim >= 0 ? dim : undefined);

/** The form in which a value crosses the edge of the model. It is undefined where the rank is not declared. */
export function declaredForm(
  type: DeclaredType,
  open: (axis: number, name: string | undefined) => Dim,
): Form | undefined {
  if (type.kind === "sequence" || type.kind === "optional") {
    // Each member of a sequence has extents of its own.
    const content = declaredForm(type.content, () => "?");
    return content
      ? { kind: type.kind, content }
      : refuse(`a ${type.kind} of tensors with no declared rank is not supported`);
  }
  if (type.kind !== "tensor") refuse(`an input of ${type.kind} type is not supported`);
  const element = elementType(type.elementType);
  if (element.decode) refuse(`${element.name} in an input or output is not supported`);
  const dims = type.shape?.map((dim, axis) =>
    extentOf(dim) === undefined ? open(axis, nameOf(dim)) : int(extentOf(dim)!),
  );
  return dims && { kind: "tensor", dtype: element.stored, dims, elementType: element };
}

const own = <A>(record: Readonly<Record<string, A>> | undefined, name: string): A | undefined =>
  record && Object.hasOwn(record, name) ? record[name] : undefined;

export const constantFor = (fixed: Fixed, name: string): TensorValue | undefined => own(fixed.constants, name);
const shapeFor = (fixed: Fixed, name: string) => constantFor(fixed, name)?.shape ?? own(fixed.shapes, name);

/** The extent that the caller has given each named dimension. */
function fixedDimensions(inputs: readonly Declaration[], fixed: Fixed): Map<string, { extent: number; input: string }> {
  const dimensions = new Map<string, { extent: number; input: string }>();
  for (const { name: input, type } of inputs) {
    const shape = shapeFor(fixed, input);
    if (!shape) continue;
    if (type.kind !== "tensor") refuse(`the input "${input}" is a ${type.kind}, so it has no shape to fix`);
    const declared = type.shape ?? shape;
    const fits = (extent: number, axis: number) =>
      Number.isInteger(extent) && extent >= 0 && (extentOf(declared[axis]) ?? extent) === extent;
    if (declared.length !== shape.length || !shape.every(fits)) {
      const expected = declared.map((dim) => extentOf(dim) ?? nameOf(dim) ?? "?").join(", ");
      refuse(`expected the shape (${expected}) for the input "${input}", got (${shape.join(", ")})`);
    }
    for (const [axis, extent] of shape.entries()) {
      const name = nameOf(declared[axis]);
      if (name === undefined) continue;
      const earlier = dimensions.get(name) ?? { extent, input };
      if (earlier.extent !== extent)
        refuse(
          `the dimension ${name} is ${earlier.extent} in the input "${earlier.input}", but ${extent} in "${input}"`,
        );
      dimensions.set(name, earlier);
    }
  }
  return dimensions;
}

/** The form of each input, with a size for each dimension that stays open. */
export function inputForms(inputs: readonly Declaration[], fixed: Fixed): (Form | undefined)[] {
  const dimensions = fixedDimensions(inputs, fixed);
  return inputs.map(({ name: input, type }) => {
    const shape = shapeFor(fixed, input);
    const open = (axis: number, name: string | undefined): Expr => {
      const known = name === undefined ? undefined : dimensions.get(name);
      return known ? int(known.extent) : size(name ?? `${input.replace(/^[?\p{Cc}]/u, "_")}[${axis}]`);
    };
    return declaredForm(shape && type.kind === "tensor" ? { ...type, shape: [...shape] } : type, open);
  });
}

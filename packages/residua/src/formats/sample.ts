import { elementCount, isFloat } from "@residua/ir-core";
import { ResiduaError, type Signature, type TensorSignature, type TypeSignature } from "@residua/runtime";
import { endingConstructors } from "./endings.js";

const MOST_ELEMENTS_SPELLED = 12;
const LEVELS_OF_DATA = 3;
const OPEN_EXTENT = { program: 3, model: 64 };

/** In a model, a batch is taken to be 1, and any other open extent large enough for its windows and strides. */
function modelExtent(declared: TensorSignature["shape"], axis: number): number {
  const isLone = declared.filter((extent) => typeof extent !== "number").length === 1 && axis < declared.length - 1;
  return axis === 0 || isLone || /batch/i.test(`${declared[axis]}`) ? 1 : OPEN_EXTENT.model;
}

/** A small value for a parameter of `type`, as `parseNotation` reads it. */
export function sampleText(type: TypeSignature, { dataTypes, outputNames }: Signature): string {
  const openExtent = outputNames ? modelExtent : () => OPEN_EXTENT.program;
  const endings = endingConstructors(dataTypes);
  let count = 0;

  function tensor({ dtype, shape: declared }: TensorSignature): string {
    const shape = declared.map((extent, axis) => (typeof extent === "number" ? extent : openExtent(declared, axis)));
    const size = elementCount(shape);
    if (size === 0 || size > MOST_ELEMENTS_SPELLED)
      return declared.every((extent) => typeof extent === "number") ? "random" : `random(${shape.join(", ")})`;
    const element = () => {
      count++;
      if (dtype === "bool") return count % 2 === 1 ? "True" : "False";
      return `${isFloat(dtype) ? 1 + (count % 8) / 2 : shape.length === 0 ? 2 + (count % 8) : count % 2}`;
    };
    const rows = (axis: number): string =>
      axis === shape.length ? element() : `[${Array.from({ length: shape[axis]! }, () => rows(axis + 1)).join(", ")}]`;
    return rows(0);
  }

  function value(part: TypeSignature, depth: number): string {
    if (part.kind === "tensor") return tensor(part);
    const all = (fields: readonly TypeSignature[], at: number) => fields.map((field) => value(field, at)).join(", ");
    if (part.kind === "tuple") return `(${all(part.fields, depth)})`;
    const { list, constructors } = dataTypes[part.index]!;
    const last = constructors[endings.get(part.index) ?? -1];
    if (!last) throw new ResiduaError(`${part.name} has no finite value`);
    const length = Math.max(0, LEVELS_OF_DATA - depth);
    const larger = constructors.find((ctor) => ctor !== last);
    if (list) return `[${all(Array(length).fill(larger!.fields[0]), depth + 1)}]`;
    const { name, fields } = length > 1 && larger ? larger : last;
    return fields.length === 0 ? name : `${name}(${all(fields, depth + 1)})`;
  }

  return value(type, 0);
}

// Values for people to read. One that is shown in full reads back through `parseNotation`.
import { elementAt, isFloat, printFloat, tensorOfElements } from "@residua/ir-core";
import type {
  DataSignature,
  DataValue,
  NamedValues,
  Result,
  Signature,
  Tensor,
  TensorSignature,
  TypeSignature,
  Value,
} from "@residua/runtime";

export interface TypedValue {
  readonly value: Value;
  readonly type: TypeSignature;
}

const MOST_ELEMENTS = 200;
const EDGE_ITEMS = 3;
/** Tuples, constructors and items of lists, in one value. */
const MOST_PARTS = 500;
const DEEPEST = 64;
const DEEPEST_INDENT = 6;
const WIDTH = 100;

export function printTypeSignature(type: TypeSignature): string {
  if (type.kind === "data") return type.name;
  if (type.kind === "tuple") return bracketed("(", type.fields.map(printTypeSignature), ")", Infinity);
  if (type.anyRank) return `Tensor[?, ${type.dtype}]`;
  const extents = type.shape.map((extent) => extent ?? "?");
  return extents.length === 0 ? type.dtype : `Tensor[(${extents.join(", ")}), ${type.dtype}]`;
}

/** A plain scalar as the tensor that it stands for. */
export function asTensor(value: Value, { dtype }: TensorSignature): Tensor {
  if (typeof value === "object") return value as Tensor;
  return tensorOfElements(dtype, [], [typeof value === "boolean" ? Number(value) : value]);
}

export function fieldTypes({ ctor }: DataValue, { constructors }: DataSignature): readonly TypeSignature[] {
  return constructors.find(({ name }) => name === ctor)!.fields;
}

/** An ONNX model's outputs, or the one result of a Relay program under the name `result`. */
export function namedResults(
  result: Result,
  { result: type, outputNames }: Signature,
): (TypedValue & { name: string })[] {
  if (!outputNames || type.kind !== "tuple") return [{ name: "result", value: result as Value, type }];
  return outputNames.map((name, i) => ({ name, value: (result as NamedValues)[name]!, type: type.fields[i]! }));
}

function bracketed(open: string, parts: readonly string[], close: string, width = WIDTH): string {
  const line = `${open}${parts.join(", ")}${open === "(" && parts.length === 1 ? "," : ""}${close}`;
  if (line.length <= width && !line.includes("\n")) return line;
  return `${open}\n${parts.map((part) => `  ${part.replaceAll(/\n(?!\n)/g, "\n  ")},\n`).join("")}${close}`;
}

export function printElement(tensor: Tensor, position: number): string {
  const element = elementAt(tensor, position);
  if (tensor.dtype === "bool") return element ? "True" : "False";
  return isFloat(tensor.dtype) ? printFloat(Number(element), tensor.dtype) : `${element}`;
}

function printTensor(tensor: Tensor): string {
  const { shape, data } = tensor;
  if (data.length === 0) return "[]";
  const short = data.length > MOST_ELEMENTS;
  // Each axis that shows both its edges multiplies the rows by six, so outer axes show less.
  const edgeOf = (axis: number) => (axis >= shape.length - 2 ? EDGE_ITEMS : 1);
  let [width, budget] = [0, 2 * MOST_ELEMENTS];

  function rows(axis: number, start: number): string {
    if (axis === shape.length) {
      const text = printElement(tensor, start);
      budget--;
      width = Math.max(width, text.length);
      return shape.length > 1 ? text.padStart(width) : text;
    }
    const [extent, edge, items] = [shape[axis]!, edgeOf(axis), [] as string[]];
    for (let i = 0; i < extent; i++) {
      const skips = budget <= 0 || (short && i === edge && extent > 2 * edge + 1);
      items.push(skips ? "..." : rows(axis + 1, start * extent + i));
      if (skips) i = budget <= 0 ? extent : extent - edge - 1;
    }
    const inner = shape.length - axis - 1;
    return `[${items.join(inner === 0 ? ", " : `,${"\n".repeat(Math.min(inner, 2))}${" ".repeat(axis + 1)}`)}]`;
  }

  // The first round only finds the width of the columns.
  rows(0, 0);
  budget = 2 * MOST_ELEMENTS;
  return rows(0, 0);
}

/** Large tensors, and long or deep data, are cut short. */
export function printValue(root: TypedValue, dataTypes: readonly DataSignature[]): string {
  let [budget, depth] = [MOST_PARTS, 0];

  function group(open: string, values: Iterable<Value>, typeAt: (i: number) => TypeSignature): string {
    const parts: string[] = [];
    depth++;
    for (const value of values) {
      const isCut = budget-- <= 0 || depth > DEEPEST;
      parts.push(isCut ? "..." : print(value, typeAt(parts.length)));
      if (isCut) break;
    }
    return bracketed(open, parts, open === "[" ? "]" : ")", depth-- > DEEPEST_INDENT ? Infinity : WIDTH);
  }

  function* itemsOf(list: DataValue): Generator<Value> {
    for (let rest = list; rest.ctor === "Cons"; rest = rest.fields[1] as DataValue) yield rest.fields[0]!;
  }

  function print(value: Value, type: TypeSignature): string {
    if (type.kind === "tensor") {
      const tensor = asTensor(value, type);
      const text = printTensor(tensor);
      const hidesShape = tensor.data.length === 0 || text.includes("...");
      return hidesShape
        ? `// ${printTypeSignature({ kind: "tensor", dtype: type.dtype, shape: tensor.shape })}\n${text}`
        : text;
    }
    if (type.kind === "tuple") return group("(", value as Value[], (i) => type.fields[i]!);
    const [data, definition] = [value as DataValue, dataTypes[type.index]!];
    const types = fieldTypes(data, definition);
    if (definition.list) return group("[", itemsOf(data), () => types[0]!);
    return types.length === 0 ? data.ctor : group(`${data.ctor}(`, data.fields, (i) => types[i]!);
  }

  return print(root.value, root.type);
}

export function printResult(result: Result, signature: Signature): string {
  const printed = namedResults(result, signature).map((output) => {
    const text = printValue(output, signature.dataTypes);
    return signature.outputNames ? `${output.name} =${text.includes("\n") ? "\n" : " "}${text}` : text;
  });
  return printed.join("\n");
}

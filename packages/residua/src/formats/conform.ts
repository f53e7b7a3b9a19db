import { elementCount, isDType } from "@residua/ir-core";
import {
  type DataSignature,
  mapTensors,
  mismatch,
  type Path,
  showValue,
  type Tensor,
  type TensorSignature,
  type TypeSignature,
  type Value,
} from "@residua/runtime";
import { convertTensor, fillTensor, unnest } from "./convert.js";
import { generatedTensor, isGenerator } from "./generate.js";
import { printTypeSignature } from "./print.js";
import { isShape } from "./stored.js";

/** JSON has no spelling for some floats, nor does every writer keep a 64-bit integer as a number. */
function unquoted(element: unknown): unknown {
  if (typeof element !== "string") return element;
  if (/^-?\d+$/.test(element) && element !== "-0") return BigInt(element);
  return /^(NaN|-?Infinity|-?\d+(\.\d+)?(e[-+]?\d+)?)$/.test(element) ? Number(element) : element;
}

function fromNested(type: TensorSignature, nested: unknown, path: Path): Tensor {
  const { shape, elements } = unnest(nested, path);
  // Nothing shows the extents inside an empty array.
  if (elements.length === 0)
    shape.push(...type.shape.slice(shape.length).map((extent) => (typeof extent === "number" ? extent : 0)));
  return fillTensor(type.dtype, shape, (position) => unquoted(elements[position]), path);
}

function tensorOf(type: TensorSignature, value: unknown, path: Path): Tensor {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return fromNested(type, value, path);
  if (isGenerator(value)) return generatedTensor(type, value, path);
  const { dtype = type.dtype, shape, data } = value as { dtype?: unknown; shape?: unknown; data?: unknown };
  if (ArrayBuffer.isView(data)) return convertTensor(value as Tensor, type.dtype, path);
  if (typeof dtype !== "string" || !isDType(dtype) || !isShape(shape) || !Array.isArray(data))
    mismatch(path, `${printTypeSignature(type)}, as numbers or as { "dtype", "shape", "data" }`, showValue(value));
  if (data.length !== elementCount(shape))
    mismatch(path, `${elementCount(shape)} elements for shape [${shape.join(", ")}]`, `${data.length}`);
  return convertTensor(
    fillTensor(dtype, shape, (position) => unquoted(data[position]), path),
    type.dtype,
    path,
  );
}

/** What `parseNotation` or a tensor file gave, as a value with the dtypes of `type`. Running it checks the shapes. */
export function conform(value: unknown, type: TypeSignature, dataTypes: readonly DataSignature[], what: string): Value {
  return mapTensors({ dataTypes, tensor: tensorOf, keepArrays: true }, type, value, what);
}

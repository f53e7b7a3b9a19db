import type { DataSignature, Tensor, TypeSignature, Value } from "residua";
import { printTypeSignature, printValue, type TypedValue } from "residua/formats";
import type { Shown } from "../protocol.js";

const MOST_PARTS = 48;
const MOST_ELEMENTS = 1 << 22;

const holdsTensor = (type: TypeSignature): boolean =>
  type.kind === "tuple"
    ? type.fields.some(holdsTensor)
    : type.kind === "tensor" && (type.shape.length > 0 || type.anyRank === true);

/** A value in parts of bounded size and depth. A tuple is taken apart only to get at its tensors. */
export function shownParts(label: string, { value, type }: TypedValue, dataTypes: readonly DataSignature[]): Shown[] {
  if (type.kind === "tuple" && holdsTensor(type) && type.fields.length <= MOST_PARTS)
    return type.fields.flatMap((field, i) =>
      shownParts(`${label}.${i}`, { value: (value as Value[])[i]!, type: field }, dataTypes),
    );
  const tensor = type.kind === "tensor" && typeof value === "object" ? (value as Tensor) : undefined;
  if (!tensor || tensor.shape.length === 0 || tensor.data.length === 0 || tensor.data.length > MOST_ELEMENTS)
    return [{ label, type: printTypeSignature(type), text: printValue({ value, type }, dataTypes) }];
  return [{ label, type: `${tensor.dtype} ${tensor.shape.join("×")}`, tensor }];
}

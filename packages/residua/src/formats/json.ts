import { elementAt } from "@residua/ir-core";
import type { DataSignature, DataValue, Tensor, TypeSignature, Value } from "@residua/runtime";
import { asTensor, fieldTypes, type TypedValue } from "./print.js";

const ELEMENTS_IN_A_PIECE = 1 << 14;

function encodeElement(tensor: Tensor, position: number): string {
  const element = elementAt(tensor, position);
  if (tensor.dtype === "bool") return element ? "true" : "false";
  if (typeof element === "number" && !Number.isFinite(element)) return `"${element}"`;
  return Object.is(element, -0) ? "-0.0" : `${element}`;
}

function* encodeTensor(tensor: Tensor): Generator<string> {
  yield `{"dtype":"${tensor.dtype}","shape":[${tensor.shape}],"data":[`;
  for (let start = 0; start < tensor.data.length; start += ELEMENTS_IN_A_PIECE) {
    const length = Math.min(ELEMENTS_IN_A_PIECE, tensor.data.length - start);
    yield `${start > 0 ? "," : ""}${Array.from({ length }, (_, i) => encodeElement(tensor, start + i))}`;
  }
  yield "]}";
}

/** A value as JSON, exactly. It comes in pieces, since the whole may be longer than a string can be. */
export function* encodeJson(root: TypedValue, dataTypes: readonly DataSignature[]): Generator<string> {
  const pending: (TypedValue | string)[] = [root];
  function queue(values: readonly Value[], types: readonly TypeSignature[], closer: string): void {
    pending.push(closer);
    for (let i = values.length - 1; i >= 0; i--)
      pending.push({ value: values[i]!, type: types[i]! }, ...(i > 0 ? [","] : []));
  }
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next === "string") yield next;
    else if (next.type.kind === "tensor") yield* encodeTensor(asTensor(next.value, next.type));
    else if (next.type.kind === "tuple") {
      yield "[";
      queue(next.value as Value[], next.type.fields, "]");
    } else {
      const data = next.value as DataValue;
      yield `{"ctor":${JSON.stringify(data.ctor)},"fields":[`;
      queue(data.fields, fieldTypes(data, dataTypes[next.type.index]!), "]}");
    }
  }
}

import { orRefuse, type TensorValue } from "@residua/ir-core";
import { OPERATORS } from "@residua/ops";
import { interpret } from "@residua/relay-pe";
import { type ImportedModel, type ImportFailure, type ImportOptions, importOnnx } from "../src/index.js";

export const imported = (bytes: Uint8Array, options?: ImportOptions): ImportedModel =>
  orRefuse(importOnnx(bytes, options));

export const runImported = ({ module }: ImportedModel, args: readonly TensorValue[]): TensorValue[] =>
  orRefuse(interpret(module, args, { operators: OPERATORS })) as TensorValue[];

/** The elements of each output. */
export const elementsFrom = (
  bytes: Uint8Array,
  args: readonly TensorValue[] = [],
  options?: ImportOptions,
): unknown[][] => runImported(imported(bytes, options), args).map(({ data }) => [...data]);

export function refusalOf(bytes: Uint8Array, options?: ImportOptions): ImportFailure {
  const result = importOnnx(bytes, options);
  if (result._tag === "Right") throw new Error("the model was accepted");
  return result.left;
}

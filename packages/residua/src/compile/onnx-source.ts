import { constantOf, type TensorValue, type Type } from "@residua/ir-core";
import type { Signature, TypeSignature } from "@residua/runtime";
import { checkConstants } from "./fix-parameters.js";
import type { CompileOptions } from "./options.js";
import { importOnnx, type OnnxModel } from "./pending.js";

function declaredType(type: Type | undefined, dtype: TensorValue["dtype"]): TypeSignature {
  if (type?.kind !== "tensor") return { kind: "tensor", dtype, shape: [], anyRank: true };
  const shape = type.shape.map((dim) =>
    dim === "?" ? null : dim.kind === "size" ? dim.name : (constantOf(dim) ?? null),
  );
  return { kind: "tensor", dtype, shape };
}

/** What a model says of itself, before anything is inferred. */
export function declaredSignature({ inputs, outputs }: OnnxModel): Signature {
  return {
    params: inputs.map(({ name, type, dtype }) => ({ name, type: declaredType(type, dtype) })),
    result: { kind: "tuple", fields: outputs.map(({ type, dtype }) => declaredType(type, dtype)) },
    outputNames: outputs.map(({ name }) => name),
    dataTypes: [],
  };
}

export function importModel(
  model: OnnxModel,
  { externalData, shapes, constants = {} }: CompileOptions,
): ReturnType<typeof importOnnx> {
  const checked = checkConstants(declaredSignature(model), constants) as Map<string, TensorValue>;
  return importOnnx(model, { externalData, shapes, constants: Object.fromEntries(checked) });
}

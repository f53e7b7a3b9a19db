import { local, type TensorValue, tupleType } from "@residua/ir-core";
import { signatureOf } from "@residua/lower";
import { importOnnx, type OnnxModel, type Port } from "@residua/onnx";
import { leavesOf, type Signature, type TypeSignature } from "@residua/runtime";
import { checkConstants } from "./fix-parameters.js";
import type { CompileOptions } from "./options.js";
import { orThrow } from "./refusals.js";

const withOpenRank = (type: TypeSignature, { anyRank }: Port): TypeSignature =>
  anyRank && type.kind === "tensor" ? { ...type, anyRank } : type;

/** What a model says of itself, before anything is inferred. */
export function declaredSignature({ inputs, outputs, dataTypes }: OnnxModel): Signature {
  const params = inputs.map(({ name, type }) => local(name, type));
  const resultType = tupleType(outputs.map(({ type }) => type));
  const main = { typeParams: [], params, resultType, body: { bindings: [], result: local("outputs", resultType) } };
  const names = outputs.map(({ name }) => name);
  const signature = orThrow(signatureOf({ types: dataTypes, functions: new Map([["main", main]]) }, names));
  return {
    ...signature,
    params: signature.params.map(({ name, type }, i) => ({ name, type: withOpenRank(type, inputs[i]!) })),
    result: { kind: "tuple", fields: leavesOf([signature.result]).map((type, i) => withOpenRank(type, outputs[i]!)) },
  };
}

export function importModel(
  model: OnnxModel,
  { externalData, shapes, constants = {} }: CompileOptions,
): ReturnType<typeof importOnnx> {
  const checked = checkConstants(declaredSignature(model), constants) as Map<string, TensorValue>;
  return importOnnx(model, { externalData, shapes, constants: Object.fromEntries(checked) });
}

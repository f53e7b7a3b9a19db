import { byteWidth, elementCount } from "@residua/ir-core";
import { ResiduaError, type Signature, type TypeSignature, type Value } from "residua";
import {
  conform,
  parseNotation,
  printSize,
  printTypeSignature,
  readNpy,
  readTensorProto,
  sampleText,
} from "residua/formats";
import { argumentOf, type Job } from "../protocol.js";
import { pictureTensor } from "./picture.js";

export const MEMORY_LIMIT: number = 2 ** 30;

export type Param = Signature["params"][number];

export class ArgumentError extends ResiduaError {
  constructor(
    readonly parameter: string,
    reason: string,
  ) {
    super(reason);
  }
}

async function readFile(file: File, type: TypeSignature): Promise<unknown> {
  if (file.type.startsWith("image/")) return pictureTensor(type, await createImageBitmap(file));
  if (/\.json$/i.test(file.name)) return parseNotation(await file.text());
  return (/\.pb$/i.test(file.name) ? readTensorProto : readNpy)(new Uint8Array(await file.arrayBuffer()));
}

/** What a value of `type` takes, counting open extents as 1. */
function leastBytes(type: TypeSignature): number {
  if (type.kind === "tuple") return type.fields.reduce((sum, field) => sum + leastBytes(field), 0);
  if (type.kind !== "tensor") return 0;
  return byteWidth(type.dtype) * elementCount(type.shape.filter((extent) => typeof extent === "number"));
}

async function argumentValue(job: Job, signature: Signature, { name, type }: Param): Promise<Value> {
  const { file, text = sampleText(type, signature) } = argumentOf(job, name, printTypeSignature(type));
  try {
    const given = file
      ? await readFile(file, type)
      : text.trim() === "picture"
        ? pictureTensor(type)
        : parseNotation(text);
    return conform(given, type, signature.dataTypes, `argument ${name}`);
  } catch (error) {
    throw error instanceof ResiduaError ? new ArgumentError(name, error.reason) : error;
  }
}

export async function argumentValues(
  job: Job,
  signature: Signature,
  wanted: (param: Param) => boolean,
): Promise<Record<string, Value>> {
  const params = signature.params.filter(wanted);
  // Making them up would take many seconds, only for the run to be refused.
  const bytes = leastBytes({ kind: "tuple", fields: params.map(({ type }) => type) });
  if (bytes > MEMORY_LIMIT)
    throw new ResiduaError(`the arguments take ${printSize(bytes)}, and a run here may use ${printSize(MEMORY_LIMIT)}`);
  const entries = params.map(async (param) => [param.name, await argumentValue(job, signature, param)] as const);
  return Object.fromEntries(await Promise.all(entries));
}

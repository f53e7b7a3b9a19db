import { type CompileOptions, inspect, ResiduaError, type Signature, type Tensor } from "residua";
import { printTypeSignature } from "residua/formats";
import { argumentOf, type Job, type Model } from "../protocol.js";
import { argumentValues, MEMORY_LIMIT, type Param } from "./arguments.js";
import { keepingLatest } from "./latest.js";

export interface Loaded {
  readonly source: string | Uint8Array;
  readonly externalData?: Record<string, Uint8Array>;
  /** Before any argument is fixed. */
  readonly signature: Signature;
}

const bytesOf = async (file: File) => new Uint8Array(await file.arrayBuffer());

const loadModel = keepingLatest(async ({ file, beside }: Model): Promise<Loaded> => {
  const source = await bytesOf(file);
  const inspection = inspect(source);
  const external = inspection.externalFiles.map(async (location) => {
    const found = beside.find(({ name }) => name === location.split(/[/\\]/).at(-1));
    if (!found) throw new ResiduaError(`the model keeps weights in ${location}: open or drop both files together`);
    return [location, await bytesOf(found)] as const;
  });
  return {
    source,
    externalData: Object.fromEntries(await Promise.all(external)),
    signature: inspection.declaredSignature(),
  };
});

const loadText = keepingLatest(
  async ({ id: source }): Promise<Loaded> => ({ source, signature: inspect(source).declaredSignature() }),
);

export const load = ({ model, program }: Job): Promise<Loaded> =>
  model ? loadModel(model) : loadText({ id: program });

export const isConstant = (job: Job, { name, type }: Param): boolean =>
  argumentOf(job, name, printTypeSignature(type)).constant === true;

/** Equal for jobs that compile to the same program. */
export function compilationId(job: Job, { signature }: Loaded): string {
  const fixed = signature.params
    .filter((param) => job.fixShapes || isConstant(job, param))
    .map(({ name, type }) => ({ name, ...argumentOf(job, name, printTypeSignature(type)) }));
  // A file has no identity once it has crossed to a worker.
  if (fixed.some(({ file }) => file)) return job.id;
  return JSON.stringify([job.model?.id ?? job.program, job.off, job.fixShapes, fixed]);
}

export async function optionsFor(job: Job, { signature, externalData }: Loaded): Promise<CompileOptions> {
  const constants = await argumentValues(job, signature, (param) => isConstant(job, param));
  const shaped = await argumentValues(
    job,
    signature,
    (param) => job.fixShapes && param.type.kind === "tensor" && !isConstant(job, param),
  );
  const shapes = Object.fromEntries(Object.entries(shaped).map(([name, tensor]) => [name, (tensor as Tensor).shape]));
  const switches = Object.fromEntries(job.off.map((name) => [name, false]));
  return { constants, shapes, externalData, memoryLimit: MEMORY_LIMIT, ...switches };
}

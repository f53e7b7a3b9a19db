// The methods that only compile, and so always return.
import { PRELUDE_FUNCTIONS, printModule, printType, typesInText } from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import type { Trace } from "@residua/relay-pe";
import { zipSync } from "fflate";
import { build, inspect, ResiduaError, STAGES, type Stage, type Timing } from "residua";
import { printTypeSignature, sampleText } from "residua/formats";
import type { Checked, Drawing, Job, Word } from "../protocol.js";
import { keepingLatest } from "./latest.js";
import { layOut } from "./layout.js";
import { load, optionsFor } from "./source.js";

const LONGEST_TEXT = 4_000_000;

export interface Size {
  readonly lines: number;
  readonly characters: number;
}

const inspected = keepingLatest(async (job: Job) => {
  const loaded = await load(job);
  const traces: Trace[] = [];
  const options = await optionsFor(job, loaded);
  return {
    inspection: inspect(loaded.source, { ...options, explain: (trace) => traces.push(trace) }),
    traces,
    texts: new Map<Stage, string>(),
  };
});

function typesIn(program: string): Checked["types"] {
  const found = typesInText(program, typeRules(OPERATORS));
  if (found._tag === "Left") throw new ResiduaError(found.left.message, found.left.span);
  return found.right.map(({ span, type }) => ({ span, type: printType(type) }));
}

export async function check(job: Job): Promise<Checked> {
  const types = job.model ? [] : typesIn(job.program);
  if (!job.model && !inspect(job.program).module("parsed").functions.has("main"))
    return { params: [], outputs: [], types };
  const { signature } = await load(job);
  const { result, outputNames = [] } = signature;
  const params = signature.params.map(({ name, type }) => ({
    name,
    type: printTypeSignature(type),
    sample: sampleText(type, signature),
    isTensor: type.kind === "tensor" && type.shape.length > 0,
    hasOpenExtents: type.kind === "tensor" && (type.anyRank ?? type.shape.some((extent) => typeof extent !== "number")),
  }));
  const fields = result.kind === "tuple" ? result.fields : [];
  return { params, outputs: outputNames.map((name, i) => ({ name, type: printTypeSignature(fields[i]!) })), types };
}

function usage(name: string): string {
  const { operands = [], attributes = [] } = OPERATORS.lookup(name)?.describe?.() ?? {};
  return `(${[...operands, ...attributes].join(", ")})`;
}

export function vocabulary(): Word[] {
  const heading = (definition: string) => definition.slice(0, definition.indexOf("{")).trim();
  return [
    ...Array.from(OPERATORS.names(), (label) => ({ label, detail: usage(label) })),
    ...Object.entries(PRELUDE_FUNCTIONS).map(([name, definition]) => ({
      label: `@${name}`,
      detail: heading(definition),
    })),
  ];
}

async function textOf(job: Job, stage: Stage): Promise<string> {
  const { inspection, texts } = await inspected(job);
  const isRelay = stage === "parsed" || stage === "typed" || stage === "residual";
  // A model's weights, in base64, would dwarf its code.
  const print = () =>
    isRelay ? printModule(inspection.module(stage), { metadata: !job.model }) : inspection.text(stage);
  if (!texts.has(stage)) texts.set(stage, print());
  return texts.get(stage)!;
}

const sizeOfText = (text: string): Size => ({ lines: text.trimEnd().split("\n").length, characters: text.length });

export async function stageText(job: Job, stage: Stage): Promise<Size & { text: string }> {
  const text = await textOf(job, stage);
  const shown = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}\n// The rest is left out.` : text;
  return { ...sizeOfText(text), text: shown.trimEnd() };
}

export const stageSize = async (job: Job, stage: Stage): Promise<Size> => sizeOfText(await textOf(job, stage));

/** The times are of a fresh compilation to wasm, whatever has been looked at. */
export async function passes(job: Job): Promise<{ timings: readonly Timing[]; sizes: [Stage, Size][] }> {
  const fresh = { ...job, id: `${job.id} passes` };
  await textOf(fresh, "wat");
  const { timings } = (await inspected(fresh)).inspection;
  const sizes: [Stage, Size][] = [];
  for (const stage of STAGES) sizes.push([stage, await stageSize(fresh, stage)]);
  return { timings, sizes };
}

export async function unfolding(job: Job): Promise<Trace[]> {
  const { inspection, traces } = await inspected(job);
  inspection.module("residual");
  return traces.map(({ functions }) => ({ functions }));
}

export async function graph(job: Job): Promise<Drawing> {
  return layOut((await inspected(job)).inspection.dataflow());
}

export const kernelText = async (job: Job, name: string): Promise<string> =>
  (await inspected(job)).inspection.kernelText(name).trimEnd();

/** The standalone model, as a zip. */
export async function standalone(job: Job, target: "wasm" | "c"): Promise<Blob> {
  const loaded = await load(job);
  const { files } = await build(loaded.source, { ...(await optionsFor(job, loaded)), memoryLimit: undefined, target });
  // Weights hardly shrink, and would take seconds to try.
  const entries = Array.from(files, ([name, bytes]) => [name, [bytes, { level: name.endsWith(".bin") ? 0 : 6 }]]);
  return new Blob([zipSync(Object.fromEntries(entries)) as Uint8Array<ArrayBuffer>], { type: "application/zip" });
}

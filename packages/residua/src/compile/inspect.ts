import { estimateCost, printCost } from "@residua/autodiff";
import { emitC } from "@residua/codegen-c";
import { printWat } from "@residua/codegen-wasm";
import { didYouMean, type Module, printLoopProgram, printModule, printTensors } from "@residua/ir-core";
import { type PlannedRegion, type Region, type RegionPlan, signatureOf } from "@residua/lower";
import { hasRelaxedSimd, ResiduaError, type Signature } from "@residua/runtime";
import { backEndFor } from "./back-ends.js";
import { Compilation } from "./compilation.js";
import { type Dataflow, dataflowOf, printKernel } from "./dataflow.js";
import { declaredSignature } from "./onnx-source.js";
import type { CompileOptions, Source } from "./options.js";
import { orThrow } from "./refusals.js";
import type { Timing } from "./stopwatch.js";

export const STAGES = ["parsed", "typed", "residual", "fused", "tensor", "loops", "c", "wat"] as const;
export type Stage = (typeof STAGES)[number];

export interface Inspection {
  /** The first three stages are Relay text that reads back, and the first two need no `@main`. */
  text(stage: Stage): string;
  /** `fixed` is `typed` with the options `shapes` and `constants` applied. */
  module(stage: "parsed" | "typed" | "fixed" | "residual"): Module;
  /** That of the compiled program. */
  signature(): Signature;
  /** What the source says of itself, before any option applies. */
  declaredSignature(): Signature;
  dataflow(): Dataflow;
  /** The loops of one of the kernels that `dataflow` lists. */
  kernelText(name: string): string;
  /** The files in which an ONNX model keeps weights, which the option `externalData` must hold. */
  readonly externalFiles: readonly string[];
  /** The passes that have run so far. */
  readonly timings: readonly Timing[];
}

/** A source at each stage of compilation. Only the passes that a stage needs are run. */
export function inspect(source: Source, options: CompileOptions = {}): Inspection {
  const compilation = new Compilation(source, options.target === "interp" ? { ...options, target: "wasm" } : options);
  const { model, stopwatch } = compilation;

  function lowerFor(target: "wasm" | "c") {
    const regions: PlannedRegion[] = [];
    const backEnd = backEndFor({ ...options, target }, stopwatch);
    return { ...compilation.lower(backEnd.target, (planned) => regions.push(planned)), regions };
  }

  const known: { wasm?: ReturnType<typeof lowerFor>; c?: ReturnType<typeof lowerFor> } = {};
  function lowered(target: "wasm" | "c" = options.target === "c" ? "c" : "wasm") {
    known[target] ??= lowerFor(target);
    return known[target];
  }

  function eachRegion(show: (region: Region, plan: RegionPlan) => string): string {
    const texts = lowered().regions.map(({ region, plan }, i) => `// region ${i}\n${show(region, plan).trimEnd()}\n`);
    return texts.join("\n") || "// The program computes no tensor.\n";
  }

  const printers: Readonly<Record<Stage, () => string>> = {
    parsed: () => printModule(compilation.parsed()),
    typed: () => printModule(compilation.typed()),
    residual: () => printModule(compilation.residual()),
    fused: () => eachRegion((_, plan) => plan.describe()),
    tensor: () => eachRegion(({ outputs }) => `${printTensors(outputs)}// cost: ${printCost(estimateCost(outputs))}`),
    loops: () => printLoopProgram(lowered().readable),
    c: () => {
      const { program } = lowered("c");
      return stopwatch.timed("emit C", () => emitC(program));
    },
    wat: () => {
      const { program } = lowered("wasm");
      return stopwatch.timed("emit wasm", () => printWat(program, { relaxedSimd: hasRelaxedSimd() }));
    },
  };
  return {
    text(stage) {
      if (!STAGES.includes(stage))
        throw new ResiduaError(`there is no stage ${stage}${didYouMean(String(stage), STAGES)}`);
      return printers[stage]();
    },
    module: (stage) => compilation[stage](),
    signature: () =>
      model && compilation.needs()
        ? declaredSignature(model)
        : orThrow(signatureOf(compilation.fixed(), compilation.outputNames())),
    declaredSignature: () => (model ? declaredSignature(model) : orThrow(signatureOf(compilation.typed()))),
    dataflow: () => dataflowOf(lowered().regions),
    kernelText: (name) => printKernel(lowered().readable, name),
    externalFiles: model?.externalFiles ?? [],
    get timings() {
      return stopwatch.timings;
    },
  };
}

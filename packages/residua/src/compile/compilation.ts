import { withAdjoints } from "@residua/autodiff";
import { inferTypes, type Module, parseModule, type Target } from "@residua/ir-core";
import { type Lowered, type LowerOptions, lowerModule } from "@residua/lower";
import { type Needs, type OnnxModel, readOnnx } from "@residua/onnx";
import { OPERATORS, type OperatorTable, typeRules } from "@residua/ops";
import { ResiduaError } from "@residua/runtime";
import { fixParameters } from "./fix-parameters.js";
import { importModel } from "./onnx-source.js";
import { type CompileOptions, checkOptions, type Source } from "./options.js";
import { relayPasses } from "./passes.js";
import { orThrow } from "./refusals.js";
import { Stopwatch } from "./stopwatch.js";

const FILE_NAME = /^[^{}\n]*\.(onnx|rly)$/i;
const LONGEST_PATH = 4096;

function once<A>(work: () => A): () => A {
  let result: readonly [A] | undefined;
  return () => {
    result ??= [work()];
    return result[0];
  };
}

const isModule = (source: unknown): source is Module => (source as Module | undefined)?.functions instanceof Map;

/** One source on its way through the passes. Each stage is made when it is first asked for, and throws `ResiduaError`. */
export class Compilation {
  readonly stopwatch: Stopwatch = new Stopwatch();
  readonly operators: OperatorTable;
  /** Where the source is an ONNX model. */
  readonly model: OnnxModel | undefined;

  /** `decoded` saves reading the same bytes again. */
  constructor(
    readonly source: Source,
    readonly options: CompileOptions = {},
    decoded?: OnnxModel,
  ) {
    checkOptions(options);
    this.operators = withAdjoints(options.operators ?? OPERATORS, { zeroElimination: options.zeroElimination ?? true });
    if (typeof source === "string" && source.length < LONGEST_PATH && FILE_NAME.test(source))
      throw new ResiduaError(`expected ONNX bytes or Relay text, got the name of a file: read ${source} first`);
    if (typeof source === "string" || isModule(source)) return;
    const bytes = source instanceof ArrayBuffer ? new Uint8Array(source) : source;
    if (bytes?.[Symbol.toStringTag] !== "Uint8Array")
      throw new ResiduaError(
        `expected ONNX bytes in a Uint8Array or Relay text in a string, got ${Object.prototype.toString.call(source)}`,
      );
    this.model = decoded ?? orThrow(this.stopwatch.timed("read ONNX", () => readOnnx(bytes)));
  }

  private readonly imported = once(() =>
    this.stopwatch.timed("import ONNX", () => importModel(this.model!, this.options)),
  );

  needs(): Needs | undefined {
    const imported = this.model && this.imported();
    return imported?._tag === "Left" ? imported.left.needs : undefined;
  }

  /** The same on copies of the caller's data, for a program that goes on reading it after `compile` has returned. */
  detached(): Compilation {
    const { source, options, model } = this;
    if (!model && !options.constants) return this;
    // What is not valid may not be fit to copy, and is refused here.
    if (!this.needs()) this.fixed();
    const files = Object.entries(options.externalData ?? {}).filter(([name]) =>
      model?.externalFiles.some((file) => file.endsWith(name)),
    );
    const copyOf = (bytes: Uint8Array | ArrayBuffer) =>
      bytes instanceof ArrayBuffer ? bytes.slice(0) : new Uint8Array(bytes);
    return new Compilation(model ? copyOf(source as Uint8Array) : source, {
      ...options,
      ...structuredClone({ shapes: options.shapes, constants: options.constants }),
      externalData: Object.fromEntries(files.map(([name, bytes]) => [name, new Uint8Array(bytes)])),
    });
  }

  outputNames(): readonly string[] | undefined {
    return this.model && orThrow(this.imported()).outputs;
  }

  readonly parsed: () => Module = once(() => {
    const { source } = this;
    if (typeof source === "string") return orThrow(this.stopwatch.timed("parse", () => parseModule(source)));
    return isModule(source) ? source : orThrow(this.imported()).module;
  });

  readonly typed: () => Module = once(() => {
    const parsed = this.parsed();
    if (typeof this.source !== "string") return parsed;
    return orThrow(this.stopwatch.timed("infer types", () => inferTypes(parsed, typeRules(this.operators))));
  });

  /** With `shapes` and `constants` applied: its `@main` has the program's signature. */
  readonly fixed: () => Module = once(() => (this.model ? this.typed() : fixParameters(this.typed(), this.options)));

  readonly residual: () => Module = once(() =>
    relayPasses(this.fixed(), this.operators, this.options).reduce(
      (module, { name, run }) => orThrow(this.stopwatch.timed(name, () => run(module))),
      this.fixed(),
    ),
  );

  lower(target: Target, onRegion?: LowerOptions["onRegion"]): Lowered {
    const { fusion = true, cse = true, expandWeights = true, loopOptimisation, memoryLimit, profile } = this.options;
    const { operators, stopwatch } = this;
    const module = this.residual();
    const l2Bytes = this.options.cacheBytes ?? target.l2Bytes;
    const options = {
      target: { ...target, l2Bytes },
      operators,
      fusion,
      cse,
      expandWeights,
      loopOptimisation,
      memoryLimit,
      inPlace: this.options.inPlace,
      profile,
      onRegion,
    };
    return orThrow(lowerModule(module, { ...options, outputNames: this.outputNames(), timed: stopwatch.timed }));
  }
}

import { didYouMean, type Module } from "@residua/ir-core";
import type { OperatorTable } from "@residua/ops";
import type { Trace } from "@residua/relay-pe";
import { type NamedValues, ResiduaError } from "@residua/runtime";
import type { NormalForm } from "@residua/tir-passes";

/** ONNX bytes, Relay text, or a typed module. */
export type Source = Uint8Array | ArrayBuffer | string | Module;

export const TARGETS = ["wasm", "c", "interp"] as const;
export type TargetName = (typeof TARGETS)[number];

export interface CompileOptions {
  /** `"wasm"` unless given. `"c"` needs a C compiler, and `"interp"` is the reference, with no optimisation at all. */
  readonly target?: TargetName | undefined;
  /** At most this many. By default, the cores available. */
  readonly threads?: number | undefined;
  /** Fixes the symbolic dimensions of parameters. */
  readonly shapes?: Readonly<Record<string, readonly number[]>> | undefined;
  /** The program is specialised to these parameters, and they leave its signature. */
  readonly constants?: NamedValues | undefined;
  /** The files beside an ONNX model, by name. */
  readonly externalData?: Readonly<Record<string, Uint8Array>> | undefined;
  /** The most bytes that a run may use, constants aside. */
  readonly memoryLimit?: number | undefined;
  /** How many of the first tensors in a bound call's `args` a run may overwrite with the same tensors of its result. */
  readonly inPlace?: number | undefined;
  /** The processor to compile C for, by family: avx512, avx2, sse4, neon or generic. By default, this one. */
  readonly cpu?: string | undefined;
  /** For C: whether denormal floats count as zero during a run. Some processors are many times slower on them. */
  readonly flushDenormals?: boolean | undefined;
  /** The second-level cache of one core, which bands and panels are sized to fit. By default, the target's own. */
  readonly cacheBytes?: number | undefined;
  /** Whether to time each kernel, for `program.profile()`. */
  readonly profile?: boolean | undefined;
  /** The operators that the source may use. By default, the built-in ones. */
  readonly operators?: OperatorTable | undefined;
  /** Receives what the partial evaluator decided at each call, once for each time that it runs. */
  readonly explain?: ((trace: Trace) => void) | undefined;
  /** Whether weights may be stored larger than they came, for speed. It is on unless false, as are those below. */
  readonly expandWeights?: boolean | undefined;
  readonly partialEvaluation?: boolean | undefined;
  readonly zeroElimination?: boolean | undefined;
  readonly fusion?: boolean | undefined;
  /** Whether equal expressions are computed once, or the normal form that says which are equal. */
  readonly cse?: boolean | NormalForm | undefined;
  readonly loopOptimisation?: boolean | undefined;
}

export type Rule = readonly [expected: string, test: (value: unknown) => boolean];

const isCount = (least: number) => (value: unknown) => Number.isSafeInteger(value) && (value as number) >= least;
const isTableOf = (test: (entry: unknown) => boolean) => (value: unknown) =>
  Object.prototype.toString.call(value) === "[object Object]" && Object.values(value as object).every(test);

export const SWITCH: Rule = ["true or false", (value) => typeof value === "boolean"];

export const COMPILE_RULES: Readonly<Record<keyof CompileOptions, Rule>> = {
  target: ['"wasm", "c" or "interp"', (value) => TARGETS.includes(value as TargetName)],
  threads: ["a positive integer", isCount(1)],
  shapes: [
    "an object of shapes by parameter name",
    isTableOf((shape) => Array.isArray(shape) && shape.every(isCount(0))),
  ],
  constants: ["an object of values by parameter name", isTableOf(() => true)],
  externalData: ["an object of bytes by file name", isTableOf(() => true)],
  memoryLimit: ["a positive number of bytes", isCount(1)],
  inPlace: ["a count of arguments", isCount(0)],
  cpu: ["the name of a processor", (value) => typeof value === "string"],
  cacheBytes: ["a number of bytes, at least 256", isCount(256)],
  flushDenormals: SWITCH,
  profile: SWITCH,
  operators: ["an operator table", (value) => typeof (value as OperatorTable | null)?.lookup === "function"],
  explain: ["a function", (value) => typeof value === "function"],
  expandWeights: SWITCH,
  partialEvaluation: SWITCH,
  zeroElimination: SWITCH,
  fusion: SWITCH,
  cse: [
    'true, false, "syntactic", "associative" or "simplified"',
    (value) => [true, false, "syntactic", "associative", "simplified"].includes(value as NormalForm),
  ],
  loopOptimisation: SWITCH,
};

export function checkOptions(options: object, rules: Readonly<Record<string, Rule>> = COMPILE_RULES): void {
  if (!isTableOf(() => true)(options)) throw new ResiduaError(`expected an object of options, got ${String(options)}`);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name))
      throw new ResiduaError(`there is no option ${name}${didYouMean(name, Object.keys(rules))}`);
    const [expected, test] = rules[name]!;
    const found =
      typeof value === "object" && value !== null
        ? "something else"
        : typeof value === "string"
          ? `"${value}"`
          : String(value);
    if (!test(value)) throw new ResiduaError(`option ${name}: expected ${expected}, got ${found}`);
  }
}

import { ResiduaError } from "@residua/runtime";
import { COMPILE_RULES, type CompileOptions, checkOptions, type Rule, SWITCH } from "../compile/options.js";

export interface BuildOptions extends Omit<CompileOptions, "target" | "threads" | "profile" | "flushDenormals"> {
  readonly target?: "wasm" | "c" | undefined;
  /** The most that the built model can use. By default, the cores available here, and at least 2. */
  readonly threads?: number | undefined;
  /** Gives up some speed for the smallest files: weights are never expanded, and for wasm they are packed. */
  readonly compact?: boolean | undefined;
  /** For C: what each name in model.h begins with. By default, `model`. */
  readonly prefix?: string | undefined;
  /** For C: whether the weights go into model.c, and not into weights.bin. */
  readonly embedWeights?: boolean | undefined;
}

const C_ONLY = ["prefix", "embedWeights", "cpu"] as const;

/** The generated code has names of its own that begin with `fn` and `pool`. */
const isPrefix = (value: unknown) =>
  typeof value === "string" && /^[A-Za-z][A-Za-z0-9_]{0,63}$/.test(value) && !/^(fn|pool)(_|$)/.test(value);

export function checkBuildOptions(options: BuildOptions): void {
  const { profile: _profile, flushDenormals: _flushDenormals, ...shared } = COMPILE_RULES;
  const rules: Record<keyof BuildOptions, Rule> = {
    ...shared,
    target: ['"wasm" or "c"', (value) => value === "wasm" || value === "c"],
    compact: SWITCH,
    prefix: ["a C identifier that begins with a letter, other than fn and pool", isPrefix],
    embedWeights: SWITCH,
  };
  checkOptions(options, rules);
  const misplaced = options.target !== "c" && C_ONLY.find((name) => options[name]);
  if (misplaced) throw new ResiduaError(`option ${misplaced} needs the target "c"`);
}

import type { Value } from "@residua/relay-pe";

/** How far a float may lie from the reference: `relative` of its size and of `scale` together. */
export interface Tolerance {
  readonly relative: number;
  readonly scale: number;
}

/** A generated program, with arguments for it. */
export interface Sample {
  readonly source: string;
  /** One set for each run, by parameter name. */
  readonly runs: readonly Readonly<Record<string, Value>>[];
  /** The parameters that are fixed at compile time. They are the same in every run. */
  readonly constants: readonly string[];
  /** One for the whole result, or one for each field of it. */
  readonly tolerance: Tolerance | readonly Tolerance[];
  /** If given, the result is `(value, gradients)` of a smooth function of these float64 scalars. */
  readonly differentiated?: readonly string[] | undefined;
}

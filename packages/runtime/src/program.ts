import { ResiduaError } from "./error.js";
import type { Signature } from "./signature.js";
import type { Arguments, Result, Tensor } from "./values/value.js";

/** A call whose arguments stay in the program's memory. */
export interface BoundCall<Args = Arguments, Out = Result> {
  /** Laid out as the arguments were. Its tensors, those of rank 0 too, are views to write into. */
  readonly args: Args;
  /** Copies nothing: the result's tensors are views, valid until the program's next run. */
  run(): Out;
  /** Gives the arguments' memory back to the program. */
  dispose(): void;
  [Symbol.dispose](): void;
}

export interface Program<Args = Arguments, Out = Result> {
  readonly signature: Signature;
  /** How many threads share the work. */
  readonly threads: number;
  /** Never writes its arguments, and each result owns its buffer. */
  run(args?: Args): Out;
  /** Copies the arguments in. Those among `shared`, which are `args` of a call that must outlive this one, may stay where they are. */
  bind(args?: Args, shared?: readonly Tensor[]): BoundCall<Args, Out>;
  /** Frees the program's memory now, and not when it is collected. */
  dispose(): void;
  [Symbol.dispose](): void;
}

/** The two names of one method. */
export const disposable = (dispose: () => void): Pick<Program, "dispose" | typeof Symbol.dispose> => ({
  dispose,
  [Symbol.dispose]: dispose,
});

export function refuseDisposed(what: "program" | "call"): never {
  throw new ResiduaError(`the ${what} has been disposed`);
}

import type { ScalarType } from "../dtype.js";
import type { Expr, Variable } from "../scalar/expr.js";

/** Equal only to itself. */
export interface Label {
  readonly name: string;
}

/**
 * How a counted loop is meant to run. Back ends run every loop in order; passes act on the wish.
 * - `unrolled`: a constant number of steps, to be written out.
 * - `vector`: a constant number of independent steps, a power of two, each to become one lane. Variables declared
 *   inside become vectors, through inner loops too. One declared outside may only be updated as `v = v op e`, with
 *   `add`, `mul`, `min` or `max`, which becomes a reduction across the lanes in any order.
 */
export type LoopMode = "serial" | "unrolled" | "vector";

/** A variable is in scope from its declaration to the end of the list that holds it. Each has one declaration. */
export type Statement =
  /** Only a `mutable` variable may be assigned. */
  | { readonly kind: "let"; readonly variable: Variable; readonly value: Expr; readonly mutable: boolean }
  | { readonly kind: "assign"; readonly variable: Variable; readonly value: Expr }
  /** The counterpart of a load. Addresses need only the alignment of one element. */
  | { readonly kind: "store"; readonly buffer: Expr; readonly index: Expr; readonly value: Expr }
  /** Counts from `start` to below `end`, which is evaluated once. */
  | {
      readonly kind: "for";
      readonly variable: Variable;
      readonly start: Expr;
      readonly end: Expr;
      readonly mode: LoopMode;
      readonly body: readonly Statement[];
    }
  /** Runs `body` once. `break` leaves it, and `continue` starts it again. */
  | { readonly kind: "block"; readonly label: Label; readonly body: readonly Statement[] }
  | { readonly kind: "break" | "continue"; readonly label: Label }
  | {
      readonly kind: "if";
      readonly condition: Expr;
      readonly ifTrue: readonly Statement[];
      readonly ifFalse: readonly Statement[];
    }
  /** Runs the one case at `selector`, an int32 that is in range. */
  | { readonly kind: "switch"; readonly selector: Expr; readonly cases: readonly (readonly Statement[])[] }
  /** Declares `results`, immutable. */
  | {
      readonly kind: "call";
      readonly name: string;
      readonly args: readonly Expr[];
      readonly results: readonly Variable[];
    }
  /**
   * Calls `name(task, thread, ...args)` for each task below `count`, on any threads, and waits for them all.
   * `thread` is below the program's `threads`, and no two tasks run at once with the same one. A task never aborts,
   * reserves or starts tasks.
   */
  | { readonly kind: "parallel"; readonly name: string; readonly count: Expr; readonly args: readonly Expr[] }
  | { readonly kind: "return"; readonly values: readonly Expr[] }
  /** Ends the whole call of the exported function, which reports a failure. */
  | { readonly kind: "abort" }
  /** The ranges may overlap. */
  | { readonly kind: "copy"; readonly to: Expr; readonly from: Expr; readonly bytes: Expr }
  | { readonly kind: "clear"; readonly to: Expr; readonly bytes: Expr }
  /** A hint that the cache line at `address` will soon be read. It lies in the constants, or within `PREFETCH_REACH` past them. */
  | { readonly kind: "prefetch"; readonly address: Expr }
  /** Declares the bool `result`: whether the first `bytes` (an int64) of the workspace could be made usable. Nothing moves. */
  | { readonly kind: "reserve"; readonly bytes: Expr; readonly result: Variable }
  /** Declares the float64 `result`: milliseconds on a steady clock, for profiles. */
  | { readonly kind: "clock"; readonly result: Variable };

export const PREFETCH_REACH: number = 2 << 20;

export interface ValueType {
  readonly type: ScalarType;
  readonly lanes: number;
}

export interface LoopFunction {
  /** Letters, digits and underscores, chosen by the compiler: never a user's text. */
  readonly name: string;
  /** Immutable. Two address parameters may point into the same memory. */
  readonly params: readonly Variable[];
  readonly results: readonly ValueType[];
  readonly body: readonly Statement[];
  /** Whether a call is worth removing (`always`), or keeping (`never`), where the back end has a say. */
  readonly inline?: "always" | "never";
}

export interface LoopProgram {
  readonly functions: readonly LoopFunction[];
  /** The functions that can be called from outside. They have no parameters and no results: values travel in the workspace. */
  readonly exports: readonly string[];
  readonly threads: number;
  readonly constantBytes: number;
  /** How much of the workspace is usable before any `reserve`. Its contents start out unknown. */
  readonly workspaceBytes: number;
}

/** What schedules know of a machine. */
export interface Target {
  /**
   * Bytes in a vector register. Vectors hold 32- or 64-bit elements, and fill a power of two of bytes from 16 to this.
   * Narrower integers are only loaded, stored, and cast to and from int32; a 16-bit float takes the lane of a float32.
   */
  readonly vectorBytes: number;
  /** Vector registers that compiled code may count on. */
  readonly registers: number;
  /** Whether `mulAdd` is one instruction. */
  readonly fma: boolean;
  /** Whether what consumes the code is a JIT, which optimises little and replaces a function only between calls. */
  readonly jit: boolean;
  readonly l1Bytes: number;
  readonly l2Bytes: number;
  readonly threads: number;
}

// The form between Relay and loop IR. Tuples have dissolved into variables, functions are first order, operators are
// gathered in regions, and nothing yet says who owns what. A variable of type `address` stands for a record: a
// tensor of rank 1 or more, a data value, a closure or a cell.
import type { Expr, Placeholder, ScalarType, Size, Span, Tensor, Variable } from "@residua/ir-core";
import type { Origin } from "../kernels/origins.js";

export interface Definition {
  readonly params: readonly Variable[];
  readonly body: Instruction[];
}

export interface Procedure {
  readonly name: string;
  readonly results: readonly ScalarType[];
  /** Whether it must be translated after all that are not. */
  readonly isLate?: boolean;
  /** Called at most once, and only if the procedure is reached. */
  readonly translate: () => Definition;
}

/** How to call a closure record. Closures with one `key` may meet at one call. */
export interface ClosureCode {
  readonly key: string;
  /** It takes the record's fields, and then the arguments. */
  readonly procedure: Procedure;
  readonly captures: readonly ScalarType[];
}

export interface Operators {
  readonly kind: "operators";
  /** The variable that holds each placeholder's tensor. */
  readonly holders: ReadonlyMap<Placeholder, Variable>;
  readonly results: Map<Variable, Tensor>;
  readonly origins: Map<Tensor, Origin>;
  /** Whether it keeps its results, and runs again only for other inputs. */
  readonly isRemembered?: true | undefined;
}

export interface Branch {
  readonly kind: "branch";
  /** A bool that takes the first arm when true, or the int32 place of an arm. */
  readonly selector: Expr;
  readonly arms: readonly Instruction[][];
  readonly results: readonly Variable[];
}

export interface Call {
  readonly kind: "call";
  readonly callee: Procedure;
  readonly args: readonly Expr[];
  readonly results: readonly Variable[];
}

export type Instruction =
  /** A scalar, or a record that is never freed. */
  | { readonly kind: "let"; readonly result: Variable; readonly value: Expr }
  /** Gives a size its value for the rest of the scope. */
  | { readonly kind: "size"; readonly size: Size; readonly value: Expr }
  /** The dimensions of a `received` tensor are checked again wherever it is passed on. */
  | {
      readonly kind: "check";
      readonly condition: Expr;
      readonly reason: string;
      readonly span: Span | undefined;
      readonly details?: ReadonlyMap<string, Expr>;
      readonly received?: true;
    }
  | { readonly kind: "constant"; readonly result: Variable; readonly tensor: Tensor }
  | Operators
  /** A tensor with nothing written in it, not even its extents. */
  | { readonly kind: "buffer"; readonly result: Variable; readonly bytes: number }
  /** Copies a scalar, or the `bytes` of a tensor, to the row `at` of a buffer. */
  | {
      readonly kind: "fill";
      readonly buffer: Variable;
      readonly at: Expr;
      readonly value: Variable;
      readonly bytes: number;
    }
  | {
      readonly kind: "construct";
      readonly result: Variable;
      readonly tag: number | ClosureCode;
      readonly fields: readonly Expr[];
    }
  | { readonly kind: "unpack"; readonly record: Expr; readonly results: readonly Variable[] }
  | { readonly kind: "write"; readonly cell: Expr; readonly values: readonly Expr[] }
  /** Lets go of the first `pointers` slots of a cell that is written before anything reads it. */
  | { readonly kind: "vacate"; readonly cell: Expr; readonly pointers: number }
  | Call
  | Branch
  /** Ends an arm, and gives the results of its branch. */
  | { readonly kind: "yield"; readonly values: readonly Expr[] }
  | { readonly kind: "return"; readonly values: readonly Expr[] };

export const isRecord = (e: { readonly type: ScalarType }): boolean => e.type === "address";

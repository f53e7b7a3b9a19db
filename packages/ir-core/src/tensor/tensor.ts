import type { DType } from "../dtype.js";
import type { Axis, Expr, Reducer, Variable } from "../scalar/expr.js";
import type { TensorBytes } from "../tensor-value.js";

interface Node<Kind extends string> {
  readonly kind: Kind;
  /** A hint for printing. */
  readonly name: string;
  readonly dtype: DType;
  /** Index expressions over sizes. Where a size depends on data, it reads a tensor of rank 0. */
  readonly shape: readonly Expr[];
  readonly hash: number;
}

/** An operand, whose elements come at run time. */
export type Placeholder = Node<"placeholder">;

export interface ConstantTensor extends Node<"constant"> {
  readonly value: TensorBytes;
}

/** The element at `axes` is `body`. */
export interface Compute extends Node<"compute"> {
  readonly axes: readonly Variable[];
  readonly body: Expr;
}

/** `base`, with `value` combined into it at `indices` for each point of `axes`, in row-major order, where `condition` holds. */
export interface Scatter extends Node<"scatter"> {
  readonly base: Tensor;
  readonly combine: Exclude<Reducer, "firstMax"> | "set";
  readonly axes: readonly Axis[];
  readonly condition: Expr;
  readonly indices: readonly Expr[];
  readonly value: Expr;
}

/** The running reduction of `source` along `axis`, each element's own value included. */
export interface Scan extends Node<"scan"> {
  readonly source: Tensor;
  readonly axis: number;
  readonly reducer: "sum" | "prod";
}

/** The int32 positions that sort `source` along `axis`. It is stable, and NaN counts as the largest value. */
export interface Argsort extends Node<"argsort"> {
  readonly source: Tensor;
  readonly axis: number;
  readonly descending: boolean;
}

/** A node in a graph of tensor expressions. It is equal only to itself. */
export type Tensor = Placeholder | ConstantTensor | Compute | Scatter | Scan | Argsort;

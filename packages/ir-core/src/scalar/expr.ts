import type { ScalarType } from "../dtype.js";
import type { Tensor } from "../tensor/tensor.js";

/** A bool is 0 or 1; int64 and uint64 are `bigint`; an index is a `bigint` only where it is not a safe integer. */
export type Scalar = number | bigint;

/** Operations that no machine has an instruction for. Lowering expands them, so back ends never see one. */
export type MathOp =
  "exp" | "expm1" | "log" | "log1p" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "tanh" | "sigmoid" | "erf";

/** `not` is logical on bool and bitwise on integers. `nearest` takes halves to even. `stopGradient` is the identity. */
export type UnaryOp = "neg" | "abs" | "not" | "sqrt" | "floor" | "ceil" | "trunc" | "nearest" | "stopGradient" | MathOp;

export type Comparison = "eq" | "ne" | "lt" | "le";

/**
 * Both operands have one type. Sized integers wrap.
 * - `div` and `mod` truncate integers, and `floorDiv` and `floorMod` round down. An integer divisor of 0 gives 0.
 * - `max(a, b)` is `a < b || b != b ? b : a`, so NaN spreads from either side; `min` likewise.
 * - `and`, `or` and `xor` are logical on bool and bitwise on integers, and evaluate both operands.
 * - A shift by a negative count, or by the width or more, shifts every bit out. `shr` keeps the sign of a signed type.
 * - `pow`, and `mod`, `floorDiv` and `floorMod` of floats, are expanded by lowering, as a `MathOp` is.
 */
export type BinaryOp =
  | "add"
  | "sub"
  | "mul"
  | "div"
  | "mod"
  | "floorDiv"
  | "floorMod"
  | "min"
  | "max"
  | "pow"
  | "and"
  | "or"
  | "xor"
  | "shl"
  | "shr"
  | Comparison;

/** `max` and `min` share a gradient among ties; `firstMax` is `max` that sends it to the first. On bool they are any and all. */
export type Reducer = "sum" | "prod" | "max" | "min" | "firstMax";

interface Node<Kind extends string> {
  readonly kind: Kind;
  readonly type: ScalarType;
  /** More than 1 only in vectorised loop IR. A vector of bool is a mask. */
  readonly lanes: number;
  /** Equal expressions have equal hashes. */
  readonly hash: number;
}

export interface Literal extends Node<"literal"> {
  readonly value: Scalar;
}

/** Equal only to itself. The name is a hint for printing, and feeds the hash. */
export interface Variable extends Node<"variable"> {
  readonly name: string;
}

/** An extent known at run time: an index that is never negative. Sizes with one name are equal. */
export interface Size extends Node<"size"> {
  readonly name: string;
}

export interface Unary extends Node<"unary"> {
  readonly op: UnaryOp;
  readonly a: Expr;
}

export interface Binary extends Node<"binary"> {
  readonly op: BinaryOp;
  readonly a: Expr;
  readonly b: Expr;
}

/** `a * b + c` on floats, rounded once or twice as the target prefers. */
export interface MulAdd extends Node<"mulAdd"> {
  readonly a: Expr;
  readonly b: Expr;
  readonly c: Expr;
}

/** A lazy select evaluates only the chosen arm, so it can guard a read. An eager one may evaluate both. */
export interface Select extends Node<"select"> {
  readonly lazy: boolean;
  readonly condition: Expr;
  readonly ifTrue: Expr;
  readonly ifFalse: Expr;
}

/**
 * `cast` converts a value: floats truncate to integers and saturate, with NaN as 0; integers wrap; to bool it is
 * `a != 0`. `bitcast` keeps the bits, between types of one width, and between index and address.
 */
export interface Cast extends Node<"cast" | "bitcast"> {
  readonly a: Expr;
}

/** Counts from 0 to below `extent`, which may use the axes around it. */
export interface Axis {
  readonly variable: Variable;
  readonly extent: Expr;
}

/** Tensor expressions only. The indices are in bounds wherever the read is evaluated. */
export interface Read extends Node<"read"> {
  readonly tensor: Tensor;
  readonly indices: readonly Expr[];
}

/** Tensor expressions only. The order of the terms is open. */
export interface Reduce extends Node<"reduce"> {
  readonly reducer: Reducer;
  readonly axes: readonly Axis[];
  readonly body: Expr;
}

/** Loop IR only: `lanes` adjacent elements, from element `index` of the array at the address `buffer`. */
export interface Load extends Node<"load"> {
  readonly buffer: Expr;
  readonly index: Expr;
}

/** Loop IR only: the address `bytes` past `base`. */
export interface Offset extends Node<"offset"> {
  readonly base: Expr;
  readonly bytes: Expr;
}

/** Loop IR only: the 64-byte aligned start of the read-only constants, or of the workspace that holds all else. */
export interface Segment extends Node<"segment"> {
  readonly name: "constants" | "workspace";
}

/** Loop IR only: the one result of a function that has no effects and reads no memory but constants. */
export interface Apply extends Node<"apply"> {
  readonly name: string;
  readonly args: readonly Expr[];
}

/** Loop IR only: a vector of the scalars in `args`, or of `lanes` copies where there is just one. */
export interface Pack extends Node<"pack"> {
  readonly args: readonly Expr[];
}

/** Loop IR only: the lanes `picks` of `a` followed by `b`. One pick gives a scalar. */
export interface Shuffle extends Node<"shuffle"> {
  readonly a: Expr;
  readonly b: Expr;
  readonly picks: readonly number[];
}

/** The scalar expressions of dimensions, tensor expressions and loops. Make them with the functions of `build.ts`. */
export type Expr =
  | Literal
  | Variable
  | Size
  | Unary
  | Binary
  | MulAdd
  | Select
  | Cast
  | Read
  | Reduce
  | Load
  | Offset
  | Segment
  | Apply
  | Pack
  | Shuffle;

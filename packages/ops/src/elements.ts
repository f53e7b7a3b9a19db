// The vocabulary of definitions. An axis of extent 1 is always indexed by 0, and no reduction runs over one.
import {
  arithmeticType,
  type Compute,
  cast,
  compute,
  type DType,
  type Expr,
  evaluateCast,
  int,
  literal,
  type Reducer,
  read,
  reduceOver,
  type Scalar,
  type Tensor,
} from "@residua/ir-core";
import { broadcastShapes, isOne, type Need, type Shape, simplified, stretchIndex } from "./extents.js";

export type Index = readonly Expr[];

export const constantIn = (dtype: DType, value: Scalar): Expr =>
  literal(dtype, evaluateCast(dtype, typeof value === "bigint" ? "index" : "float64", value));

const pinned = (shape: Shape, index: Index) => index.map((i, axis) => (isOne(shape[axis]!) ? int(0) : i));

export const element = (x: Tensor, index: Index): Expr => read(x, pinned(x.shape, index));

export function tabulate(name: string, extents: Shape, body: (index: Index) => Expr): Compute {
  const shape = extents.map(simplified);
  return compute(shape, (...axes) => body(pinned(shape, axes)), name);
}

export function fold(reducer: Reducer, extents: Shape, term: (index: Index) => Expr): Expr {
  let dtype!: DType;
  const total = reduceOver(
    reducer,
    extents.filter((extent) => !isOne(extent)),
    (...axes) => {
      const body = term(extents.map((extent) => (isOne(extent) ? int(0) : axes.shift()!)));
      dtype = body.type as DType;
      return cast(arithmeticType(dtype), body);
    },
  );
  return cast(dtype, total);
}

/** The element of `x` that broadcasting to `shape` puts at `index`. */
export const stretched = (x: Tensor, shape: Shape, index: Index): Expr =>
  element(x, stretchIndex(x.shape, shape, index));

export const mapElements = (name: string, x: Tensor, f: (value: Expr) => Expr): Tensor =>
  tabulate(name, x.shape, (index) => f(element(x, index)));

export function zipElements(name: string, xs: readonly Tensor[], need: Need, f: (...values: Expr[]) => Expr): Tensor {
  const shape = broadcastShapes(
    xs.map((x) => x.shape),
    need,
  );
  return tabulate(name, shape, (index) => f(...xs.map((x) => stretched(x, shape, index))));
}

export const converted = (x: Tensor, dtype: DType | undefined): Tensor =>
  dtype === undefined || dtype === x.dtype ? x : mapElements("cast", x, (value) => cast(dtype, value));

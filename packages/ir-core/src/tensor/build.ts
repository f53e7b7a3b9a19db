import { type DType, isDType } from "../dtype.js";
import { type ExprLike, lift } from "../scalar/algebra.js";
import { int, read, reduce, variable } from "../scalar/build.js";
import type { Axis, Expr, Reducer, Variable } from "../scalar/expr.js";
import { hashText, mixHash } from "../scalar/hash.js";
import type { TensorBytes } from "../tensor-value.js";
import type { Argsort, Compute, ConstantTensor, Placeholder, Scan, Scatter, Tensor } from "./tensor.js";

const hashOf = (seed: number, parts: readonly Expr[]) => parts.reduce((hash, part) => mixHash(hash, part.hash), seed);

export function placeholder(name: string, dtype: DType, extents: readonly ExprLike[]): Placeholder {
  const shape = extents.map((extent) => lift(extent));
  return { kind: "placeholder", name, dtype, shape, hash: hashOf(hashText(name), shape) };
}

export function constantTensor(value: TensorBytes, name = "constant"): ConstantTensor {
  const shape = value.shape.map((extent) => int(extent));
  return { kind: "constant", name, dtype: value.dtype, shape, hash: hashOf(hashText(name), shape), value };
}

/** A tensor from axes that `body` already uses. */
export function computeOver(name: string, axes: readonly Variable[], shape: readonly Expr[], body: Expr): Compute {
  if (!isDType(body.type)) throw new Error(`a tensor cannot hold ${body.type}`);
  return { kind: "compute", name, dtype: body.type, shape, hash: hashOf(body.hash, shape), axes, body };
}

export function compute(extents: readonly ExprLike[], element: (...axes: Variable[]) => Expr, name = "t"): Compute {
  const axes = extents.map((_, i) => variable(`i${i}`));
  return computeOver(
    name,
    axes,
    extents.map((extent) => lift(extent)),
    element(...axes),
  );
}

export function freshAxes(extents: readonly ExprLike[], prefix = "r"): Axis[] {
  return extents.map((extent, i) => ({ variable: variable(`${prefix}${i}`), extent: lift(extent) }));
}

export function reduceOver(reducer: Reducer, extents: readonly ExprLike[], term: (...axes: Variable[]) => Expr): Expr {
  const axes = freshAxes(extents);
  const body = term(...axes.map((axis) => axis.variable));
  return axes.length === 0 ? body : reduce(reducer, axes, body);
}

export const at = (tensor: Tensor, ...indices: readonly ExprLike[]): Expr =>
  read(
    tensor,
    indices.map((index) => lift(index)),
  );

export function scatter(
  base: Tensor,
  update: Pick<Scatter, "combine" | "axes" | "condition" | "indices" | "value">,
  name = "scatter",
): Scatter {
  const { combine, axes, condition, indices, value } = update;
  const hash = hashOf(base.hash, [value, ...indices]);
  return {
    kind: "scatter",
    name,
    dtype: base.dtype,
    shape: base.shape,
    hash,
    base,
    combine,
    axes,
    condition,
    indices,
    value,
  };
}

export function scan(source: Tensor, axis: number, reducer: Scan["reducer"], name = "scan"): Scan {
  return {
    kind: "scan",
    name,
    dtype: source.dtype,
    shape: source.shape,
    hash: mixHash(source.hash, axis),
    source,
    axis,
    reducer,
  };
}

export function argsort(source: Tensor, axis: number, descending: boolean, name = "argsort"): Argsort {
  return {
    kind: "argsort",
    name,
    dtype: "int32",
    shape: source.shape,
    hash: mixHash(source.hash, ~axis),
    source,
    axis,
    descending,
  };
}

import { read, reduce, variable } from "../scalar/build.js";
import type { Axis, Expr, Variable } from "../scalar/expr.js";
import { mapChildren } from "../scalar/traverse.js";
import { argsort, computeOver, scan, scatter } from "./build.js";
import type { Tensor } from "./tensor.js";
import { sourcesOf, tensorsInOrder } from "./traverse.js";

export type Values = ReadonlyMap<Variable, Expr>;

export const sameTensor = (tensor: Tensor): Tensor => tensor;

/** New variables for `axes`. They are noted in `values`, which the extents are read under. */
export function renameAxes(axes: readonly Axis[], values: Map<Variable, Expr>, source = sameTensor): Axis[] {
  return axes.map((axis) => {
    const renamed = { variable: variable(axis.variable.name), extent: instantiate(axis.extent, values, source) };
    values.set(axis.variable, renamed.variable);
    return renamed;
  });
}

/** `e` with `values` for its variables and `source` of each tensor that it reads. Its reductions get new axes. */
export function instantiate(e: Expr, values: Values, source = sameTensor): Expr {
  if (e.kind === "variable") return values.get(e) ?? e;
  if (e.kind === "reduce") {
    const inner = new Map(values);
    const axes = renameAxes(e.axes, inner, source);
    return reduce(e.reducer, axes, instantiate(e.body, inner, source));
  }
  const visit = (child: Expr) => instantiate(child, values, source);
  return e.kind === "read" ? read(source(e.tensor), e.indices.map(visit)) : mapChildren(e, visit);
}

/** A copy of `tensor` that reads `source` of each tensor that it read. */
function withSources(tensor: Tensor, source: (tensor: Tensor) => Tensor): Tensor {
  const values = new Map<Variable, Expr>();
  const visit = (e: Expr) => instantiate(e, values, source);
  switch (tensor.kind) {
    case "placeholder":
    case "constant":
      return tensor;
    case "compute": {
      const axes = tensor.axes.map(({ name }) => variable(name));
      for (const [i, axis] of tensor.axes.entries()) values.set(axis, axes[i]!);
      return computeOver(tensor.name, axes, tensor.shape.map(visit), visit(tensor.body));
    }
    case "scatter": {
      const axes = renameAxes(tensor.axes, values, source);
      const [condition, indices, value] = [visit(tensor.condition), tensor.indices.map(visit), visit(tensor.value)];
      return scatter(source(tensor.base), { combine: tensor.combine, axes, condition, indices, value }, tensor.name);
    }
    case "scan":
      return scan(source(tensor.source), tensor.axis, tensor.reducer, tensor.name);
    case "argsort":
      return argsort(source(tensor.source), tensor.axis, tensor.descending, tensor.name);
  }
}

/**
 * Returns the function that takes each tensor to one built on `replacements`. It passes each tensor that it keeps or
 * rebuilds through `rewrite`, once, and after the tensors that it reads.
 */
export function rebuilder(
  replacements: ReadonlyMap<Tensor, Tensor>,
  rewrite: (tensor: Tensor) => Tensor = sameTensor,
): (tensor: Tensor) => Tensor {
  const done = new Map(replacements);
  const source = (tensor: Tensor) => done.get(tensor)!;
  return (output) => {
    for (const tensor of tensorsInOrder([output], (each) => (done.has(each) ? [] : sourcesOf(each)))) {
      if (done.has(tensor)) continue;
      const changed = sourcesOf(tensor).some((each) => source(each) !== each);
      done.set(tensor, rewrite(changed ? withSources(tensor, source) : tensor));
    }
    return source(output);
  };
}

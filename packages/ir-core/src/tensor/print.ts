import type { Axis, Expr, Variable } from "../scalar/expr.js";
import { printExpr } from "../scalar/print.js";
import type { Tensor } from "./tensor.js";
import { tensorsInOrder } from "./traverse.js";

/** The graph under `outputs`, one tensor a line, sources first. Tensors that share a name get numbers. */
export function printTensors(outputs: readonly Tensor[]): string {
  const order = tensorsInOrder(outputs);
  const names = new Map<Tensor | Variable, string>();
  const uses = new Map<string, number>();
  for (const tensor of order) {
    const earlier = uses.get(tensor.name) ?? 0;
    uses.set(tensor.name, earlier + 1);
    names.set(tensor, earlier === 0 ? tensor.name : `${tensor.name}#${earlier}`);
  }
  const nameOf = (named: Tensor | Variable) => names.get(named) ?? named.name;
  const show = (e: Expr) => printExpr(e, nameOf);
  const showAll = (exprs: readonly Expr[]) => exprs.map(show).join(", ");
  const showAxis = ({ variable, extent }: Axis) => `${variable.name} < ${show(extent)}`;

  function definition(tensor: Tensor): string {
    switch (tensor.kind) {
      case "placeholder":
      case "constant":
        return tensor.kind;
      case "compute":
        return `(${showAll(tensor.axes)}) => ${show(tensor.body)}`;
      case "scatter": {
        const guard =
          tensor.condition.kind === "literal" && tensor.condition.value ? "" : ` if ${show(tensor.condition)}`;
        const update = `${tensor.combine} [${showAll(tensor.indices)}] with ${show(tensor.value)}`;
        return `scatter(${nameOf(tensor.base)}, for (${tensor.axes.map(showAxis).join(", ")})${guard}: ${update})`;
      }
      case "scan":
        return `scan(${nameOf(tensor.source)}, axis ${tensor.axis}, ${tensor.reducer})`;
      case "argsort":
        return `argsort(${nameOf(tensor.source)}, axis ${tensor.axis}${tensor.descending ? ", descending" : ""})`;
    }
  }

  const lines = order.map(
    (tensor) => `${nameOf(tensor)}: ${tensor.dtype}[${showAll(tensor.shape)}] = ${definition(tensor)}`,
  );
  return `${[...lines, `return ${outputs.map(nameOf).join(", ")}`].join("\n")}\n`;
}

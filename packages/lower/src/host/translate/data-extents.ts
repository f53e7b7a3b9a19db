// An extent may depend on data, as that of `arange(%n)` does. Memory must be found before a region runs, so such an
// extent is computed by a region of its own, and the operator's definition is rebuilt with a size in its place.
import {
  type Axis,
  argsort,
  computeOver,
  type Expr,
  ExprMap,
  expressionsOf,
  mapChildren,
  read,
  readsTensor,
  reduce,
  scan,
  scatter,
  somePart,
  sourcesOf,
  type Tensor,
  tensorsInOrder,
} from "@residua/ir-core";

/** Whether an extent reads a tensor anywhere between `operands` and `results`. */
export function hasDataExtents(results: readonly Tensor[], operands: ReadonlySet<Tensor>): boolean {
  const overData = (axes: readonly Axis[]) => axes.some((axis) => readsTensor(axis.extent));
  return tensorsInOrder(results, (tensor) => (operands.has(tensor) ? [] : sourcesOf(tensor))).some(
    (tensor) =>
      tensor.shape.some(readsTensor) ||
      (tensor.kind === "scatter" && overData(tensor.axes)) ||
      expressionsOf(tensor).some((e) => somePart(e, (part) => part.kind === "reduce" && overData(part.axes))),
  );
}

/** Rebuilds tensors and expressions, with the size that `name` gives in place of each extent that reads data. */
export class ExtentNamer {
  private readonly sizes = new ExprMap<Expr>();
  private readonly rebuilt: Map<Tensor, Tensor>;

  constructor(
    operands: ReadonlySet<Tensor>,
    private readonly name: (extent: Expr) => Expr,
  ) {
    this.rebuilt = new Map(Array.from(operands, (operand) => [operand, operand]));
  }

  private extent(e: Expr): Expr {
    if (!readsTensor(e) || somePart(e, (part) => part.kind === "variable")) return this.expression(e);
    const named = this.sizes.get(e) ?? this.name(mapChildren(e, (part) => this.expression(part)));
    this.sizes.set(e, named);
    return named;
  }

  private axes(axes: readonly Axis[]): Axis[] {
    return axes.map(({ variable, extent }) => ({ variable, extent: this.extent(extent) }));
  }

  expression(e: Expr): Expr {
    if (e.kind === "reduce") return reduce(e.reducer, this.axes(e.axes), this.expression(e.body));
    if (e.kind !== "read") return this.sizes.get(e) ?? mapChildren(e, (part) => this.expression(part));
    return read(
      this.tensor(e.tensor),
      e.indices.map((index) => this.expression(index)),
    );
  }

  private rebuild(tensor: Tensor): Tensor {
    switch (tensor.kind) {
      case "placeholder":
      case "constant":
        return tensor;
      case "compute": {
        const shape = tensor.shape.map((extent) => this.extent(extent));
        return computeOver(tensor.name, tensor.axes, shape, this.expression(tensor.body));
      }
      case "scatter":
        return scatter(this.tensor(tensor.base), {
          combine: tensor.combine,
          axes: this.axes(tensor.axes),
          condition: this.expression(tensor.condition),
          indices: tensor.indices.map((index) => this.expression(index)),
          value: this.expression(tensor.value),
        });
      case "scan":
        return scan(this.tensor(tensor.source), tensor.axis, tensor.reducer);
      case "argsort":
        return argsort(this.tensor(tensor.source), tensor.axis, tensor.descending);
    }
  }

  tensor(tensor: Tensor): Tensor {
    const rebuilt = this.rebuilt.get(tensor) ?? this.rebuild(tensor);
    this.rebuilt.set(tensor, rebuilt);
    return rebuilt;
  }
}

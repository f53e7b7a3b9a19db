import { simplify } from "@residua/arith";
import {
  add,
  argsort,
  choice,
  computeOver,
  type Expr,
  ExprMap,
  mapChildren,
  read,
  scan,
  scatter,
  sub,
  type Tensor,
  TRUE,
  type Variable,
} from "@residua/ir-core";
import { DemandAnalysis } from "./demand.js";

export interface DemandedGraph {
  /** The same values as the outputs that were given. */
  readonly outputs: readonly Tensor[];
  /** The given tensor that each new one is a part of. */
  readonly originals: ReadonlyMap<Tensor, Tensor>;
  /**
   * For a tensor that is not always read, a bool of rank 0 that says whether it is. No guard depends on a tensor that
   * it, or a guard later in this map, decides about.
   */
  readonly guards: ReadonlyMap<Tensor, Tensor>;
}

/**
 * Shrinks each tensor to the box that its readers need, and finds the run-time conditions under which nobody reads it.
 * Gives nothing where all of every tensor is always needed.
 */
export function computeOnDemand(outputs: readonly Tensor[]): DemandedGraph | undefined {
  const analysis = new DemandAnalysis(outputs);
  const { demands, order } = analysis;
  if (demands.size === 0) return undefined;
  const rebuilt = new Map<Tensor, Tensor>();
  const originals = new Map<Tensor, Tensor>();
  const guards = new Map<Tensor, Tensor>();

  function rewrite(e: Expr, axes?: ReadonlyMap<Variable, Expr>): Expr {
    if (e.kind === "variable") return axes?.get(e) ?? e;
    const inner = mapChildren(e, (child) => rewrite(child, axes));
    if (e.kind === "select" && inner.kind === "select" && analysis.skipsAnArm(e))
      return choice(inner.condition, inner.ifTrue, inner.ifFalse, true);
    if (inner.kind !== "read") return inner;
    const starts = demands.get(inner.tensor)?.window?.starts;
    const shifted = starts && inner.indices.map((index, i) => simplify(sub(index, rewrite(starts[i]!))));
    return read(rebuilt.get(inner.tensor)!, shifted ?? inner.indices);
  }

  function rebuild(tensor: Tensor): Tensor {
    switch (tensor.kind) {
      case "placeholder":
      case "constant":
        return tensor;
      case "compute": {
        const window = demands.get(tensor)?.window;
        const axes = window && new Map(tensor.axes.map((axis, i) => [axis, add(axis, rewrite(window.starts[i]!))]));
        const shape = window?.extents ?? tensor.shape.map((extent) => rewrite(extent));
        return computeOver(tensor.name, tensor.axes, shape, rewrite(tensor.body, axes));
      }
      case "scatter": {
        const update = {
          combine: tensor.combine,
          axes: tensor.axes.map(({ variable, extent }) => ({ variable, extent: rewrite(extent) })),
          condition: rewrite(tensor.condition),
          indices: tensor.indices.map((index) => rewrite(index)),
          value: rewrite(tensor.value),
        };
        return scatter(rebuilt.get(tensor.base)!, update, tensor.name);
      }
      case "scan":
        return scan(rebuilt.get(tensor.source)!, tensor.axis, tensor.reducer, tensor.name);
      case "argsort":
        return argsort(rebuilt.get(tensor.source)!, tensor.axis, tensor.descending, tensor.name);
    }
  }

  const guardOf = new ExprMap<Tensor>();
  for (const tensor of order) {
    const part = rebuild(tensor);
    rebuilt.set(tensor, part);
    originals.set(part, tensor);
    const condition = demands.get(tensor)?.condition ?? TRUE;
    if (condition === TRUE) continue;
    const guard = guardOf.get(condition) ?? computeOver("guard", [], [], rewrite(condition));
    guardOf.set(condition, guard);
    guards.set(part, guard);
  }
  return { outputs: outputs.map((output) => rebuilt.get(output)!), originals, guards };
}

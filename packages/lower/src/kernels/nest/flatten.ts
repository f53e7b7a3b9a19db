import {
  add,
  choice,
  type DType,
  type Expr,
  load,
  type Read,
  reduce,
  type Tensor,
  type Variable,
  variable,
  variablesOf,
} from "@residua/ir-core";
import { Affine } from "../affine.js";
import { rewriter } from "../dag.js";
import type { Body } from "../graph/stage.js";
import { type Access, allAxes, type Nest, type View } from "./nest.js";

/** Where each tensor is: in memory, or (at rank 0) in a variable. */
export type Locate = (tensor: Tensor) => View | Expr;

/** A nest that does not yet know where it writes. */
export type Computation = Omit<Nest, "output" | "outputRest"> & { readonly position: readonly Expr[] };

function accessTo(view: View, indices: readonly Expr[], axes: ReadonlySet<Expr>, dtype: DType, name: string) {
  const affine = new Affine(
    (e) => e.kind === "load" || (e.kind === "variable" && (axes.has(e) || e.type === "index")),
    axes,
  );
  affine.add(view.offset);
  indices.forEach((index, dim) => {
    affine.add(index, view.strides[dim]!);
  });
  const { offset, strides, isRegular: regular, irregular } = affine;
  const handle: Variable = variable(name, "address");
  const access: Access = {
    handle,
    buffer: view.buffer,
    dtype,
    offset,
    strides,
    subscripts: indices.map((index, dim) => add(index, view.corner?.[dim] ?? 0)),
    regular,
    guarded: false,
    inTerm: false,
    rectified: view.rectified,
  };
  return { access, rest: irregular };
}

/** Turns each read of a body into a load through an access. */
export function flatten(body: Body, locate: Locate): Computation {
  const axes = new Set<Expr>(variablesOf(allAxes(body)));
  const reads: Access[] = [];
  const flattener = (guarded: boolean, inTerm: boolean): ((e: Expr) => Expr) => {
    const loadOf = ({ tensor, indices }: Read) => {
      const place = locate(tensor);
      if (!("strides" in place)) return place;
      const subscripts = indices.map(rewrite);
      const { access, rest } = accessTo(place, subscripts, axes, tensor.dtype, `p${reads.length}`);
      reads.push({ ...access, guarded, inTerm });
      return load(tensor.dtype, access.handle, rest);
    };
    const rewrite = rewriter((part) => {
      if (part.kind === "read") return loadOf(part);
      const guardedPart = (e: Expr) => flattener(true, inTerm)(e);
      if (part.kind === "reduce") {
        const bounded = part.axes.map((axis) => ({ ...axis, extent: rewrite(axis.extent) }));
        return reduce(part.reducer, bounded, guardedPart(part.body));
      }
      if (part.kind !== "select" || !part.lazy) return undefined;
      return choice(rewrite(part.condition), guardedPart(part.ifTrue), guardedPart(part.ifFalse), true);
    });
    return rewrite;
  };
  const { reduction, ordering } = body;
  const outer = flattener(ordering !== undefined && ordering.condition.kind !== "literal", false);
  return {
    axes: body.axes,
    reduction: reduction && { ...reduction, term: flattener(false, true)(reduction.term) },
    ordering: ordering && { ...ordering, condition: flattener(false, false)(ordering.condition) },
    position: body.position.map(outer),
    value: outer(body.value),
    reads,
  };
}

export function writeTo(computation: Computation, view: View, dtype: DType): Nest {
  const { position, axes, value, reduction, ordering, reads } = computation;
  const { access, rest } = accessTo(view, position, new Set(variablesOf(axes)), dtype, "out");
  const guarded = ordering !== undefined && ordering.condition.kind !== "literal";
  return { axes, value, reduction, ordering, reads, output: { ...access, guarded }, outputRest: rest };
}

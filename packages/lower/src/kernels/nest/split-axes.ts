// Reshaping leaves subscripts such as `k / 16` and `k % 16`. Where 16 divides the extent of `k`, two nested axes give
// the same points with affine subscripts, which is what register tiles and pointer increments need.
import { Analyser } from "@residua/arith";
import {
  type Axis,
  add,
  type Expr,
  int,
  isFloorDivision,
  mul,
  somePart,
  substitute,
  type Variable,
  variable,
} from "@residua/ir-core";
import { Affine } from "../affine.js";
import { partsOf, rewriter } from "../dag.js";
import { divideExactly, estimate } from "../extent.js";
import { type Body, expressionsOfBody } from "../graph/stage.js";

type Extents = ReadonlyMap<Expr, Expr>;

interface Split {
  readonly axis: Variable;
  readonly outer: Axis;
  readonly inner: Axis;
}

function findSplit(roots: readonly Expr[], extents: Extents): Split | undefined {
  const isVariable = (e: Expr) => e.kind === "variable" || e.kind === "read";
  for (const part of partsOf(roots).keys()) {
    if (!isFloorDivision(part) || somePart(part.b, isVariable)) continue;
    const { strides, offset, isRegular } = new Affine(isVariable).add(part.a);
    if (!isRegular || strides.size === 0 || (estimate(offset) !== 0 && !divideExactly(offset, part.b))) continue;
    for (const [axis, stride] of strides) {
      const extent = extents.get(axis);
      const factor = extent && divideExactly(part.b, stride);
      const count = factor && estimate(factor) > 1 ? divideExactly(extent, factor) : undefined;
      if (!factor || !count || estimate(count) === 1) continue;
      return {
        axis,
        outer: { variable: variable(`${axis.name}o`), extent: count },
        inner: { variable: variable(`${axis.name}i`), extent: factor },
      };
    }
  }
  return undefined;
}

/** Updates `extents`, and gives the function that rewrites expressions. */
function applySplit({ axis, outer, inner }: Split, extents: Map<Expr, Expr>): (e: Expr) => Expr {
  extents.delete(axis);
  extents.set(outer.variable, outer.extent).set(inner.variable, inner.extent);
  const analyser = new Analyser();
  for (const [known, extent] of extents) analyser.bindRange(known as Variable, int(0), extent);
  const joined = new Map([[axis, add(mul(outer.variable, inner.extent), inner.variable)]]);
  return rewriter((part) => {
    if (
      (part.kind === "binary" ? part.a : part).type !== "index" ||
      somePart(part, (e) => e.kind === "read" || e.kind === "reduce")
    )
      return undefined;
    const replaced = substitute(part, joined);
    return replaced === part ? part : analyser.simplify(replaced);
  });
}

/** Whether splitting axes would leave `indices` affine. */
export function isSplittable(indices: readonly Expr[], known: Extents): boolean {
  const extents = new Map(known);
  let current = indices;
  for (let split = findSplit(current, extents); split; split = findSplit(current, extents)) {
    current = current.map(applySplit(split, extents));
  }
  const varies = (e: Expr) => extents.has(e);
  return current.every((index) => new Affine(varies).add(index).isRegular);
}

export function splitAxes(original: Body): Body {
  const all = [...original.axes, ...(original.reduction?.axes ?? [])];
  const extents = new Map<Expr, Expr>(all.map((axis) => [axis.variable, axis.extent]));
  for (let body = original; ; ) {
    const split = findSplit(expressionsOfBody(body), extents);
    if (!split) return body;
    const rewrite = applySplit(split, extents);
    const parts = [split.outer, split.inner];
    const replace = (axes: readonly Axis[]) => axes.flatMap((axis) => (axis.variable === split.axis ? parts : [axis]));
    const { reduction, ordering } = body;
    body = {
      axes: replace(body.axes),
      position: body.position.map(rewrite),
      value: rewrite(body.value),
      reduction: reduction && { ...reduction, axes: replace(reduction.axes), term: rewrite(reduction.term) },
      ordering: ordering && {
        condition: rewrite(ordering.condition),
        independent: ordering.independent.flatMap((axis) =>
          axis === split.axis ? parts.map((part) => part.variable) : [axis],
        ),
      },
      members: body.members,
    };
  }
}

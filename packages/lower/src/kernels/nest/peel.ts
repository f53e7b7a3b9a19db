import { Analyser, linearForm } from "@residua/arith";
import { add, constantOf, type Expr, int, isFloorDivision, substitute, type Variable } from "@residua/ir-core";
import { partsOf, rewriter } from "../dag.js";
import { type Body, expressionsOfBody } from "../graph/stage.js";

/** Shorter axes are not worth three nests. */
const FEWEST_PERIODS = 4;

/** The first constant that `body` divides `axis` by, and the first step at which the remainder is 0. */
function periodOf(body: Body, axis: Variable): { period: number; start: number } | undefined {
  for (const part of partsOf(expressionsOfBody(body)).keys()) {
    if (!isFloorDivision(part)) continue;
    const [period = 0, { terms, constant }] = [constantOf(part.b), linearForm(part.a)];
    if (period > 1 && terms.length === 1 && terms[0]!.atom === axis && terms[0]!.coefficient === 1)
      return { period, start: ((-constant % period) + period) % period };
  }
  return undefined;
}

/** The steps of `body` from `start` to below `end` along `axis`. */
function restricted(body: Body, axis: Variable, start: number, end: number): Body {
  const axes = body.axes.map((own) => (own.variable === axis ? { variable: axis, extent: int(end - start) } : own));
  const analyser = new Analyser();
  for (const { variable, extent } of axes) analyser.bindRange(variable, 0, extent);
  const shift = new Map([[axis, add(axis, start)]]);
  const isIndexed = (e: Expr) => (e.kind === "binary" ? e.a.type : e.type) === "index";
  const rewrite = rewriter((part) => (isIndexed(part) ? analyser.simplify(substitute(part, shift)) : undefined));
  return { ...body, axes, position: body.position.map(rewrite), value: rewrite(body.value) };
}

/**
 * An elementwise body that divides `axis` by a constant, as its whole periods and then the ends that are left over.
 * Over whole periods the axis can be split, which leaves no division.
 */
export function peelEnds(body: Body, axis: Variable): Body[] | undefined {
  const extent = constantOf(body.axes.find(({ variable }) => variable === axis)!.extent);
  const found = body.reduction || body.ordering ? undefined : periodOf(body, axis);
  if (!found || extent === undefined || extent < FEWEST_PERIODS * found.period) return undefined;
  const { period, start } = found;
  const end = extent - ((extent - start) % period);
  const ranges = [
    [start, end],
    [0, start],
    [end, extent],
  ].filter(([from, to]) => from! < to!);
  return ranges.length > 1 ? ranges.map(([from, to]) => restricted(body, axis, from!, to!)) : undefined;
}

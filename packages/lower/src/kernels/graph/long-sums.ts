// A weight's gradient sums over a whole batch, and each of its few tiles would stream both factors from memory. Summing
// a part of the batch at a time keeps the factors in cache for all the tiles, and gives threads more to share.
import {
  add,
  type Compute,
  computeOver,
  constantOf,
  type Expr,
  extentsOf,
  floorDiv,
  int,
  mul,
  read,
  reduce,
  substitute,
  type Tensor,
  variable,
} from "@residua/ir-core";
import { estimate, estimateCount } from "../extent.js";

/** The elements of both factors in one part, which should fit the second-level cache of any machine. */
const ELEMENTS_IN_PART = 1 << 16;
const FEWEST_TERMS_IN_PART = 128;
const FEWEST_PARTS = 4;
/** How often each element of a factor must be multiplied before keeping it in cache matters. */
const FEWEST_REREADS = 16;

/** The most steps of `extent`, up to `wanted`, that divide it. */
function stepsInPart(extent: Expr, wanted: number): number {
  const known = constantOf(extent) ?? 1;
  let steps = Math.max(1, Math.min(Math.floor(wanted), known));
  while (known % steps !== 0) steps--;
  return steps;
}

/** `tensor` as the total of sums over parts of its first reduction axis, where that pays. `keep` adopts those sums. */
export function inParts(tensor: Compute, keep: (parts: Compute) => Tensor): Compute {
  const { body, shape, axes, name } = tensor;
  if (body.kind !== "reduce" || body.reducer !== "sum" || body.body.kind !== "binary" || body.body.op !== "mul")
    return tensor;
  const [first, ...others] = body.axes;
  const { variable: batch, extent } = first!;
  const factors = [body.body.a, body.body.b].flatMap((factor) =>
    factor.kind === "read" && factor.tensor.kind !== "constant" && factor.indices[0] === batch ? [factor.tensor] : [],
  );
  const outputs = estimateCount(shape);
  const terms = estimateCount(extentsOf(others));
  if (factors.length < 2 || [...shape, ...extentsOf(others)].some((e) => e.kind !== "literal")) return tensor;

  const perStep = factors.reduce((count, factor) => count + estimateCount(factor.shape.slice(1)), 0);
  const steps = stepsInPart(extent, ELEMENTS_IN_PART / perStep);
  const isReread = outputs * terms >= FEWEST_REREADS * perStep;
  const isLong = estimate(extent) * perStep >= FEWEST_PARTS * ELEMENTS_IN_PART && estimate(extent) >= 2 * steps;
  if (!isReread || !isLong || steps * terms < FEWEST_TERMS_IN_PART || outputs > steps * perStep) return tensor;

  const part = variable("part");
  const count = floorDiv(extent, steps);
  const within = steps === 1 ? others : [{ variable: batch, extent: int(steps) }, ...others];
  const term = substitute(body.body, new Map([[batch, add(mul(part, steps), steps === 1 ? 0 : batch)]]));
  const parts = keep(computeOver(name, [part, ...axes], [count, ...shape], reduce("sum", within, term)));
  const place = axes.map((axis, dim) => (constantOf(shape[dim]!) === 1 ? int(0) : axis));
  return computeOver(
    name,
    axes,
    shape,
    reduce("sum", [{ variable: batch, extent: count }], read(parts, [batch, ...place])),
  );
}

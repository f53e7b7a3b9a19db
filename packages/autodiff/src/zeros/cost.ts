import {
  type Axis,
  byteWidth,
  children,
  type Expr,
  freshAxes,
  int,
  isFloat,
  replaceParts,
  sourcesOf,
  type Tensor,
  tensorsInOrder,
} from "@residua/ir-core";
import { analyserOver, axesOf, extentsOf } from "../graph/scope.js";

/** What it takes to compute some tensors as they are written, with nothing fused. */
export interface Cost {
  /** Evaluations of an innermost body: one for each element, or for each term of a reduction. */
  readonly iterations: number;
  /** Multiplications and divisions of floats. Of two arms of which only one runs, the dearer counts. */
  readonly multiplications: number;
  /** The size of every tensor that is computed. */
  readonly bytes: number;
}

type Sizes = ReadonlyMap<string, number>;

/** What an extent counts as when nothing is known of it. */
const NOMINAL_EXTENT = 64;
const NO_SIZES: Sizes = new Map();

/** The points in the smallest box around `axes`, whose extents may use the `outer` ones. */
export function pointsIn(axes: readonly Axis[], sizes: Sizes = NO_SIZES, outer: readonly Axis[] = []): number {
  const known = (e: Expr) =>
    replaceParts(e, (part) => {
      if (part.kind === "cast" && part.type === "index") return int(NOMINAL_EXTENT);
      return part.kind === "size" ? int(sizes.get(part.name) ?? NOMINAL_EXTENT) : undefined;
    });
  const longest = (extent: Expr) => {
    if (extent.kind === "literal") return Number(extent.value);
    const box = [...outer, ...axes].map((axis) => ({ ...axis, extent: known(axis.extent) }));
    const most = Number(analyserOver(box).bounds(known(extent)).max);
    return Number.isFinite(most) ? Math.max(most, 0) : NOMINAL_EXTENT;
  };
  return extentsOf(axes).reduce((count, extent) => count * longest(extent), 1);
}

/** The work of evaluating `e` once. */
function workOf(e: Expr, sizes: Sizes, outer: readonly Axis[]): { terms: number; multiplications: number } {
  if (e.kind === "reduce") {
    const points = pointsIn(e.axes, sizes, outer);
    const { terms, multiplications } = workOf(e.body, sizes, [...outer, ...e.axes]);
    return {
      terms: points * Math.max(terms, 1),
      multiplications: points * (multiplications + Number(e.reducer === "prod")),
    };
  }
  const parts = children(e).map((child) => workOf(child, sizes, outer));
  const total = (key: "terms" | "multiplications") => {
    const counts = parts.map((part) => part[key]);
    if (e.kind === "select" && e.lazy) return counts[0]! + Math.max(counts[1]!, counts[2]!);
    return counts.reduce((sum, count) => sum + count, 0);
  };
  const multiplies = e.kind === "mulAdd" || (e.kind === "binary" && (e.op === "mul" || e.op === "div"));
  return { terms: total("terms"), multiplications: total("multiplications") + Number(multiplies && isFloat(e.type)) };
}

function costOf(tensor: Tensor, sizes: Sizes): Cost {
  if (tensor.kind === "placeholder" || tensor.kind === "constant")
    return { iterations: 0, multiplications: 0, bytes: 0 };
  const elements = pointsIn(freshAxes(tensor.shape), sizes);
  const bytes = elements * byteWidth(tensor.dtype);
  if (tensor.kind === "argsort") {
    const length = pointsIn(freshAxes([tensor.shape[tensor.axis]!]), sizes);
    return { iterations: elements * Math.ceil(Math.log2(length + 1)), multiplications: 0, bytes };
  }
  if (tensor.kind === "scan")
    return { iterations: elements, multiplications: tensor.reducer === "prod" ? elements : 0, bytes };
  const [axes, body] = tensor.kind === "compute" ? [axesOf(tensor), tensor.body] : [tensor.axes, tensor.value];
  const { terms, multiplications } = workOf(body, sizes, axes);
  const points = pointsIn(axes, sizes);
  const combines = Number(tensor.kind === "scatter" && tensor.combine === "prod");
  return { iterations: points * Math.max(terms, 1), multiplications: points * (multiplications + combines), bytes };
}

/** The cost of `outputs` and of all that they depend on, short of the `given` tensors. A size not in `sizes` counts as 64. */
export function estimateCost(outputs: readonly Tensor[], sizes: Sizes = NO_SIZES, given: readonly Tensor[] = []): Cost {
  const free = new Set(given);
  const total = { iterations: 0, multiplications: 0, bytes: 0 };
  for (const tensor of tensorsInOrder(outputs, (each) => (free.has(each) ? [] : sourcesOf(each)))) {
    if (free.has(tensor)) continue;
    const { iterations, multiplications, bytes } = costOf(tensor, sizes);
    total.iterations += iterations;
    total.multiplications += multiplications;
    total.bytes += bytes;
  }
  return total;
}

export const printCost = ({ iterations, multiplications, bytes }: Cost): string =>
  `${iterations} iterations, ${multiplications} multiplications, ${bytes} bytes`;

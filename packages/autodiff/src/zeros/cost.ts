import {
  type Axis,
  allOf,
  byteWidth,
  children,
  constantOf,
  type Expr,
  extentsOf,
  freshAxes,
  int,
  isFloat,
  mentions,
  not,
  replaceParts,
  somePart,
  sourcesOf,
  type Tensor,
  tensorsInOrder,
} from "@residua/ir-core";
import { evaluateTensors } from "@residua/ops";
import { analyserOver, axesOf, conjunctsOf, mentionsAny, pointCount, type Scope, tabulate } from "../graph/scope.js";

/** What it takes to compute some tensors as they are written, with nothing fused. */
export interface Cost {
  /** Evaluations of an innermost body: one for each element, or for each term of a reduction. */
  readonly iterations: number;
  /** Multiplications and divisions of floats. Of two arms that data or sizes choose between, the dearer counts. */
  readonly multiplications: number;
  /** The size of every tensor that is computed. */
  readonly bytes: number;
}

type Sizes = ReadonlyMap<string, number>;

/** What an extent counts as when nothing is known of it. */
const NOMINAL_EXTENT = 64;
const MOST_POINTS_COUNTED = 1 << 16;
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

/** The share of the points of `scope` at which its guards hold. Guards that are dear to count are taken to hold. */
function shareOf({ axes, guards }: Scope): number {
  let groups: Scope[] = [];
  for (const guard of guards) {
    const [linked, apart] = [true, false].map((is) => groups.filter((group) => mentionsAny(guard, group.axes) === is));
    const own = [guard, ...linked!.flatMap((group) => group.guards)];
    groups = [...apart!, { guards: own, axes: axes.filter(({ variable }) => own.some((e) => mentions(e, variable))) }];
  }
  return groups.reduce((share, group) => {
    const points = constantOf(pointCount(group.axes));
    if (!points || points > MOST_POINTS_COUNTED) return share;
    const [holds] = evaluateTensors([tabulate("holds", group.axes, allOf(group.guards))], new Map());
    return (share * (holds!.data as Uint8Array).reduce((count, bit) => count + bit, 0)) / points;
  }, 1);
}

const isCountable = (condition: Expr) =>
  !somePart(condition, ({ kind }) => kind === "size" || kind === "read" || kind === "reduce");

/** The work of evaluating `e`, on average over the box of `scope`. */
function workOf(e: Expr, sizes: Sizes, scope: Scope): { terms: number; multiplications: number } {
  const { axes, guards } = scope;
  if (e.kind === "reduce") {
    const points = pointsIn(e.axes, sizes, axes);
    const { terms, multiplications } = workOf(e.body, sizes, { axes: [...axes, ...e.axes], guards });
    return {
      terms: points * Math.max(terms, 1),
      multiplications: points * (multiplications + Number(e.reducer === "prod")),
    };
  }
  if (e.kind === "select" && e.lazy) {
    const counts = isCountable(e.condition);
    const arm = (value: Expr, holds: Expr) =>
      workOf(value, sizes, counts ? { axes, guards: [...guards, ...conjunctsOf(holds)] } : scope);
    const [test, a, b] = [
      workOf(e.condition, sizes, scope),
      arm(e.ifTrue, e.condition),
      arm(e.ifFalse, not(e.condition)),
    ];
    const arms = counts ? a.multiplications + b.multiplications : Math.max(a.multiplications, b.multiplications);
    return { terms: test.terms + Math.max(a.terms, b.terms), multiplications: test.multiplications + arms };
  }
  const parts = children(e).map((child) => workOf(child, sizes, scope));
  const total = (key: "terms" | "multiplications") => parts.reduce((sum, part) => sum + part[key], 0);
  const multiplies = e.kind === "mulAdd" || (e.kind === "binary" && (e.op === "mul" || e.op === "div"));
  const own = multiplies && isFloat(e.type) ? shareOf(scope) : 0;
  return { terms: total("terms"), multiplications: total("multiplications") + own };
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
  const { terms, multiplications } = workOf(body, sizes, { axes, guards: [] });
  const points = pointsIn(axes, sizes);
  const combines = Number(tensor.kind === "scatter" && tensor.combine === "prod");
  return {
    iterations: points * Math.max(terms, 1),
    multiplications: Math.round(points * (multiplications + combines)),
    bytes,
  };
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

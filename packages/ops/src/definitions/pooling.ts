import {
  add,
  allOf,
  and,
  cast,
  ceilDiv,
  div,
  type Expr,
  floorDiv,
  floorMod,
  guarded,
  int,
  le,
  limitsOf,
  literal,
  lt,
  max,
  min,
  mul,
  productOf,
  rowMajorPosition,
  select,
  sub,
  type Tensor,
  TRUE,
} from "@residua/ir-core";
import { flag, list, optional, orElse, positive, symbolic, text } from "../attributes.js";
import { operator } from "../define.js";
import { element, fold, type Index, tabulate } from "../elements.js";
import { axesOf, isZero, type Need, simplified } from "../extents.js";
import { numbers, rankFrom } from "../operands.js";
import type { Operator } from "../operator.js";
import { inLayout } from "./rearranging.js";
import { isPeak, Reduction } from "./reduction.js";
import {
  paddedFor,
  perAxis,
  reachOf,
  SPATIAL_AXES,
  type Sweep,
  sweepsOver,
  tapPlaces,
  WINDOW_ATTRIBUTES,
  type WindowAttributes,
  windowCount,
} from "./windows.js";

interface Pool extends WindowAttributes {
  readonly x: Tensor;
  readonly pool_size: readonly number[];
  readonly ceil_mode: boolean;
  /** Whether rounding up may add a window that holds nothing of the input. */
  readonly keepsEmptyWindow?: boolean;
}

/** `after` includes the overhang of the last window, and `counted` is the part of it that was asked for. */
type PoolSweep = Sweep & { readonly counted: Expr };

function poolSweeps(pool: Pool, need: Need): PoolSweep[] {
  const taps = perAxis(pool.pool_size, pool.x.shape.length - 2, "pool_size").map(int);
  return sweepsOver(pool.x, taps, pool, need).map((sweep) => {
    const { extent, before, after, stride } = sweep;
    if (!pool.ceil_mode) return { ...sweep, counted: after };
    const roundedUp = windowCount({ ...sweep, after: add(after, stride - 1) }, need);
    const count = pool.keepsEmptyWindow ? roundedUp : min(roundedUp, ceilDiv(add(before, extent), stride));
    const end = add(mul(sub(count, 1), stride), reachOf(sweep));
    const overhang = simplified(max(sub(end, add(before, extent)), 0));
    // The widest overhang gives the same windows at every size, and keeps the padding a constant.
    const widest = pool.keepsEmptyWindow ? add(after, stride - 1) : min(add(after, stride - 1), sub(reachOf(sweep), 1));
    return { ...sweep, counted: after, after: overhang.kind === "literal" ? overhang : widest };
  });
}

function pooled(pool: Pool, fill: Expr, need: Need) {
  const sweeps = poolSweeps(pool, need);
  const source = paddedFor(pool.x, sweeps, fill);
  return {
    sweeps,
    taps: sweeps.map(({ taps }) => taps),
    shape: [...pool.x.shape.slice(0, 2), ...sweeps.map((sweep) => windowCount(sweep, need))],
    read: ([item, channel, ...window]: Index, tap: Index) =>
      element(source, [item!, channel!, ...tapPlaces(sweeps, window, tap)]),
  };
}

const lowest = ({ dtype }: Tensor) => literal(dtype, limitsOf(dtype)[0]);

function maxPool(pool: Pool, need: Need): Tensor {
  const { taps, shape, read } = pooled(pool, lowest(pool.x), need);
  return tabulate("max_pool", shape, (index) => fold("firstMax", taps, (tap) => read(index, tap)));
}

/** The row-major place, among the spatial axes, of the first maximum of each window. */
function maxPoolIndices(pool: Pool, need: Need): Tensor {
  const [{ sweeps, taps, shape, read }, peak] = [pooled(pool, lowest(pool.x), need), maxPool(pool, need)];
  const extents = pool.x.shape.slice(2);
  return tabulate("max_pool_indices", shape, (index) =>
    fold("min", taps, (tap) => {
      const places = tapPlaces(sweeps, index.slice(2), tap).map((place, axis) => sub(place, sweeps[axis]!.before));
      const inside = allOf(places.flatMap((place, axis) => [le(0, place), lt(place, extents[axis]!)]));
      const found = and(inside, isPeak(read(index, tap), element(peak, index)));
      return select(found, cast("int32", rowMajorPosition(extents, places)), 2 ** 31 - 1);
    }),
  );
}

/** How many taps of the window at `window` count towards its average. */
function countedTaps(sweep: PoolSweep, window: Expr, countsPadding: boolean): Expr {
  const { extent, before, after, counted, stride, dilation, taps } = sweep;
  const [skipped, kept] = countsPadding ? [int(0), counted] : [before, int(0)];
  const start = mul(window, stride);
  const first = isZero(skipped) ? int(0) : max(ceilDiv(sub(skipped, start), dilation), 0);
  const last = floorDiv(sub(add(add(before, extent), kept), add(start, 1)), dilation);
  return sub(isZero(simplified(max(sub(after, kept), 0))) ? taps : min(add(last, 1), taps), first);
}

function sumPool(pool: Pool, need: Need): Tensor {
  const { taps, shape, read } = pooled(pool, literal(pool.x.dtype, 0), need);
  return tabulate("window_sum", shape, (index) => fold("sum", taps, (tap) => read(index, tap)));
}

function averagePool(pool: Pool & { readonly count_include_pad: boolean }, need: Need): Tensor {
  const [{ dtype }, sweeps, total] = [pool.x, poolSweeps(pool, need), sumPool(pool, need)];
  return tabulate("avg_pool", total.shape, (index) => {
    const counts = sweeps.map((sweep, axis) => max(countedTaps(sweep, index[axis + 2]!, pool.count_include_pad), 1));
    return div(element(total, index), cast(dtype, productOf(counts)));
  });
}

const OPERAND = { x: rankFrom(numbers, 3) };
const POOL = { ...WINDOW_ATTRIBUTES, pool_size: list(positive), ceil_mode: orElse(flag, false) };
const AVERAGE = { ...POOL, count_include_pad: orElse(flag, false) };

/** The windows of an axis cut into `count` bins, which overlap where that does not divide it. */
function binsOf(extent: Expr, count: Expr) {
  const isEven = isZero(simplified(floorMod(extent, count)));
  const start = (bin: Expr) => (isEven ? mul(bin, floorDiv(extent, count)) : floorDiv(mul(bin, extent), count));
  const widest = simplified(isEven ? floorDiv(extent, count) : add(ceilDiv(extent, count), 1));
  const width = (bin: Expr) => (isEven ? widest : sub(ceilDiv(mul(add(bin, 1), extent), count), start(bin)));
  return { start, widest, width, holds: (bin: Expr, tap: Expr) => (isEven ? TRUE : lt(tap, width(bin))) };
}

function adaptivePool(x: Tensor, sizes: readonly Expr[] | undefined, isAverage: boolean, need: Need): Tensor {
  const extents = x.shape.slice(2);
  const counts = sizes ? perAxis(sizes, extents.length, "output_size") : extents;
  for (const count of counts) need(lt(0, count), () => "expected a positive output_size");
  const axes = extents.map((extent, axis) => binsOf(extent, counts[axis]!));
  const fill = isAverage ? literal(x.dtype, 0) : lowest(x);
  const total = tabulate("adaptive_pool", [...x.shape.slice(0, 2), ...counts], ([item, channel, ...bin]) =>
    fold(
      isAverage ? "sum" : "firstMax",
      axes.map(({ widest }) => widest),
      (tap) => {
        const places = axes.map(({ start }, axis) => add(start(bin[axis]!), tap[axis]!));
        return guarded(
          allOf(axes.map(({ holds }, axis) => holds(bin[axis]!, tap[axis]!))),
          element(x, [item!, channel!, ...places]),
          fill,
        );
      },
    ),
  );
  if (!isAverage) return total;
  return tabulate("adaptive_avg_pool", total.shape, (index) =>
    div(element(total, index), cast(x.dtype, productOf(axes.map(({ width }, axis) => width(index[axis + 2]!))))),
  );
}

/** The pools that take a layout, over the spatial axes `space`. */
function laidOutPools(space: string): Operator[] {
  const [own, suffix] = [`NC${space}`, `pool${space.length}d`];
  const layouts = { layout: orElse(text, own), out_layout: optional(text) };
  const adaptive = { output_size: optional(list(symbolic)), ...layouts };
  const inOwnLayout = (
    args: { x: Tensor; layout: string; out_layout: string | undefined },
    need: Need,
    pool: (x: Tensor) => Tensor,
  ) => inLayout(pool(inLayout(args.x, args.layout, own, need)), own, args.out_layout ?? args.layout, need);
  const overSpace = (x: Tensor) => new Reduction(x.shape, axesOf(x.shape).slice(2), true);
  return [
    operator(`nn.max_${suffix}`, OPERAND, { ...POOL, ...layouts }, (args, need) =>
      inOwnLayout(args, need, (x) => maxPool({ ...args, x, keepsEmptyWindow: true }, need)),
    ),
    operator(`nn.avg_${suffix}`, OPERAND, { ...AVERAGE, ...layouts }, (args, need) =>
      inOwnLayout(args, need, (x) => averagePool({ ...args, x, keepsEmptyWindow: true }, need)),
    ),
    operator(`nn.global_max_${suffix}`, OPERAND, layouts, (args, need) =>
      inOwnLayout(args, need, (x) => overSpace(x).apply("firstMax", (index) => element(x, index))),
    ),
    operator(`nn.global_avg_${suffix}`, OPERAND, layouts, (args, need) =>
      inOwnLayout(args, need, (x) => overSpace(x).average((index) => element(x, index))),
    ),
    ...["max", "avg"].map((kind) =>
      operator(`nn.adaptive_${kind}_${suffix}`, OPERAND, adaptive, (args, need) =>
        inOwnLayout(args, need, (x) => adaptivePool(x, args.output_size, kind === "avg", need)),
      ),
    ),
  ];
}

export const POOLING: readonly Operator[] = [
  operator("nn.max_pool", OPERAND, POOL, maxPool),
  operator("nn.max_pool_indices", OPERAND, POOL, maxPoolIndices),
  operator("nn.sum_pool", OPERAND, POOL, sumPool),
  operator("nn.avg_pool", OPERAND, AVERAGE, averagePool),
  ...SPATIAL_AXES.flatMap(laidOutPools),
];

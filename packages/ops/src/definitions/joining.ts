// Putting tensors together, cutting them apart, and padding them.
import {
  add,
  allOf,
  at,
  cast,
  ceilDiv,
  constantOf,
  type Expr,
  eq,
  floorDiv,
  floorMod,
  guarded,
  int,
  le,
  literal,
  lt,
  max,
  min,
  mul,
  neg,
  printExpr,
  refuse,
  select,
  sub,
  type Tensor,
} from "@residua/ir-core";
import {
  type AttributeReader,
  integer,
  isList,
  list,
  oneOf,
  optional,
  orElse,
  positive,
  symbolic,
} from "../attributes.js";
import { operator } from "../define.js";
import { element, tabulate } from "../elements.js";
import {
  agreeShapes,
  axesOf,
  axisIn,
  checkedShape,
  distinctAxes,
  isZero,
  type Need,
  showShape,
  simplified,
  VAST,
} from "../extents.js";
import { ranked, tensor, tensors } from "../operands.js";
import type { Operator } from "../operator.js";

/** The value of the first piece that ends past `position`, found by halving. */
export function piecewise(position: Expr, pieces: readonly { end: Expr; value: Expr }[]): Expr | undefined {
  if (pieces.length <= 1) return pieces[0]?.value;
  const half = pieces.length >> 1;
  const [before, after] = [piecewise(position, pieces.slice(0, half))!, piecewise(position, pieces.slice(half))!];
  return guarded(lt(position, pieces[half - 1]!.end), before, after);
}

function concatenate(parts: readonly Tensor[], given: number, need: Need): Tensor {
  const axis = axisIn(parts[0]!.shape.length, given);
  let shape = parts[0]!.shape;
  const bounds: Expr[] = [int(0)];
  for (const [i, part] of parts.entries()) {
    const length = part.shape[axis] ?? shape[axis]!;
    shape = agreeShapes(shape.with(axis, length), part.shape, need, `part ${i}`);
    bounds.push(simplified(add(bounds[i]!, length)));
  }
  return tabulate("concatenate", shape.with(axis, bounds.at(-1)!), (index) => {
    const pieces = parts.flatMap((part, i) =>
      isZero(part.shape[axis]!)
        ? []
        : { end: bounds[i + 1]!, value: element(part, index.with(axis, sub(index[axis]!, bounds[i]!))) },
    );
    return piecewise(index[axis]!, pieces) ?? literal(parts[0]!.dtype, 0);
  });
}

interface Range {
  readonly start: Expr;
  readonly length: Expr;
  readonly step: number;
}

function sliced(x: Tensor, ranges: ReadonlyMap<number, Range>): Tensor {
  const place = (i: Expr, range: Range | undefined) => (range ? add(simplified(range.start), mul(i, range.step)) : i);
  return tabulate(
    "slice",
    x.shape.map((extent, axis) => ranges.get(axis)?.length ?? extent),
    (index) =>
      element(
        x,
        index.map((i, axis) => place(i, ranges.get(axis))),
      ),
  );
}

/** A bound of a Python slice as a place on an axis. A backward slice runs from `extent - 1` down to -1. */
function sliceBound(bound: Expr, extent: Expr, step: number): Expr {
  const [first, last] = step > 0 ? [int(0), extent] : [int(-1), sub(extent, 1)];
  if (bound.kind === "literal" && (bound.value >= VAST || bound.value <= -VAST)) return bound.value > 0 ? last : first;
  return simplified(select(lt(bound, 0), max(add(extent, bound), first), min(bound, last)));
}

function slicing(name: string, mayCross: boolean): Operator {
  const attributes = {
    begin: list(symbolic),
    end: list(symbolic),
    strides: orElse(list(integer), []),
    axes: optional(list(integer)),
    slice_mode: orElse(oneOf("end", "size"), "end"),
  };
  return operator(name, { x: tensor }, attributes, ({ x, begin, end, strides, axes, slice_mode }, need) => {
    if (axes && (axes.length !== begin.length || axes.length !== end.length))
      refuse(`expected a begin and an end for each of ${axes.length} axes, got ${begin.length} and ${end.length}`);
    const chosen = distinctAxes(x.shape.length, axes ?? axesOf(begin.length > end.length ? begin : end));
    const rangeOn = (extent: Expr, i: number): Range => {
      const step = slice_mode === "size" ? 1 : (strides[i] ?? 1);
      if (step === 0) refuse("a stride is 0");
      const start = sliceBound(begin[i] ?? int(-step * VAST), extent, step);
      const given = end[i] ?? int(step * VAST);
      const stop =
        slice_mode === "size"
          ? select(lt(given, 0), extent, add(start, min(given, sub(extent, start))))
          : sliceBound(given, extent, step);
      const distance = step > 0 ? sub(stop, start) : sub(start, stop);
      if (!mayCross) need(le(0, distance), () => `begin ${printExpr(start)} is past end ${printExpr(stop)}`);
      return { start, step, length: ceilDiv(max(distance, 0), Math.abs(step)) };
    };
    return sliced(x, new Map(chosen.map((axis, i) => [axis, rangeOn(x.shape[axis]!, i)])));
  });
}

const sectionsOrCuts: AttributeReader<number | Expr[]> = (value, name) =>
  isList(value) ? list(symbolic)(value, name) : positive(value, name);

/** A split gives a tuple, and no sensible one is longer. */
const MAX_SECTIONS = 65_536;

function cutPoints(extent: Expr, sections: number | Expr[], need: Need): Expr[] {
  if (typeof sections !== "number") {
    const cuts = [int(0), ...sections, extent];
    const message = () => `the cut points must rise from 0 to at most ${printExpr(extent)}`;
    for (let i = 1; i < cuts.length; i++) need(le(cuts[i - 1]!, cuts[i]!), message);
    return cuts;
  }
  if (sections > MAX_SECTIONS) refuse(`expected at most ${MAX_SECTIONS} sections, got ${sections}`);
  need(eq(floorMod(extent, sections), 0), () => `${printExpr(extent)} does not divide into ${sections} equal parts`);
  return Array.from({ length: sections + 1 }, (_, i) => mul(floorDiv(extent, sections), i));
}

/** How much is added before and after an axis. A negative amount crops. */
export type Margin = readonly [before: Expr, after: Expr];

const addsNothing = (amount: Expr) => (constantOf(amount) ?? 1) <= 0;
const widened = (x: Tensor, margins: readonly Margin[]) =>
  x.shape.map((extent, axis) => add(extent, add(...margins[axis]!)));

export function padded(x: Tensor, margins: readonly Margin[], fill: Expr): Tensor {
  if (margins.every((margin) => margin.every(isZero))) return x;
  return tabulate("pad", widened(x, margins), (index) => {
    const source = index.map((i, axis) => sub(i, margins[axis]![0]));
    const inside = margins.flatMap(([before, after], axis) => [
      ...(addsNothing(before) ? [] : [le(0, source[axis]!)]),
      ...(addsNothing(after) ? [] : [lt(source[axis]!, x.shape[axis]!)]),
    ]);
    return guarded(allOf(inside), element(x, source), fill);
  });
}

function reflect(i: Expr, extent: Expr, margin: Margin): Expr {
  const period = mul(sub(extent, 1), 2);
  const bouncesOnce = margin.every((amount) => constantOf(amount)! < constantOf(extent)!);
  const folded = (phase: Expr) => min(phase, sub(period, phase));
  return bouncesOnce ? folded(max(i, neg(i))) : outside(i, extent, folded(floorMod(i, max(period, 1))));
}

/** `i`, or `border` past either end. A loop is partitioned on the test, so its middle is free of remainders. */
const outside = (i: Expr, extent: Expr, border: Expr) => guarded(allOf([le(0, i), lt(i, extent)]), i, border);

const BORDERS = {
  edge: (i: Expr, extent: Expr) => min(max(i, 0), sub(extent, 1)),
  wrap: (i: Expr, extent: Expr) => outside(i, extent, floorMod(i, extent)),
  reflect,
  symmetric: (i: Expr, extent: Expr) => {
    const phase = floorMod(i, mul(extent, 2));
    return outside(i, extent, min(phase, sub(mul(extent, 2), add(phase, 1))));
  },
};

function marginsOf(x: Tensor, widths: readonly (readonly Expr[])[], need: Need): Margin[] {
  if (widths.length !== x.shape.length || widths.some((pair) => pair.length !== 2))
    refuse(`expected a [before, after] in pad_width for each of ${x.shape.length} axes`);
  const margins = widths.map(([before, after]): Margin => [before!, after!]);
  checkedShape(widened(x, margins), need);
  return margins;
}

function bordered(x: Tensor, margins: readonly Margin[], mode: keyof typeof BORDERS, need: Need): Tensor {
  const sourceOf = (i: Expr, axis: number) => {
    const [margin, extent] = [margins[axis]!, x.shape[axis]!];
    if (margin.every(addsNothing)) return sub(i, margin[0]);
    need(lt(0, extent), () => `axis ${axis} is empty, so it has no ${mode} to pad with`);
    return BORDERS[mode](sub(i, margin[0]), extent, margin);
  };
  return tabulate("pad", widened(x, margins), (index) => element(x, index.map(sourceOf)));
}

const pad_width = list(list(symbolic));

const pad = operator(
  "nn.pad",
  { x: tensor, value: ranked(tensor, 0) },
  { pad_width, pad_mode: orElse(oneOf("constant", "edge", "reflect", "wrap"), "constant") },
  ({ x, value, pad_mode, ...args }, need) => {
    const margins = marginsOf(x, args.pad_width, need);
    return pad_mode === "constant"
      ? padded(x, margins, cast(x.dtype, at(value)))
      : bordered(x, margins, pad_mode, need);
  },
);

const mirrorPad = operator(
  "nn.mirror_pad",
  { x: tensor },
  { pad_width, mode: orElse(oneOf("SYMMETRIC", "REFLECT"), "SYMMETRIC") },
  ({ x, mode, ...args }, need) =>
    bordered(x, marginsOf(x, args.pad_width, need), mode === "REFLECT" ? "reflect" : "symmetric", need),
);

const axis = orElse(integer, 0);

export const JOINING: readonly Operator[] = [
  operator("concatenate", { parts: tensors }, { axis }, (args, need) => concatenate(args.parts, args.axis, need)),
  operator("stack", { parts: tensors }, { axis }, ({ parts, ...args }, need) => {
    const shape = parts.reduce(
      (agreed, part, i) => agreeShapes(agreed, part.shape, need, `part ${i}`),
      parts[0]!.shape,
    );
    const place = axisIn(shape.length + 1, args.axis);
    return tabulate("stack", shape.toSpliced(place, 0, int(parts.length)), (index) => {
      const pieces = parts.map((part, i) => ({ end: int(i + 1), value: element(part, index.toSpliced(place, 1)) }));
      return piecewise(index[place]!, pieces)!;
    });
  }),
  operator("split", { x: tensor }, { indices_or_sections: sectionsOrCuts, axis }, ({ x, ...args }, need) => {
    const place = axisIn(x.shape.length, args.axis);
    const cuts = cutPoints(x.shape[place]!, args.indices_or_sections, need);
    return cuts
      .slice(1)
      .map((end, i) => sliced(x, new Map([[place, { start: cuts[i]!, length: sub(end, cuts[i]!), step: 1 }]])));
  }),
  operator(
    "narrow",
    { x: tensor },
    { axis, start: symbolic, length: symbolic },
    ({ x, start, length, ...args }, need) => {
      const place = axisIn(x.shape.length, args.axis);
      need(allOf([le(0, start), le(0, length), le(add(start, length), x.shape[place]!)]), () => {
        const [count, first, extent] = [length, start, x.shape[place]!].map((each) => printExpr(each));
        return `${count} elements from place ${first} do not fit an axis of extent ${extent}`;
      });
      return sliced(x, new Map([[place, { start, length, step: 1 }]]));
    },
  ),
  operator("slice_like", { x: tensor, like: tensor }, { axes: optional(list(integer)) }, ({ x, like, axes }, need) => {
    const message = () => `the shape ${showShape(like.shape)} does not fit in ${showShape(x.shape)}`;
    const ranges = distinctAxes(x.shape.length, axes ?? axesOf(x.shape).slice(0, like.shape.length)).map((each) => {
      const length = like.shape[each] ?? refuse(message());
      need(le(length, x.shape[each]!), message);
      return [each, { start: int(0), length, step: 1 }] as const;
    });
    return sliced(x, new Map(ranges));
  }),
  slicing("strided_slice", false),
  slicing("slice", true),
  pad,
  mirrorPad,
];

// Operators that keep the elements in row-major order and change the shape.
import {
  allOf,
  constantOf,
  type Expr,
  eq,
  floorDiv,
  int,
  literal,
  mul,
  ne,
  printExpr,
  productOf,
  refuse,
  rowMajorIndex,
  rowMajorPosition,
  type Tensor,
} from "@residua/ir-core";
import { flag, integer, list, natural, optional, orElse, symbolic } from "../attributes.js";
import { operator } from "../define.js";
import { element, tabulate } from "../elements.js";
import {
  agree,
  axesOf,
  axisIn,
  checkedShape,
  distinctAxes,
  isOne,
  isZero,
  type Need,
  type Shape,
  sameExtent,
  showShape,
} from "../extents.js";
import { rankFrom, tensor } from "../operands.js";
import type { Operator } from "../operator.js";
import { exactQuotient } from "../polynomial.js";

const pick = (items: Shape, axes: readonly number[]) => axes.map((axis) => items[axis]!);

/** Cuts two shapes into the shortest runs of axes that hold equally many elements. Axes of extent 1 are left out. */
function matchingRuns(from: Shape, to: Shape): { from: number[]; to: number[] }[] {
  const longAxes = (shape: Shape) => axesOf(shape).filter((axis) => !isOne(shape[axis]!));
  const [sources, targets] = [longAxes(from), longAxes(to)];
  const runs = [];
  while (sources.length > 0) {
    const run = { from: sources.splice(0, 1), to: targets.splice(0, 1) };
    while (sources.length + targets.length > 0) {
      const [had, made] = [productOf(pick(from, run.from)), productOf(pick(to, run.to))];
      if (sameExtent(had, made)) break;
      const isBehind = constantOf(had)! < constantOf(made)! || exactQuotient(made, had) !== undefined;
      if (targets.length === 0 || (isBehind && sources.length > 0)) run.from.push(sources.shift()!);
      else run.to.push(targets.shift()!);
    }
    runs.push(run);
  }
  return runs;
}

export function reshaped(x: Tensor, shape: Shape, need: Need): Tensor {
  const message = () => `the shapes ${showShape(x.shape)} and ${showShape(shape)} hold different numbers of elements`;
  agree(productOf(x.shape), productOf(shape), need, message);
  if (x.shape.some(isZero) || shape.some(isZero)) return tabulate("reshape", shape, () => literal(x.dtype, 0));
  return tabulate("reshape", shape, (index) => {
    const source: Expr[] = x.shape.map(() => int(0));
    for (const run of matchingRuns(x.shape, shape)) {
      const places = rowMajorIndex(pick(x.shape, run.from), rowMajorPosition(pick(shape, run.to), pick(index, run.to)));
      for (const [i, axis] of run.from.entries()) source[axis] = places[i]!;
    }
    return element(x, source);
  });
}

export const flattened = (x: Tensor, need: Need): Tensor =>
  x.shape.length === 1 ? x : reshaped(x, [productOf(x.shape)], need);

/** The extent that, with `known`, holds the elements of `whole`. */
function missingExtent(whole: Shape, known: Shape, need: Need): Expr {
  const rest = [...whole];
  const divisors = known.filter((extent) => {
    const match = isZero(extent) ? -1 : rest.findIndex((each) => sameExtent(each, extent));
    if (match >= 0) rest.splice(match, 1);
    return match < 0;
  });
  const [count, divisor] = [productOf(rest), productOf(divisors)];
  if (isOne(divisor)) return count;
  const quotient = exactQuotient(count, divisor);
  if (!quotient) need(allOf(divisors.map((extent) => ne(extent, 0))), () => "-1 is ambiguous beside an extent of 0");
  return quotient ?? floorDiv(count, divisor);
}

/** Reads the special entries of `newshape`, with a cursor on the axes of `shape`. */
function resolveShape(shape: Shape, newshape: Shape, allowZero: boolean, need: Need): Shape {
  const resolved: Expr[] = [];
  let [cursor, inferred] = [0, -1];
  const nextAxis = () => shape[cursor++] ?? refuse(`newshape uses more axes than the shape ${showShape(shape)} has`);
  for (let i = 0; i < newshape.length; i++) {
    const code = constantOf(newshape[i]!);
    if (code === 0 && !allowZero) resolved.push(nextAxis());
    else if (code === -2) while (cursor < shape.length) resolved.push(nextAxis());
    else if (code === -3) resolved.push(mul(nextAxis(), nextAxis()));
    else if (code === -4) {
      const parts = [newshape[++i], newshape[++i]].map((part) => part ?? refuse("-4 needs two entries after it"));
      resolved.push(...resolveShape([nextAxis()], parts, true, need));
    } else {
      if (code === -1) inferred = inferred < 0 ? resolved.length : refuse("newshape has more than one -1");
      resolved.push(code === -1 ? int(1) : newshape[i]!);
      cursor++;
    }
  }
  checkedShape(resolved, need);
  return inferred < 0 ? resolved : resolved.with(inferred, missingExtent(shape, resolved.toSpliced(inferred, 1), need));
}

/** No tensor has a use for more axes. */
const MAX_NEW_AXES = 64;

export const RESHAPING: readonly Operator[] = [
  operator("reshape", { x: tensor }, { newshape: list(symbolic), allowzero: orElse(flag, false) }, (args, need) =>
    reshaped(args.x, resolveShape(args.x.shape, args.newshape, args.allowzero, need), need),
  ),
  operator(
    "reshape_like",
    { x: tensor, like: tensor },
    {
      lhs_begin: orElse(integer, 0),
      lhs_end: optional(integer),
      rhs_begin: orElse(integer, 0),
      rhs_end: optional(integer),
    },
    ({ x, like, lhs_begin, lhs_end = x.shape.length, rhs_begin, rhs_end }, need) =>
      reshaped(
        x,
        [...x.shape.slice(0, lhs_begin), ...like.shape.slice(rhs_begin, rhs_end), ...x.shape.slice(lhs_end)],
        need,
      ),
  ),
  operator("nn.batch_flatten", { x: rankFrom(tensor, 1) }, {}, ({ x }, need) =>
    reshaped(x, [x.shape[0]!, productOf(x.shape.slice(1))], need),
  ),
  operator("expand_dims", { x: tensor }, { axis: integer, num_newaxis: orElse(natural, 1) }, ({ x, ...args }) => {
    const [axis, count] = [axisIn(x.shape.length + 1, args.axis), args.num_newaxis];
    if (count > MAX_NEW_AXES) refuse(`expected at most ${MAX_NEW_AXES} new axes, got ${count}`);
    const shape = x.shape.toSpliced(axis, 0, ...Array.from({ length: count }, () => int(1)));
    return tabulate("expand_dims", shape, (index) => element(x, index.toSpliced(axis, count)));
  }),
  operator("squeeze", { x: tensor }, { axis: optional(list(integer)) }, ({ x, axis }, need) => {
    if (!axis && x.shape.some((extent) => extent.kind !== "literal"))
      refuse(`the rank of the result would depend on the sizes in ${showShape(x.shape)}: give an axis`);
    const dropped = axis ? distinctAxes(x.shape.length, axis) : axesOf(x.shape).filter((each) => isOne(x.shape[each]!));
    for (const each of dropped)
      need(eq(x.shape[each]!, 1), () => `expected extent 1 on axis ${each}, got ${printExpr(x.shape[each]!)}`);
    const kept = axesOf(x.shape).filter((each) => !dropped.includes(each));
    return tabulate("squeeze", pick(x.shape, kept), (index) =>
      element(
        x,
        axesOf(x.shape).map((each) => index[kept.indexOf(each)] ?? int(0)),
      ),
    );
  }),
];

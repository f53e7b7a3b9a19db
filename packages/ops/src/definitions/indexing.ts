// Operators whose subscripts come from data. Every subscript is clamped, so none reaches outside its tensor.
import {
  add,
  allOf,
  and,
  at,
  cast,
  constantOf,
  type Expr,
  eq,
  floorMod,
  freshAxes,
  int,
  isSigned,
  le,
  literal,
  lt,
  max,
  min,
  ne,
  or,
  printExpr,
  productOf,
  refuse,
  type Scatter,
  scan,
  scatter,
  select,
  sub,
  type Tensor,
  TRUE,
  variablesOf,
} from "@residua/ir-core";
import { dtypeName, flag, integer, natural, oneOf, optional, orElse, symbolic } from "../attributes.js";
import { operator } from "../define.js";
import { element, fold, type Index, mapElements, stretched, tabulate } from "../elements.js";
import { agreeShapes, axisIn, broadcastShapes, checkedShape, type Need, type Shape, showShape } from "../extents.js";
import { anything, commonDType, integers, ranked, rankFrom, tensor } from "../operands.js";
import { isTuple, type Operator } from "../operator.js";
import { filled } from "./creation.js";
import { flattened } from "./reshaping.js";

/** A subscript in a signed type that can hold any extent. */
function signed(subscript: Expr): Expr {
  if (subscript.type === "uint64") return cast("int64", min(subscript, 2 ** 62));
  return cast(subscript.type === "int64" || subscript.type === "uint32" ? "int64" : "int32", subscript);
}

const inTypeOf = (like: Expr, extent: Expr) =>
  extent.kind === "literal" ? literal(like.type, extent.value) : cast(like.type, extent);

function clamped(subscript: Expr, last: Expr): Expr {
  const value = signed(subscript);
  return cast("index", min(max(value, 0), inTypeOf(value, last)));
}

/** A negative subscript counts from the end. */
function fromStart(subscript: Expr, extent: Expr): Expr {
  const value = signed(subscript);
  return isSigned(subscript.type) ? select(lt(value, 0), add(value, inTypeOf(value, extent)), value) : value;
}

const placeOn = (subscript: Expr, extent: Expr) => clamped(fromStart(subscript, extent), sub(extent, 1));

function isWithin(subscript: Expr, extent: Expr): Expr {
  const value = fromStart(subscript, extent);
  return and(le(0, value), lt(value, inTypeOf(value, extent)));
}

function needElements(extents: Shape, result: Shape, need: Need): void {
  for (const extent of extents)
    need(or(lt(0, extent), eq(productOf(result), 0)), () => "there is nothing to pick on an axis of extent 0");
}

const take = operator(
  "take",
  { x: tensor, indices: integers },
  { axis: optional(integer), mode: orElse(oneOf("clip", "wrap", "fast"), "clip"), batch_dims: orElse(integer, 0) },
  ({ indices, mode, ...args }, need) => {
    const x = args.axis === undefined ? flattened(args.x, need) : args.x;
    const axis = axisIn(x.shape.length, args.axis ?? 0);
    const batch = args.batch_dims < 0 ? args.batch_dims + indices.shape.length : args.batch_dims;
    if (batch < 0 || batch > Math.min(axis, indices.shape.length))
      refuse(`batch_dims ${args.batch_dims} is past axis ${axis} or the rank of the indices`);
    agreeShapes(x.shape.slice(0, batch), indices.shape.slice(0, batch), need, "the batch axes of indices");
    const [extent, picked] = [x.shape[axis]!, indices.shape.slice(batch)];
    const shape = x.shape.toSpliced(axis, 1, ...picked);
    needElements([extent], shape, need);
    return tabulate("take", shape, (index) => {
      const given = signed(element(indices, [...index.slice(0, batch), ...index.slice(axis, axis + picked.length)]));
      const subscript = mode === "wrap" ? floorMod(given, inTypeOf(given, extent)) : given;
      return element(x, index.toSpliced(axis, picked.length, clamped(subscript, sub(extent, 1))));
    });
  },
);

/** Checks that `indices` has the rank of `x`, and is no larger on any axis but the one that it picks along. */
function pickingAxis(x: Tensor, indices: Tensor, given: number, need: Need): number {
  const message = () => `indices of shape ${showShape(indices.shape)} do not fit the shape ${showShape(x.shape)}`;
  if (x.shape.length !== indices.shape.length) refuse(message());
  const axis = axisIn(x.shape.length, given);
  for (const [each, extent] of indices.shape.entries()) if (each !== axis) need(le(extent, x.shape[each]!), message);
  return axis;
}

/** The extents of `x` that the coordinates in `indices` run over. */
function coordinateExtents(x: Tensor, indices: Tensor, batch: number): Shape {
  const count = constantOf(indices.shape[0]!);
  if (count === undefined || batch + count > x.shape.length) {
    const got = printExpr(indices.shape[0]!);
    refuse(`expected at most ${x.shape.length - batch} coordinates along the first axis of indices, got ${got}`);
  }
  return x.shape.slice(batch, batch + count);
}

const gatherNd = operator(
  "gather_nd",
  { x: tensor, indices: rankFrom(integers, 1) },
  { batch_dims: orElse(natural, 0), index_rank: optional(natural) },
  ({ x, indices, batch_dims: batch }, need) => {
    const [extents, points] = [coordinateExtents(x, indices, batch), indices.shape.slice(1)];
    agreeShapes(x.shape.slice(0, batch), points.slice(0, batch), need, "the batch axes of indices");
    const shape = [...points, ...x.shape.slice(batch + extents.length)];
    needElements(extents, shape, need);
    return tabulate("gather_nd", shape, (index) => {
      const point = index.slice(0, points.length);
      const coordinates = extents.map((extent, i) => placeOn(element(indices, [int(i), ...point]), extent));
      return element(x, [...index.slice(0, batch), ...coordinates, ...index.slice(points.length)]);
    });
  },
);

const COMBINERS = { update: "set", add: "sum", mul: "prod", min: "min", max: "max" } as const;
const combiner = orElse(oneOf("update", "add", "mul", "min", "max"), "update");

function scatterEach(
  x: Tensor,
  updates: Tensor,
  combine: Scatter["combine"],
  destination: (index: Index) => Pick<Scatter, "condition" | "indices">,
): Tensor {
  if (commonDType([x, updates]) === "bool" && (combine === "sum" || combine === "prod"))
    refuse("expected numbers to add or multiply, got bool");
  const axes = freshAxes(updates.shape, "u");
  const index = variablesOf(axes);
  return scatter(x, { combine, axes, value: element(updates, index), ...destination(index) });
}

const scatterElements = operator(
  "scatter_elements",
  { x: tensor, indices: integers, updates: tensor },
  { axis: orElse(integer, 0), reduction: combiner },
  ({ x, indices, updates, ...args }, need) => {
    const axis = pickingAxis(x, indices, args.axis, need);
    agreeShapes(indices.shape, updates.shape, need, "updates");
    return scatterEach(x, updates, COMBINERS[args.reduction], (index) => {
      const [subscript, extent] = [element(indices, index), x.shape[axis]!];
      return { condition: isWithin(subscript, extent), indices: index.with(axis, placeOn(subscript, extent)) };
    });
  },
);

const scatterNd = operator(
  "scatter_nd",
  { x: tensor, indices: rankFrom(integers, 1), updates: tensor },
  { mode: combiner },
  ({ x, indices, updates, mode }, need) => {
    const [extents, points] = [coordinateExtents(x, indices, 0), indices.shape.slice(1)];
    agreeShapes([...points, ...x.shape.slice(extents.length)], updates.shape, need, "updates");
    return scatterEach(x, updates, COMBINERS[mode], (index) => {
      const subscripts = extents.map((_, i) => element(indices, [int(i), ...index.slice(0, points.length)]));
      return {
        condition: allOf(subscripts.map((subscript, i) => isWithin(subscript, extents[i]!))),
        indices: [...subscripts.map((subscript, i) => placeOn(subscript, extents[i]!)), ...index.slice(points.length)],
      };
    });
  },
);

/** Shifts an index along `axis` by `start`, which is clamped so that `length` elements fit. */
function shifter(x: Tensor, axis: number, start: Tensor, length: Expr, need: Need): (index: Index) => Index {
  const extent = x.shape[axis]!;
  need(le(length, extent), () => `${printExpr(length)} elements do not fit an axis of extent ${printExpr(extent)}`);
  return (index) => index.with(axis, add(clamped(at(start), sub(extent, length)), index[axis]!));
}

const dynamicSlice = operator(
  "dynamic_slice",
  { x: tensor, start: ranked(integers, 0) },
  { size: symbolic, axis: orElse(integer, 0) },
  ({ x, start, size, ...args }, need) => {
    const axis = axisIn(x.shape.length, args.axis);
    const shift = shifter(x, axis, start, size, need);
    return tabulate("dynamic_slice", checkedShape(x.shape.with(axis, size), need), (index) => element(x, shift(index)));
  },
);

const dynamicUpdate = operator(
  "dynamic_update",
  { x: tensor, update: tensor, start: ranked(integers, 0) },
  { axis: orElse(integer, 0) },
  ({ x, update, start, ...args }, need) => {
    const axis = axisIn(x.shape.length, args.axis);
    const length = update.shape[axis] ?? int(1);
    agreeShapes(x.shape.with(axis, length), update.shape, need, "update");
    const shift = shifter(x, axis, start, length, need);
    return scatterEach(x, update, "set", (index) => ({ condition: TRUE, indices: shift(index) }));
  },
);

/** Each element that is kept finds its place from a running count of those before it. */
const flatNonzero = operator("flat_nonzero", { x: tensor }, { dtype: orElse(dtypeName, "int32") }, (args, need) => {
  const kept = mapElements("kept", flattened(args.x, need), (value) => cast("int32", cast("bool", value)));
  const count = tabulate("count", [], () => fold("sum", kept.shape, (index) => element(kept, index)));
  const running = scan(kept, 0, "sum");
  const axes = freshAxes(kept.shape, "u");
  const position = axes[0]!.variable;
  return scatter(filled([cast("index", at(count))], literal(args.dtype, 0)), {
    combine: "set",
    axes,
    condition: ne(element(kept, [position]), 0),
    indices: [sub(cast("index", element(running, [position])), 1)],
    value: cast(args.dtype, position),
  });
});

const oneHot = operator(
  "one_hot",
  { indices: integers, on: ranked(tensor, 0), off: ranked(tensor, 0) },
  { depth: orElse(symbolic, int(1)), axis: orElse(integer, -1), dtype: optional(dtypeName) },
  ({ indices, on, off, depth, ...args }, need) => {
    const [axis, dtype] = [axisIn(indices.shape.length + 1, args.axis), args.dtype ?? commonDType([on, off])];
    return tabulate("one_hot", checkedShape(indices.shape.toSpliced(axis, 0, depth), need), (index) => {
      const hot = signed(element(indices, index.toSpliced(axis, 1)));
      return select(eq(hot, inTypeOf(hot, index[axis]!)), cast(dtype, at(on)), cast(dtype, at(off)));
    });
  },
);

const gather = operator(
  "gather",
  { x: tensor, indices: integers },
  { axis: integer },
  ({ x, indices, ...args }, need) => {
    const axis = pickingAxis(x, indices, args.axis, need);
    needElements([x.shape[axis]!], indices.shape, need);
    return tabulate("gather", indices.shape, (index) =>
      element(x, index.with(axis, placeOn(element(indices, index), x.shape[axis]!))),
    );
  },
);

/** NumPy's `x[i, j]`, with tensors as subscripts. They share a tuple with `x`. */
const advancedIndex = operator("adv_index", { operands: anything }, {}, ({ operands }, need) => {
  if (!isTuple(operands) || operands.length < 2) refuse("expected one tuple: a tensor, then its subscripts");
  const x = rankFrom(tensor, operands.length - 1)(operands[0]!, "operands.0");
  const subscripts = operands.slice(1).map((each, i) => integers(each, `operands.${i + 1}`));
  const picked = broadcastShapes(
    subscripts.map(({ shape }) => shape),
    need,
  );
  const shape = x.shape.toSpliced(0, subscripts.length, ...picked);
  needElements(x.shape.slice(0, subscripts.length), shape, need);
  return tabulate("adv_index", shape, (index) => {
    const places = subscripts.map((each, axis) => placeOn(stretched(each, picked, index), x.shape[axis]!));
    return element(x, index.toSpliced(0, picked.length, ...places));
  });
});

const triangle = operator(
  "trilu",
  { x: rankFrom(tensor, 2), k: ranked(integers, 0) },
  { upper: orElse(flag, true) },
  ({ x, k, upper }) =>
    tabulate("trilu", x.shape, (index) => {
      const first = signed(at(k));
      const diagonal = inTypeOf(first, sub(index.at(-1)!, index.at(-2)!));
      return select(upper ? le(first, diagonal) : le(diagonal, first), element(x, index), literal(x.dtype, 0));
    }),
);

export const INDEXING: readonly Operator[] = [
  take,
  gather,
  gatherNd,
  scatterElements,
  scatterNd,
  dynamicSlice,
  dynamicUpdate,
  flatNonzero,
  oneHot,
  advancedIndex,
  triangle,
];

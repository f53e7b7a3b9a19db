import { argsort, cast, type Expr, int, le, min, select, type Tensor } from "@residua/ir-core";
import { dtypeName, flag, integer, oneOf, optional, orElse, symbolic } from "../attributes.js";
import { operator } from "../define.js";
import { converted, element, tabulate } from "../elements.js";
import { axisIn, simplified } from "../extents.js";
import { tensor } from "../operands.js";
import type { Operator } from "../operator.js";

/** The first `count` elements in order along an axis, and where each came from. */
function sorted(args: { x: Tensor; axis: number; is_ascend: boolean }, count: (extent: Expr) => Expr) {
  const { x } = args;
  const axis = axisIn(x.shape.length, args.axis);
  const [order, shape] = [argsort(x, axis, !args.is_ascend), x.shape.with(axis, simplified(count(x.shape[axis]!)))];
  return {
    values: tabulate("sort", shape, (index) => element(x, index.with(axis, cast("index", element(order, index))))),
    indices: tabulate("places", shape, (index) => element(order, index)),
  };
}

const ORDER = { axis: orElse(integer, -1), is_ascend: orElse(flag, true) };

export const SORTING: readonly Operator[] = [
  operator("argsort", { x: tensor }, { ...ORDER, dtype: optional(dtypeName) }, ({ x, axis, is_ascend, dtype }) =>
    converted(argsort(x, axisIn(x.shape.length, axis), !is_ascend), dtype),
  ),
  operator("sort", { x: tensor }, ORDER, (args) => sorted(args, (extent) => extent).values),
  operator(
    "topk",
    { x: tensor },
    {
      k: orElse(symbolic, int(1)),
      ...ORDER,
      is_ascend: orElse(flag, false),
      ret_type: orElse(oneOf("both", "values", "indices"), "both"),
      dtype: optional(dtypeName),
    },
    (args) => {
      const { values, indices } = sorted(args, (extent) => select(le(args.k, 0), extent, min(args.k, extent)));
      const places = converted(indices, args.dtype);
      return { both: [values, places], values, indices: places }[args.ret_type];
    },
  ),
];

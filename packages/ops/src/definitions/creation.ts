// Tensors made from attributes and sizes, and checks that only the run can make.
import {
  add,
  arithmeticType,
  at,
  cast,
  ceilDiv,
  type DType,
  div,
  type Expr,
  elementCount,
  int,
  isFloat,
  literal,
  lt,
  max,
  min,
  mul,
  ne,
  productOf,
  refuse,
  rowMajorPosition,
  sub,
  type Tensor,
  unary,
} from "@residua/ir-core";
import {
  dtypeName,
  ignored,
  integer,
  list,
  natural,
  optional,
  orElse,
  someAttribute,
  symbolic,
  text,
} from "../attributes.js";
import { operator } from "../define.js";
import { constantIn, element, tabulate } from "../elements.js";
import { agreeShapes, checkedShape, type Shape, VAST } from "../extents.js";
import { booleans, numbers, ranked, tensor } from "../operands.js";
import type { Operator } from "../operator.js";
import { piecewise } from "./joining.js";

const scalar = ranked(tensor, 0);
const shape = list(symbolic);

export const filled = (extents: Shape, value: Expr): Tensor => tabulate("full", extents, () => value);

function sizeValues(values: Shape, extents: readonly number[], dtype: DType) {
  if (values.length !== elementCount(extents))
    refuse(`expected ${elementCount(extents)} values for the shape (${extents.join(", ")}), got ${values.length}`);
  const pieces = values.map((value, i) => ({ end: int(i + 1), value: cast(dtype, value) }));
  const dims = extents.map(int);
  return tabulate("sizes", dims, (index) => piecewise(rowMajorPosition(dims, index), pieces) ?? literal(dtype, 0));
}

const uniform = (name: string, value: number) => [
  operator(name, {}, { shape, dtype: dtypeName }, (args, need) =>
    filled(checkedShape(args.shape, need), constantIn(args.dtype, value)),
  ),
  operator(`${name}_like`, { x: tensor }, {}, ({ x }) => filled(x.shape, constantIn(x.dtype, value))),
];

const rangeOfSizes = operator(
  "arange",
  {},
  { start: orElse(symbolic, int(0)), stop: symbolic, step: orElse(integer, 1), dtype: orElse(dtypeName, "int32") },
  ({ start, stop, step, dtype }) => {
    if (step === 0) refuse("the step is 0");
    const count = max(ceilDiv(step > 0 ? sub(stop, start) : sub(start, stop), Math.abs(step)), 0);
    return tabulate("arange", [count], ([i]) => cast(dtype, add(start, mul(i!, step))));
  },
);

const bound = ranked(numbers, 0);

/** TVM's form. Its printer repeats the operands as attributes. */
const rangeOfValues = operator(
  "arange",
  { first: bound, limit: bound, delta: bound },
  { start: ignored, stop: ignored, step: ignored, dtype: optional(dtypeName) },
  ({ first, limit, delta, dtype = first.dtype }, need) => {
    // A float step keeps its own precision, so that 0.1f divides a range as it seems to.
    const wide = (x: Tensor) => cast(isFloat(delta.dtype) ? arithmeticType(delta.dtype) : "float64", at(x));
    need(ne(at(delta), 0), () => "the step is 0");
    const steps = unary("ceil", div(sub(wide(limit), wide(first)), wide(delta)));
    need(lt(steps, VAST), () => "expected a range of fewer than 2^30 steps");
    const count = tabulate("count", [], () => min(max(cast("int32", steps), 0), VAST));
    const type = isFloat(dtype)
      ? arithmeticType(dtype)
      : isFloat(first.dtype) || isFloat(delta.dtype)
        ? "float64"
        : dtype;
    return tabulate("arange", [cast("index", at(count))], ([i]) =>
      cast(dtype, add(cast(type, at(first)), mul(cast(type, i!), cast(type, at(delta))))),
    );
  },
);

const arange: Operator = {
  ...rangeOfSizes,
  apply(operands, attrs, require) {
    const takesValues = operands.length > 0 && !someAttribute(attrs, (value) => value === "?");
    return (takesValues ? rangeOfValues : rangeOfSizes).apply(operands, attrs, require);
  },
};

export const CREATION: readonly Operator[] = [
  ...uniform("zeros", 0),
  ...uniform("ones", 1),
  operator("full", { value: scalar }, { shape, dtype: optional(dtypeName) }, (args, need) =>
    filled(checkedShape(args.shape, need), cast(args.dtype ?? args.value.dtype, at(args.value))),
  ),
  operator("full_like", { x: tensor, value: scalar }, {}, ({ x, value }) => filled(x.shape, cast(x.dtype, at(value)))),
  operator("shape_of", { x: tensor }, { dtype: orElse(dtypeName, "int32") }, ({ x, dtype }) =>
    sizeValues(x.shape, [x.shape.length], dtype),
  ),
  operator("ndarray_size", { x: tensor }, { dtype: orElse(dtypeName, "int32") }, ({ x, dtype }) =>
    sizeValues([productOf(x.shape)], [], dtype),
  ),
  operator(
    "size_values",
    {},
    { values: shape, shape: orElse(list(natural), []), dtype: orElse(dtypeName, "int32") },
    (args) => sizeValues(args.values, args.shape, args.dtype),
  ),
  arange,
  operator("with_shape", { x: tensor }, { shape }, (args, need) => {
    agreeShapes(args.shape, args.x.shape, need, "x");
    return tabulate("with_shape", args.shape, (index) => element(args.x, index));
  }),
  operator("assert", { x: tensor, condition: ranked(booleans, 0) }, { message: text }, (args, need) => {
    need(at(args.condition), () => args.message);
    return args.x;
  }),
];

import {
  add,
  and,
  arithmeticType,
  type BinaryOp,
  binary,
  bitcast,
  byteWidth,
  cast,
  type DType,
  div,
  type Expr,
  eq,
  FALSE,
  ge,
  gt,
  isFloat,
  le,
  lift,
  lt,
  max,
  min,
  mul,
  ne,
  neg,
  not,
  or,
  refuse,
  select,
  sub,
  type Tensor,
  type UnaryOp,
  unary,
} from "@residua/ir-core";
import { dtypeName, ignored, orElse, real } from "../attributes.js";
import { operator } from "../define.js";
import { constantIn, converted, mapElements, zipElements } from "../elements.js";
import {
  anything,
  bits,
  booleans,
  commonDType,
  floats,
  integers,
  numbers,
  type OperandReader,
  tensor,
} from "../operands.js";
import type { Operator } from "../operator.js";

type Unary = (x: Expr) => Expr;
type Binary = (a: Expr, b: Expr) => Expr;

const primitive = (op: UnaryOp): Unary => unary.bind(undefined, op);
const [abs, exp, expm1, log] = [primitive("abs"), primitive("exp"), primitive("expm1"), primitive("log")];
const [log1p, sqrt, trunc] = [primitive("log1p"), primitive("sqrt"), primitive("trunc")];

function unaryOperator(name: string, operand: OperandReader<Tensor>, f: Unary | UnaryOp): Operator {
  return operator(name, { x: operand }, {}, ({ x }) => mapElements(name, x, typeof f === "string" ? primitive(f) : f));
}

function binaryOperator(name: string, operand: OperandReader<Tensor>, f: Binary | BinaryOp): Operator {
  return operator(name, { a: operand, b: operand }, {}, ({ a, b }, need) => {
    commonDType([a, b]);
    return zipElements(name, [a, b], need, typeof f === "string" ? (x, y) => binary(f, x, y) : f);
  });
}

/** A function of real numbers. Integers go through float64, and are truncated on the way back. */
function realFunction(name: string, f: Unary | UnaryOp): Operator {
  return unaryOperator(name, numbers, (x) => {
    const wide = cast(isFloat(x.type) ? arithmeticType(x.type as DType) : "float64", x);
    return cast(x.type, typeof f === "string" ? unary(f, wide) : f(wide));
  });
}

const rounding = (name: string, f: Unary) => unaryOperator(name, tensor, (x) => (isFloat(x.type) ? f(x) : x));
const floatTest = (name: string, f: Unary) => unaryOperator(name, tensor, (x) => (isFloat(x.type) ? f(x) : FALSE));

/** Zero and NaN are their own signs. */
function sign(x: Expr): Expr {
  const minusOne = constantIn(x.type as DType, -1);
  return select(gt(x, 0), lift(1, x), select(lt(x, 0), minusOne, unary("stopGradient", x)));
}

/** Past this, `x * x` hides any 1 that is added to it, and would soon overflow. */
const HUGE = 1e9;

function asinh(x: Expr): Expr {
  // A select in place of abs keeps the slope at 0.
  const size = select(lt(x, 0), neg(x), x);
  const square = mul(x, x);
  const moderate = log1p(add(size, div(square, add(1, sqrt(add(1, square))))));
  const magnitude = select(gt(size, HUGE), add(log(size), Math.LN2), moderate);
  return select(lt(x, 0), neg(magnitude), magnitude);
}

const acosh: Unary = (x) =>
  select(gt(x, HUGE), add(log(x), Math.LN2), log1p(add(sub(x, 1), mul(sqrt(sub(x, 1)), sqrt(add(x, 1))))));

const ARITHMETIC = [
  binaryOperator("add", numbers, "add"),
  binaryOperator("subtract", numbers, "sub"),
  binaryOperator("multiply", numbers, "mul"),
  binaryOperator("divide", numbers, "div"),
  binaryOperator("mod", numbers, "mod"),
  binaryOperator("trunc_divide", numbers, (a, b) => (isFloat(a.type) ? trunc(div(a, b)) : div(a, b))),
  binaryOperator("trunc_mod", numbers, "mod"),
  binaryOperator("floor_divide", numbers, "floorDiv"),
  binaryOperator("floor_mod", numbers, "floorMod"),
  binaryOperator("power", floats, "pow"),
  binaryOperator("maximum", tensor, "max"),
  binaryOperator("minimum", tensor, "min"),
  unaryOperator("negative", numbers, "neg"),
  unaryOperator("abs", numbers, "abs"),
  unaryOperator("sign", numbers, sign),
  unaryOperator("nn.relu", numbers, (x) => max(x, 0)),
  operator("nn.leaky_relu", { x: floats }, { alpha: orElse(real, 0.25) }, ({ x, alpha }) =>
    mapElements("leaky_relu", x, (value) => select(gt(value, 0), value, mul(value, constantIn(x.dtype, alpha)))),
  ),
  operator("clip", { x: numbers }, { a_min: real, a_max: real }, ({ x, a_min, a_max }) => {
    // A bound that takes no gradient leaves all of it to an element that lies on it.
    const bound = (limit: number | bigint) => unary("stopGradient", constantIn(x.dtype, limit));
    return mapElements("clip", x, (value) => min(max(value, bound(a_min)), bound(a_max)));
  }),
  rounding("floor", primitive("floor")),
  rounding("ceil", primitive("ceil")),
  rounding("trunc", trunc),
  rounding("round", (x) => select(ge(abs(sub(x, trunc(x))), 0.5), add(trunc(x), sign(x)), trunc(x))),
  rounding("round_even", primitive("nearest")),
];

const PRIMITIVE_FUNCTIONS = ["exp", "expm1", "log", "log1p", "sqrt", "tanh", "erf", "sigmoid"] as const;
const CIRCULAR_FUNCTIONS = ["sin", "cos", "tan", "asin", "acos", "atan"] as const;

const REAL_FUNCTIONS = [
  ...[...PRIMITIVE_FUNCTIONS, ...CIRCULAR_FUNCTIONS].map((name) => realFunction(name, name)),
  realFunction("log2", (x) => div(log(x), Math.LN2)),
  realFunction("log10", (x) => div(log(x), Math.LN10)),
  realFunction("rsqrt", (x) => div(1, sqrt(x))),
  realFunction("sinh", (x) => mul(sub(expm1(x), expm1(neg(x))), 0.5)),
  realFunction("cosh", (x) => mul(add(exp(x), exp(neg(x))), 0.5)),
  realFunction("asinh", asinh),
  realFunction("acosh", acosh),
  realFunction("atanh", (x) => mul(sub(log1p(x), log1p(neg(x))), 0.5)),
];

const LOGIC = [
  binaryOperator("equal", tensor, "eq"),
  binaryOperator("not_equal", tensor, "ne"),
  binaryOperator("less", tensor, "lt"),
  binaryOperator("less_equal", tensor, le),
  binaryOperator("greater", tensor, gt),
  binaryOperator("greater_equal", tensor, ge),
  binaryOperator("logical_and", booleans, and),
  binaryOperator("logical_or", booleans, or),
  binaryOperator("logical_xor", booleans, "xor"),
  unaryOperator("logical_not", booleans, not),
  binaryOperator("bitwise_and", bits, "and"),
  binaryOperator("bitwise_or", bits, "or"),
  binaryOperator("bitwise_xor", bits, "xor"),
  unaryOperator("bitwise_not", bits, "not"),
  binaryOperator("left_shift", integers, "shl"),
  binaryOperator("right_shift", integers, "shr"),
  floatTest("isnan", (x) => ne(x, x)),
  floatTest("isinf", (x) => eq(abs(x), Number.POSITIVE_INFINITY)),
  unaryOperator("isfinite", tensor, (x) => (isFloat(x.type) ? lt(abs(x), Number.POSITIVE_INFINITY) : not(FALSE))),
  operator("where", { condition: booleans, a: tensor, b: tensor }, {}, ({ condition, a, b }, need) => {
    commonDType([a, b]);
    return zipElements("where", [condition, a, b], need, select);
  }),
];

const PLACEMENT = {
  virtual_device: ignored,
  src_virtual_device: ignored,
  dst_virtual_device: ignored,
  constrain_result: ignored,
  constrain_body: ignored,
};

const CONVERSIONS = [
  unaryOperator("copy", tensor, (x) => x),
  unaryOperator("stop_gradient", tensor, "stopGradient"),
  operator("cast", { x: tensor }, { dtype: dtypeName }, ({ x, dtype }) => converted(x, dtype)),
  operator("cast_like", { x: tensor, like: tensor }, {}, ({ x, like }) => converted(x, like.dtype)),
  operator("reinterpret", { x: numbers }, { dtype: dtypeName }, ({ x, dtype }) => {
    if (dtype === "bool" || byteWidth(dtype) !== byteWidth(x.dtype))
      refuse(`expected a numeric dtype as wide as ${x.dtype}, got ${dtype}`);
    return mapElements("reinterpret", x, (value) => bitcast(dtype, value));
  }),
  operator("on_device", { x: anything }, PLACEMENT, ({ x }) => x),
  operator("device_copy", { x: anything }, PLACEMENT, ({ x }) => x),
];

export const ELEMENTWISE: readonly Operator[] = [...ARITHMETIC, ...REAL_FUNCTIONS, ...LOGIC, ...CONVERSIONS];

import { DTYPES, isFloat, isInteger } from "@residua/ir-core";
import { isNumeric, type Recipe } from "./step.js";

const SMOOTH = ["tanh", "sigmoid", "exp", "erf", "sin", "cos", "atan", "expm1", "asinh", "sinh", "cosh"];
const SINGULAR = ["log", "sqrt", "rsqrt", "log2", "log10", "log1p", "acosh"];
const STEPS = ["floor", "ceil", "trunc", "round", "round_even", "sign", "isnan", "isinf", "isfinite"];
const DIVISIONS = ["divide", "mod", "floor_divide", "floor_mod", "trunc_divide"];
const COMPARISONS = ["less", "equal", "not_equal", "less_equal", "greater", "greater_equal"];
const BITS = ["bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"];

export const ELEMENTWISE: readonly Recipe[] = [
  [
    12,
    (s, c) => {
      const x = s.tensor(0, 6, isNumeric);
      return { op: c.pick(["add", "multiply", "subtract"]), operands: s.shuffled([x, s.partner(x)]), rounding: "once" };
    },
  ],
  [
    4,
    (s, c) => ({
      op: c.pick(["nn.relu", "abs", "negative", "copy"]),
      operands: [s.tensor(0, 6, isNumeric)],
      rounding: "none",
      jumps: "slope",
    }),
  ],
  [1, (s) => ({ op: "nn.leaky_relu", operands: [s.float()], rounding: "once", jumps: "slope" })],
  [
    1,
    (s, c) => ({
      op: "clip",
      operands: [s.tensor(0, 6, isNumeric)],
      attrs: { a_min: c.pick([0, -1]), a_max: c.pick([1, 6]) },
      rounding: "none",
      jumps: "slope",
    }),
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor();
      return {
        op: c.pick(["maximum", "minimum"]),
        operands: s.shuffled([x, s.partner(x)]),
        rounding: "none",
        jumps: "slope",
      };
    },
  ],
  [5, (s, c) => ({ op: c.pick(SMOOTH), operands: [s.float()], rounding: "always" })],
  [
    2,
    (s, c) => ({
      op: c.pick(SINGULAR),
      operands: [s.positive(s.float())],
      rounding: "always",
      jumps: s.graph.style.differentiated ? "slope" : undefined,
    }),
  ],
  [
    0.5,
    (s, c) => {
      const op = s.graph.style.differentiated ? "tan" : c.pick([...SINGULAR, "tan", "asin", "acos", "atanh"]);
      return { op, operands: [s.fresh(s.dtype(isFloat), s.graph.shape(c))], rounding: "always" };
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.float();
      const base = s.positive(s.partner(x));
      return c.chance(0.3)
        ? { op: "power", operands: [base, x], rounding: "always" }
        : { op: "divide", operands: [x, base], rounding: "always" };
    },
  ],
  [2, (s, c) => ({ op: c.pick(STEPS), operands: [s.tensor(0, 6, isNumeric)], rounding: "none", jumps: "value" })],
  [
    2,
    (s, c) => {
      const x = s.tensor(0, 6, isNumeric);
      return { op: c.pick(DIVISIONS), operands: [x, s.partner(x)], rounding: "once", jumps: "value" };
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor();
      return { op: c.pick(COMPARISONS), operands: [x, s.partner(x)], rounding: "none", jumps: "value" };
    },
  ],
  [
    1.5,
    (s, c) => {
      const x = s.tensor(0, 6, (dtype) => !isFloat(dtype));
      if (c.chance(0.15)) return { op: "bitwise_not", operands: [x], rounding: "none" };
      const op = c.pick(isInteger(x.value.dtype) ? BITS : ["logical_and", "logical_or", "logical_xor"]);
      return { op, operands: [x, s.partner(x)], rounding: "none" };
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor();
      const condition = c.chance(0.4) ? s.shaped("bool", []) : s.partner(x, "bool");
      return { op: "where", operands: [condition, ...s.shuffled([x, s.partner(x)])], rounding: "none" };
    },
  ],
  [
    3,
    (s, c) => {
      const dtype = c.chance(0.3) && !s.graph.style.differentiated ? c.pick(DTYPES) : s.dtype();
      return {
        op: "cast",
        operands: [s.tensor()],
        attrs: { dtype },
        rounding: "once",
        jumps: isFloat(dtype) ? undefined : "value",
      };
    },
  ],
  [
    0.7,
    (s, c) => ({
      op: c.pick(["zeros_like", "ones_like", "shape_of", "stop_gradient"]),
      operands: [s.tensor()],
      rounding: "none",
    }),
  ],
];

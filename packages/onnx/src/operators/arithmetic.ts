// Elementwise arithmetic, comparisons and logic.
import { isFloat, refuse } from "@residua/ir-core";
import { constantScalar } from "../graph/known.js";
import type { Value } from "../graph/value.js";
import { type Converter, type Converters, converter, type Node } from "../node.js";

/** Before opset 7, `axis` says where the second operand's axes start among the first one's. */
function operandsOf(node: Node): [Value, Value] {
  const [a, b] = [node.input(0), node.input(1)];
  if (!node.attribute("axis") || !node.flag("broadcast") || b.count === 1) return [a, b];
  const trailing = a.rank - a.axis(node.int("axis")) - b.rank;
  return [a, b.reshape([...b.shape, ...Array.from({ length: trailing }, () => 1)])];
}

const binary = (op: string): Converter =>
  converter("axis broadcast", (node) => {
    const [a, b] = operandsOf(node);
    return a.binary(op, b);
  });

const unary = (op: string): Converter => converter("", (node) => node.input(0).op(op));
const joinAll = (node: Node, op: string) => node.inputs().reduce((a, b) => a.binary(op, b));

/** How far from a whole number, relatively, rounding can leave a power that is one. */
const POWER_ERROR = 1e-13;

export function power(base: Value, exponent: Value): Value {
  const known = exponent.rank <= base.rank ? constantScalar(exponent) : undefined;
  if (known === 1) return base;
  if (known === 2 || known === 3) return known === 2 ? base.mul(base) : base.mul(base).mul(base);
  if (isFloat(base.dtype)) return known === 0.5 ? base.op("sqrt") : base.binary("power", exponent.cast(base.dtype));
  const real = base.cast("float64").binary("power", exponent.cast("float64"));
  const whole = real.op("round_even");
  return whole.where(whole.sub(real).abs().le(real.abs().mul(POWER_ERROR)), real).cast(base.dtype);
}

function isInfinite(node: Node): Value {
  const x = node.input(0);
  const signs = [node.flag("detect_negative", true) && -1, node.flag("detect_positive", true) && 1];
  const tests = signs.flatMap((sign) => (sign ? x.eq(sign * Number.POSITIVE_INFINITY) : []));
  return tests.length === 0 ? node.graph.full("bool", x.shape, 0) : tests.reduce((a, b) => a.or(b));
}

function clip(node: Node): Value {
  const x = node.input(0);
  const attribute = (name: string) => node.attribute(name) && x.lift(node.float(name));
  const [least, most] = [node.optional(1) ?? attribute("min"), node.optional(2) ?? attribute("max")];
  const raised = least ? x.max(least.scalar()) : x;
  return most ? raised.min(most.scalar()) : raised;
}

function shift(node: Node): Value {
  const direction = node.text("direction");
  if (direction !== "LEFT" && direction !== "RIGHT") refuse(`expected the direction LEFT or RIGHT, got "${direction}"`);
  return node.input(0).binary(direction === "LEFT" ? "left_shift" : "right_shift", node.input(1));
}

const SAME_NAME = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor IsNaN Log Sign Sin Sinh Sqrt Tan";

export const ARITHMETIC: Converters = {
  ...Object.fromEntries(SAME_NAME.split(" ").map((name) => [name, unary(name.toLowerCase())])),
  Neg: unary("negative"),
  Round: unary("round_even"),
  Not: unary("logical_not"),
  BitwiseNot: unary("bitwise_not"),
  Add: binary("add"),
  Sub: binary("subtract"),
  Mul: binary("multiply"),
  Div: binary("divide"),
  And: binary("logical_and"),
  Or: binary("logical_or"),
  Xor: binary("logical_xor"),
  BitwiseAnd: binary("bitwise_and"),
  BitwiseOr: binary("bitwise_or"),
  BitwiseXor: binary("bitwise_xor"),
  Equal: binary("equal"),
  Less: binary("less"),
  LessOrEqual: binary("less_equal"),
  Greater: binary("greater"),
  GreaterOrEqual: binary("greater_equal"),
  Max: converter("", (node) => joinAll(node, "maximum")),
  Min: converter("", (node) => joinAll(node, "minimum")),
  Sum: converter("", (node) => joinAll(node, "add")),
  Mean: converter("", (node) => joinAll(node, "add").div(node.items.length)),
  Mod: converter("fmod", (node) => node.input(0).binary(node.flag("fmod") ? "mod" : "floor_mod", node.input(1))),
  Pow: converter("axis broadcast", (node) => power(...operandsOf(node))),
  Reciprocal: converter("", (node) => node.input(0).reciprocal()),
  BitShift: converter("direction", shift),
  Clip: converter("max min", clip),
  IsInf: converter("detect_negative detect_positive", isInfinite),
  Where: converter("", (node) => node.input(1).where(node.input(0), node.input(2))),
};

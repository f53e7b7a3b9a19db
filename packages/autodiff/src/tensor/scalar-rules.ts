// The derivatives of the scalar primitives. With those of the reducers, they are the only ones written by hand.
import {
  add,
  and,
  type Binary,
  div,
  type Expr,
  eq,
  floorDiv,
  le,
  lt,
  mul,
  neg,
  not,
  pow,
  select,
  somePart,
  sub,
  type Unary,
  type UnaryOp,
  unary,
} from "@residua/ir-core";

/** What an operand receives. */
export interface Share {
  readonly operand: Expr;
  readonly adjoint: Expr;
  /** Where this fails it receives nothing, whatever its own derivative is. */
  readonly mask?: Expr;
  /** Whether the derivative can be infinite at a finite operand. */
  readonly singular?: boolean;
}

/** From the operand `x`, the result `y` and the result's adjoint `d`. */
type UnaryRule = (x: Expr, y: Expr, d: Expr) => Expr;

const arcsine: UnaryRule = (x, _, d) => div(d, unary("sqrt", mul(sub(1, x), add(1, x))));

/** Those that are left out have slope zero. */
const UNARY_RULES: Partial<Record<UnaryOp, UnaryRule>> = {
  neg: (_x, _y, d) => neg(d),
  abs: (x, _, d) => select(lt(0, x), d, select(lt(x, 0), neg(d), 0)),
  sqrt: (_, y, d) => div(d, add(y, y)),
  exp: (_, y, d) => mul(d, y),
  expm1: (x, _, d) => mul(d, unary("exp", x)),
  log: (x, _, d) => div(d, x),
  log1p: (x, _, d) => div(d, add(1, x)),
  sin: (x, _, d) => mul(d, unary("cos", x)),
  cos: (x, _, d) => neg(mul(d, unary("sin", x))),
  tan: (_, y, d) => mul(d, add(1, mul(y, y))),
  asin: arcsine,
  acos: (x, y, d) => neg(arcsine(x, y, d)),
  atan: (x, _, d) => div(d, add(1, mul(x, x))),
  tanh: (_, y, d) => mul(d, sub(1, mul(y, y))),
  sigmoid: (_, y, d) => mul(d, mul(y, sub(1, y))),
  erf: (x, _, d) => mul(d, mul(unary("exp", neg(mul(x, x))), 2 / Math.sqrt(Math.PI))),
};

const SINGULAR: readonly UnaryOp[] = ["sqrt", "exp", "expm1", "log", "log1p", "asin", "acos"];

export function unaryShares({ op, a }: Unary, y: Expr, d: Expr): Share[] {
  const rule = UNARY_RULES[op];
  return rule ? [{ operand: a, adjoint: rule(a, y, d), singular: SINGULAR.includes(op) }] : [];
}

/**
 * Two operands share a tie, unless one is under `stopGradient`: then the other gets it all. Against a literal, as in
 * `max(x, 0)`, the slope at the tie is 0 and the result tells the side.
 */
function extremeShares({ op, a, b }: Binary, y: Expr, d: Expr): Share[] {
  const side = (operand: Expr, other: Expr): Share => {
    if (other.kind === "literal") return { operand, adjoint: d, mask: not(op === "max" ? le(y, other) : le(other, y)) };
    const loses = op === "max" ? lt(operand, other) : lt(other, operand);
    const isAlone = other.kind === "unary" && other.op === "stopGradient";
    return { operand, adjoint: isAlone ? d : select(eq(a, b), mul(d, 0.5), d), mask: not(loses) };
  };
  return [side(a, b), side(b, a)];
}

/** The limits at a base of 0 are written out, as the formulas would give 0 times infinity there. */
function powerShares({ a, b }: Binary, y: Expr, d: Expr): Share[] {
  return [
    { operand: a, adjoint: mul(d, mul(b, pow(a, sub(b, 1)))), mask: not(and(eq(a, 0), eq(b, 0))), singular: true },
    { operand: b, adjoint: mul(d, mul(y, unary("log", a))), mask: not(and(eq(a, 0), le(0, b))), singular: true },
  ];
}

export function binaryShares(e: Binary, y: Expr, d: Expr): Share[] {
  const { a, b } = e;
  const shares = (toA: Expr, toB: Expr, singular = false): Share[] => [
    { operand: a, adjoint: toA, singular },
    { operand: b, adjoint: toB, singular },
  ];
  switch (e.op) {
    case "add":
      return shares(d, d);
    case "sub":
      return shares(d, neg(d));
    case "mul":
      return shares(mul(d, b), mul(d, a));
    case "div":
      return shares(
        div(d, b),
        neg(mul(div(d, b), y)),
        somePart(b, (part) => part.kind === "read"),
      );
    case "mod":
      return shares(d, neg(mul(d, unary("trunc", div(a, b)))));
    case "floorMod":
      return shares(d, neg(mul(d, floorDiv(a, b))));
    case "max":
    case "min":
      return extremeShares(e, y, d);
    case "pow":
      return powerShares(e, y, d);
    default:
      return [];
  }
}

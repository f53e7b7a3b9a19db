import { isFloat, type ScalarType } from "../dtype.js";
import type { Tensor } from "../tensor/tensor.js";
import type { Binary, BinaryOp, Expr, Literal, Variable } from "./expr.js";
import { children } from "./traverse.js";

/** Chooses the printed name of a variable or tensor, so that a caller can tell apart two with one hint. */
export type Namer = (named: Variable | Tensor) => string;

type Infix = readonly [symbol: string, precedence: number];

const PREFIX_PRECEDENCE = 11;
const INFIX: Partial<Record<BinaryOp, Infix>> = {
  or: ["|", 3],
  xor: ["^", 4],
  and: ["&", 5],
  eq: ["==", 6],
  ne: ["!=", 6],
  lt: ["<", 7],
  le: ["<=", 7],
  shl: ["<<", 8],
  shr: [">>", 8],
  add: ["+", 9],
  sub: ["-", 9],
  mul: ["*", 10],
};
const CALLS: Partial<Record<BinaryOp, string>> = {
  div: "truncdiv",
  mod: "truncmod",
  floorDiv: "floordiv",
  floorMod: "floormod",
};

function infixOf(e: Binary): Infix | undefined {
  if (e.type === "bool" && e.op === "or") return ["||", 1];
  if (e.type === "bool" && e.op === "and") return ["&&", 2];
  return e.op === "div" && isFloat(e.type) ? ["/", 10] : INFIX[e.op];
}

/** The fewest digits that read back as the same float. */
function floatDigits(type: ScalarType, value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0";
  if (type === "float64") return String(value);
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

function printLiteral({ type, value }: Literal): string {
  if (type === "bool") return value ? "true" : "false";
  if (type === "index") return String(value);
  if (type === "address") return `address(${value})`;
  const suffix = type === "float32" ? "f" : type.replace(/float|u?int/, (family) => family[0]!);
  if (!isFloat(type)) return `${value}${suffix}`;
  const digits = floatDigits(type, Number(value));
  return Number.isFinite(value) ? digits + suffix : `${type}(${digits})`;
}

/** `e` on one line, with C's precedence. Literals other than indices carry their type: `1.5f`, `2f64`, `7i32`. */
export function printExpr(e: Expr, nameOf: Namer = (named) => named.name): string {
  const list = (parts: readonly Expr[]) => parts.map((part) => print(part, 0)).join(", ");
  const call = (name: string, part: Expr) => `${name}(${list(children(part))})`;
  const laneSuffix = (part: Expr) => (part.lanes > 1 ? `x${part.lanes}` : "");

  function print(part: Expr, context: number): string {
    switch (part.kind) {
      case "literal":
        return printLiteral(part);
      case "variable":
        return nameOf(part);
      case "size":
      case "segment":
        return part.name;
      case "unary": {
        if (part.op !== "neg" && part.op !== "not") return call(part.op, part);
        const operand = print(part.a, PREFIX_PRECEDENCE);
        const symbol = part.op === "neg" ? "-" : part.type === "bool" ? "!" : "~";
        return operand.startsWith("-") ? `${symbol}(${operand})` : symbol + operand;
      }
      case "binary": {
        const infix = infixOf(part);
        if (!infix) return call(CALLS[part.op] ?? part.op, part);
        const [symbol, precedence] = infix;
        const text = `${print(part.a, precedence)} ${symbol} ${print(part.b, precedence + 1)}`;
        return precedence < context ? `(${text})` : text;
      }
      case "mulAdd":
      case "offset":
        return call(part.kind, part);
      case "select":
        return call(part.lazy ? "guarded" : "select", part);
      case "cast":
        return call(part.type + laneSuffix(part), part);
      case "bitcast":
        return call(`bitcast<${part.type}${laneSuffix(part)}>`, part);
      case "read":
        return `${nameOf(part.tensor)}[${list(part.indices)}]`;
      case "reduce": {
        const axes = part.axes.map((axis) => `${nameOf(axis.variable)} < ${print(axis.extent, 8)}`);
        return `${part.reducer}(${axes.join(", ")}: ${print(part.body, 0)})`;
      }
      case "load":
        return `${print(part.buffer, PREFIX_PRECEDENCE)}.${part.type}${laneSuffix(part)}[${print(part.index, 0)}]`;
      case "apply":
        return call(part.name, part);
      case "pack":
        return call(part.args.length === 1 ? `splat${part.lanes}` : "pack", part);
      case "shuffle":
        return `shuffle(${list(part.a === part.b ? [part.a] : [part.a, part.b])}, [${part.picks.join(", ")}])`;
    }
  }

  return print(e, 0);
}

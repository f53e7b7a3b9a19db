// Vectors hold 32-bit elements at least, so arithmetic on narrower integers is done in int32 and wrapped by hand.
// What stays narrow is the load just under a cast, and the cast just under a store.
import {
  type BinaryOp,
  cast,
  choice,
  type Expr,
  isFloat,
  isInteger,
  limitsOf,
  literal,
  mapChildren,
  mapStatement,
  max,
  min,
  runWork,
  type Statement,
  someOperandPart,
  type Variable,
  variable,
  type Work,
  wrapped,
} from "@residua/ir-core";
import { type Body, hasBodies, mapBodies, same, someStatement } from "../rewrite.js";

export const isNarrow = ({ type }: Expr): boolean =>
  type === "int8" || type === "uint8" || type === "int16" || type === "uint16";

/** The low bits of their results depend only on the low bits of their operands. */
const MODULAR: ReadonlySet<BinaryOp> = new Set(["add", "sub", "mul"]);
const STAYS_IN_RANGE: ReadonlySet<BinaryOp> = new Set(["min", "max", "and", "or", "xor", "mod", "floorMod", "shr"]);

class Promoter {
  private readonly promoted = new Map<Variable, Variable>();

  /** An int32 with the low bits of the narrow `e`. */
  private lowBits(e: Expr): Expr {
    if (e.kind === "binary" && MODULAR.has(e.op)) return mapChildren(e, (operand) => this.lowBits(operand));
    const isFromInteger = (e.kind === "cast" || e.kind === "bitcast") && isInteger(e.a.type);
    return isFromInteger ? cast("int32", this.operand(e.a)) : this.exactly(e);
  }

  /** An int32 with the value of the narrow `e`. */
  private exactly(e: Expr): Expr {
    switch (e.kind) {
      case "literal":
        return literal("int32", e.value);
      case "variable":
        return this.promoted.get(e) ?? cast("int32", e);
      case "select":
        return choice(this.expr(e.condition), this.exactly(e.ifTrue), this.exactly(e.ifFalse), e.lazy);
      case "unary":
        return wrapped(e.type, mapChildren(e, this.operand));
      case "binary":
        if (MODULAR.has(e.op)) return wrapped(e.type, this.lowBits(e));
        return STAYS_IN_RANGE.has(e.op) ? mapChildren(e, this.operand) : wrapped(e.type, mapChildren(e, this.operand));
      case "cast": {
        if (isInteger(e.a.type)) return wrapped(e.type, this.lowBits(e));
        const [least, greatest] = limitsOf(e.type);
        const whole = cast("int32", this.expr(e.a));
        return isFloat(e.a.type) ? min(max(whole, Number(least)), Number(greatest)) : whole;
      }
      default:
        return cast("int32", mapChildren(e, this.expr));
    }
  }

  private readonly operand = (e: Expr): Expr => (isNarrow(e) ? this.exactly(e) : this.expr(e));

  /** `e`, of the same type, with no narrow arithmetic. */
  private readonly expr = (e: Expr): Expr => {
    if (isNarrow(e)) return cast(e.type, this.lowBits(e));
    return mapChildren(e, e.kind === "cast" || e.kind === "binary" ? this.operand : this.expr);
  };

  readonly body = (body: Body): Work<Body> => this.statements(body);

  private *statements(body: Body): Work<Body> {
    const out: Statement[] = [];
    for (const s of body) {
      if (s.kind === "let" && isNarrow(s.variable)) this.promoted.set(s.variable, variable(s.variable.name, "int32"));
      const target = (s.kind === "let" || s.kind === "assign") && this.promoted.get(s.variable);
      if (target) out.push({ ...s, variable: target, value: this.exactly(s.value) });
      else if (hasBodies(s)) out.push(yield* mapBodies(mapStatement(s, this.expr, same), this.body));
      else out.push(mapStatement(s, this.expr, same));
    }
    return out;
  }
}

const usesNarrow = (s: Statement) => someOperandPart(s, isNarrow);

export const withNarrowPromoted = (body: Body): Body =>
  someStatement(body, usesNarrow) ? runWork(new Promoter().body(body)) : body;

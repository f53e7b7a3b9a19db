import { type Expr, ExprMap, evaluateBinary, evaluateUnary } from "@residua/ir-core";
import type { Integer } from "../integer.js";

/** Whether a node is arithmetic or logic, whose value follows from those of the variables and sizes. */
export const isEvaluable = (e: Expr): boolean =>
  (e.type === "index" || e.type === "bool") &&
  e.lanes === 1 &&
  ["literal", "variable", "size", "unary", "binary", "select"].includes(e.kind);

/** A value for each variable and size. A truth value is 0 or 1. */
export class Point {
  private readonly leaves = new ExprMap<Integer>();

  constructor(values: readonly (readonly [Expr, Integer])[]) {
    for (const [leaf, value] of values) this.leaves.set(leaf, value);
  }

  evaluate(e: Expr): Integer {
    switch (e.kind) {
      case "literal":
        return e.value;
      case "unary":
        return evaluateUnary(e.op, e.type, this.evaluate(e.a));
      case "binary":
        return evaluateBinary(e.op, e.a.type, this.evaluate(e.a), this.evaluate(e.b));
      case "select":
        return this.evaluate(this.evaluate(e.condition) ? e.ifTrue : e.ifFalse);
      default:
        return this.leaves.get(e)!;
    }
  }
}

import {
  allOf,
  binary,
  cast,
  choice,
  type Expr,
  exprEquals,
  FALSE,
  not,
  or,
  type Select,
  TRUE,
  type UnaryOp,
  unary,
} from "@residua/ir-core";
import { conjunctsOf, isIndexOnly, isZero, underGuards, zeroLike } from "../graph/scope.js";

/** An expression is `value` where all the conditions hold, and zero elsewhere. */
export interface Nonzero {
  readonly conditions: readonly Expr[];
  readonly value: Expr;
}

const KEEP_ZERO: readonly UnaryOp[] = ["neg", "abs", "sqrt", "sin", "tanh", "erf", "expm1", "log1p", "stopGradient"];

const includes = (conditions: readonly Expr[], condition: Expr) => conditions.some((c) => exprEquals(c, condition));
const without = (conditions: readonly Expr[], others: readonly Expr[]) =>
  conditions.filter((c) => !includes(others, c));
const both = (a: readonly Expr[], b: readonly Expr[]) => [...a, ...without(b, a)];
const isNever = ({ conditions }: Nonzero) => includes(conditions, FALSE);

/** What two sides have in common is kept apart from the disjunction of the rest, so that it can still be solved. */
function either(a: readonly Expr[], b: readonly Expr[]): { common: Expr[]; conditions: Expr[] } {
  const common = a.filter((condition) => includes(b, condition));
  return { common, conditions: [...common, ...conjunctsOf(or(allOf(without(a, common)), allOf(without(b, common))))] };
}

/** The value of `side` where only `known` is sure to hold. */
const given = (known: readonly Expr[], side: Nonzero) =>
  isNever(side) ? zeroLike(side.value) : underGuards(without(side.conditions, known), side.value);

function liftSelect({ condition, ifTrue, ifFalse, lazy }: Select): Nonzero {
  const [a, b] = [liftNonzero(ifTrue), liftNonzero(ifFalse)];
  const rebuilt = (known: readonly Expr[]) => choice(condition, given(known, a), given(known, b), lazy);
  const solvable = isIndexOnly(condition);
  const whenTrue = solvable ? both(conjunctsOf(condition), a.conditions) : a.conditions;
  const whenFalse = solvable ? both(conjunctsOf(not(condition)), b.conditions) : b.conditions;
  if (isNever(b)) return { conditions: whenTrue, value: solvable ? a.value : rebuilt(whenTrue) };
  if (isNever(a)) return { conditions: whenFalse, value: solvable ? b.value : rebuilt(whenFalse) };
  if (a.conditions.length + b.conditions.length === 0) return { conditions: [], value: rebuilt([]) };
  const { common, conditions } = either(whenTrue, whenFalse);
  return { conditions, value: rebuilt(common) };
}

/**
 * Finds conditions on the indices outside which `e` is zero. A factor that is zero by such a condition is a term that
 * is not there, so the product is zero even where the other factor is not finite.
 */
export function liftNonzero(e: Expr): Nonzero {
  if (isZero(e)) return { conditions: [FALSE], value: e };
  if (e.type === "bool")
    return isIndexOnly(e) ? { conditions: conjunctsOf(e), value: TRUE } : { conditions: [], value: e };
  if (e.kind === "select") return liftSelect(e);
  if (e.kind === "cast" || (e.kind === "unary" && KEEP_ZERO.includes(e.op))) {
    const { conditions, value } = liftNonzero(e.a);
    return { conditions, value: e.kind === "unary" ? unary(e.op, value) : cast(e.type, value) };
  }
  if (e.kind !== "binary") return { conditions: [], value: e };
  if (e.op === "div") {
    const { conditions, value } = liftNonzero(e.a);
    return { conditions, value: binary("div", value, e.b) };
  }
  if (!["mul", "add", "sub", "min", "max"].includes(e.op)) return { conditions: [], value: e };
  const [a, b] = [liftNonzero(e.a), liftNonzero(e.b)];
  if (e.op === "mul") return { conditions: both(a.conditions, b.conditions), value: binary("mul", a.value, b.value) };
  if (e.op === "add" && (isNever(a) || isNever(b))) return isNever(a) ? b : a;
  const { common, conditions } = either(a.conditions, b.conditions);
  return { conditions, value: binary(e.op, given(common, a), given(common, b)) };
}

/** `e` in the form `condition ? value : 0`, with every condition that `liftNonzero` finds on the outside. */
export function liftNonzeroCondition(e: Expr): Expr {
  const { conditions, value } = liftNonzero(e);
  return underGuards(conditions, value);
}

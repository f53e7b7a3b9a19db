import { binary, chainOf, children, type Expr, withChildren } from "@residua/ir-core";
import { isChain } from "./match.js";

/** A part of an expression, and the whole with something else in its stead. */
export interface Place {
  readonly part: Expr;
  readonly refill: (other: Expr) => Expr;
}

const MOST_PAIRED = 5;

/** Every part of `e`, outermost first. Any two operands of one `min`, `max`, `and` or `or` count as a part. */
export function placesIn(e: Expr): Place[] {
  const places: Place[] = [];
  const visit = (part: Expr, refill: Place["refill"]): void => {
    places.push({ part, refill });
    const operands = part.kind === "binary" && isChain(part) ? chainOf(part, part.op) : [];
    if (part.kind === "binary" && operands.length > 2 && operands.length <= MOST_PAIRED)
      for (const [i, first] of operands.entries())
        for (const [j, second] of operands.slice(0, i).entries()) {
          const rest = operands.toSpliced(i, 1).toSpliced(j, 1);
          const joined = (other: Expr) => refill(rest.reduce((a, b) => binary(part.op, a, b), other));
          places.push({ part: binary(part.op, second, first), refill: joined });
        }
    const parts = children(part);
    for (const [i, child] of parts.entries()) visit(child, (other) => refill(withChildren(part, parts.with(i, other))));
  };
  visit(e, (other) => other);
  return places;
}

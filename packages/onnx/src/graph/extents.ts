// Questions about one symbolic extent.
import { type Expr, exprEquals, forEachPart, TRUE } from "@residua/ir-core";
import { simplified } from "@residua/ops";

export const holdsAlways = (condition: Expr): boolean => exprEquals(simplified(condition), TRUE);

export function complexity(extent: Expr): number {
  let parts = 0;
  forEachPart(extent, (part) => {
    parts += part.kind === "literal" ? 1 : 2;
  });
  return parts;
}

/** Each operator may double an extent. One past this is left to run time, so that importing stays linear. */
const MAX_COMPLEXITY = 200;

export const isUnwieldy = (extent: Expr): boolean => complexity(extent) > MAX_COMPLEXITY;

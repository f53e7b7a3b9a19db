import { type Expr, forEachPart, not, orRefuse, substitute, variable } from "@residua/ir-core";
import type { Analyser } from "../analyser.js";
import { opposite } from "../normal/comparison.js";
import { isOperation } from "../sum.js";
import { parseExpr } from "../text/parse.js";
import { match } from "./match.js";
import { placesIn } from "./places.js";
import { type Rule, rules } from "./rules.js";

export type ParsedRule = { readonly [Part in keyof Rule]: Expr };

export function parseRule({ before, after, when }: Rule): ParsedRule {
  const symbols = new Map(["p", "q", "r"].map((name) => [name, variable(name, "bool")]));
  const parse = (text: string) => orRefuse(parseExpr(text, symbols));
  return { before: parse(before), after: parse(after), when: parse(when) };
}

/** The operations in `e` that no law of sums or comparisons can supply. A match needs all those of its pattern. */
function landmarks(e: Expr): Set<string> {
  const found = new Set<string>();
  forEachPart(e, (part) => {
    if (part.kind === "select") found.add(part.kind);
    if (part.kind === "binary" && !["add", "sub", "mul", "lt", "le", "eq", "ne"].includes(part.op)) found.add(part.op);
  });
  return found;
}

let table: readonly (ParsedRule & { readonly needs: readonly string[] })[] | undefined;

/** What one use of one rule, anywhere in `e`, can make of it. */
export function* rewrites(analyser: Analyser, e: Expr): Generator<Expr> {
  table ??= rules()
    .map(parseRule)
    .map((rule) => ({ ...rule, needs: [...landmarks(rule.before)] }));
  for (const place of placesIn(e)) {
    if (place.part.kind !== "binary" && place.part.kind !== "select" && place.part.kind !== "unary") continue;
    const isDenial = isOperation(place.part, "ne");
    const part = isDenial ? opposite(place.part) : place.part;
    const present = landmarks(part);
    for (const { before, after, when, needs } of table) {
      if (!needs.every((landmark) => present.has(landmark))) continue;
      for (const bindings of match(before, part)) {
        const allowed = analyser.normalise(substitute(when, bindings));
        if (allowed.kind !== "literal" || !allowed.value) continue;
        const result = substitute(after, bindings);
        yield place.refill(isDenial ? not(result) : result);
      }
    }
  }
}

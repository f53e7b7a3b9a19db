// Where a step writes a few adjacent elements and the next step goes on from there, the vectors of those elements are
// shuffled together and stored whole.
import { linearForm } from "@residua/arith";
import { type Expr, exprEquals, type Statement, shuffle, somePart, sub } from "@residua/ir-core";
import type { Body, Store } from "../rewrite.js";

const MOST_INTERLEAVED = 4;

/** The `count` stores from `body[at]` on, if they fill adjacent elements and none can read what another writes. */
export function adjacentStores(body: Body, at: number, count: number): Store[] | undefined {
  if (!Number.isInteger(count) || count < 2 || count > MOST_INTERLEAVED) return undefined;
  const [first, run] = [body[at] as Store, body.slice(at, at + count)];
  const follows = (s: Statement, step: number): s is Store => {
    if (s.kind !== "store" || s.value.type !== first.value.type || !exprEquals(s.buffer, first.buffer)) return false;
    const { constant, terms } = linearForm(sub(s.index, first.index));
    return terms.length === 0 && constant === step && !somePart(s.value, (part) => part.kind === "load");
  };
  return run.length === count && run.every(follows) ? run : undefined;
}

/** As many vectors again, which hold the first lane of each of `vectors`, then the second, and so on. */
export function interleaved(vectors: readonly Expr[]): Expr[] {
  const { lanes } = vectors[0]!;
  return vectors.map((_, part) => {
    const places = Array.from({ length: lanes }, (_, at) => part * lanes + at);
    return vectors.reduce((merged, vector, source) => {
      const pick = (place: number, at: number) => {
        const lane = Math.floor(place / vectors.length);
        return place % vectors.length === source ? lanes + lane : source === 1 ? lane : at;
      };
      return shuffle(merged, vector, places.map(pick));
    });
  });
}

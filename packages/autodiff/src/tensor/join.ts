import type { Analyser } from "@residua/arith";
import { type Axis, add, type Expr, guarded, lt } from "@residua/ir-core";
import { analyserOver, isIndexOnly, isZero } from "../graph/scope.js";

/** A term that is zero outside `first` to `last` along some axis. */
interface Piece {
  readonly term: Expr;
  readonly first: number;
  readonly last: number;
}

function pieceAlong({ variable }: Axis, term: Expr, analyser: Analyser): Piece {
  return analyser.scoped(() => {
    if (term.kind === "select" && isZero(term.ifFalse) && isIndexOnly(term.condition)) analyser.assume(term.condition);
    const { min, max } = analyser.bounds(variable);
    return { term, first: Number(min), last: Number(max) };
  });
}

function byHalving(axis: Axis, pieces: readonly Piece[]): Expr {
  if (pieces.length === 1) return pieces[0]!.term;
  const half = pieces.length >> 1;
  const [before, after] = [byHalving(axis, pieces.slice(0, half)), byHalving(axis, pieces.slice(half))];
  return guarded(lt(axis.variable, pieces[half]!.first), before, after);
}

/** The sum of `terms`. Those that lie side by side along one axis, as the parts of a split do, are chosen among instead. */
export function joinTerms(terms: readonly Expr[], axes: readonly Axis[]): Expr | undefined {
  if (terms.length === 0) return undefined;
  if (terms.every(({ kind }) => kind === "select")) {
    const analyser = analyserOver(axes);
    for (const axis of axes) {
      const pieces = terms.map((term) => pieceAlong(axis, term, analyser)).sort((a, b) => a.first - b.first);
      if (pieces.every(({ first }, i) => i === 0 || pieces[i - 1]!.last < first))
        return analyser.simplify(byHalving(axis, pieces));
    }
  }
  return terms.reduce((sum, term) => add(sum, term));
}

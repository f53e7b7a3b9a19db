// Where a step reads as many adjacent elements as there are lanes, each lane can load its elements as one vector.
// The square of those vectors is then transposed, by one round of shuffles for each bit of a lane's number.
import { fromLinearForm, linearForm } from "@residua/arith";
import {
  byteWidth,
  type Expr,
  ExprMap,
  type Load,
  load,
  type Statement,
  type StatementBuilder,
  shuffle,
  type Variable,
} from "@residua/ir-core";
import type { Body } from "../rewrite.js";

/** Loads of adjacent elements: `first` into `variables[0]`, the next into `variables[1]`, and so on. */
export interface Square {
  readonly first: Load;
  readonly variables: readonly Variable[];
}

type NamedLoad = Extract<Statement, { kind: "let" }> & { readonly value: Load };
const isNamedLoad = (s: Statement): s is NamedLoad => s.kind === "let" && !s.mutable && s.value.kind === "load";

/** The square that each named load of `body` belongs to, among those that `isScattered` and that no store comes between. */
export function squaresIn(body: Body, lanes: number, isScattered: (e: Load) => boolean): Map<Variable, Square> {
  const squares = new Map<Variable, Square>();
  /** Loads of adjacent elements, by the place of the element that would come next. */
  let runs: ExprMap<readonly NamedLoad[]> | undefined;
  for (const s of body) {
    if (s.kind !== "let") runs = undefined;
    if (!isNamedLoad(s) || !isScattered(s.value)) continue;
    const { buffer, index, type } = s.value;
    const { constant, terms } = linearForm(index);
    const place = (step: number) => load(type, buffer, fromLinearForm({ constant: constant + step, terms }));
    runs ??= new ExprMap();
    const run = [...(runs.get(place(0)) ?? []), s];
    runs.set(place(0), []);
    if (run.length < lanes) runs.set(place(1), run);
    else {
      const square = { first: run[0]!.value, variables: run.map((named) => named.variable) };
      for (const v of square.variables) squares.set(v, square);
    }
  }
  return squares;
}

/** The columns of a square of vectors. The first rounds stay within 16 bytes, where every machine has an instruction. */
export function transposed(out: StatementBuilder, rows: readonly Expr[]): readonly Expr[] {
  const lanes = rows.length;
  const zips = byteWidth(rows[0]!.type) === 4;
  let vectors = rows;
  for (let bit = 1; bit < lanes; bit *= 2) {
    const before = vectors;
    vectors = before.map((_, row) => {
      const isSecond = (row & bit) !== 0;
      const source = (at: number) =>
        zips && bit === 1 ? (at & ~3) + ((at >> 1) & 1) + (isSecond ? 2 : 0) : isSecond ? at | bit : at & ~bit;
      const picks = before.map((_, at) => source(at) + (at & bit ? lanes : 0));
      return out.let("turned", shuffle(before[row & ~bit]!, before[row | bit]!, picks));
    });
  }
  // Zipping has exchanged the two low bits of each column's number.
  return zips ? vectors.map((_, at) => vectors[(at & ~3) | ((at & 1) << 1) | ((at >> 1) & 1)]!) : vectors;
}

import {
  type Axis,
  allOf,
  cast,
  constantOf,
  div,
  type Expr,
  eq,
  extentsOf,
  FALSE,
  guarded,
  instantiate,
  lift,
  lt,
  min,
  mul,
  ne,
  not,
  or,
  positionIn,
  type Reduce,
  read,
  reduce,
  renameAxes,
  rowMajorIndex,
  scan,
  select,
  sub,
  type Tensor,
  type Variable,
  variable,
  variablesOf,
} from "@residua/ir-core";
import { isBox, pointCount, type Scope } from "../graph/scope.js";
import { extractTensor, tabulateScope } from "../zeros/extract.js";
import { mayDivide } from "./quotients.js";
import type { Share } from "./scalar-rules.js";
import { reversed } from "./scan-rules.js";

/** Whether `term` is the extreme `peak` of its group. Where a group has a NaN, that is its peak. */
export const isPeak = (term: Expr, peak: Expr): Expr => or(eq(term, peak), ne(term, term));

/** A reduction over new axes like those of `e`, of a term written in the axes of `e`. */
const reduceLike = (e: Reduce, reducer: Reduce["reducer"], term: Expr): Expr =>
  instantiate(reduce(reducer, e.axes, term), new Map());

function unflatten(axes: readonly Axis[], position: Expr): Map<Variable, Expr> {
  const index = rowMajorIndex(extentsOf(axes), position);
  return new Map(axes.map(({ variable }, i) => [variable, index[i]!]));
}

/** The product of all the terms of `e` but the current one. It divides by none, so it is right where some are zero. */
function productOfOthers(e: Reduce, scope: Scope): Expr {
  const position = positionIn(e.axes);
  const one = lift(1, e);
  if (!isBox([...scope.axes, ...e.axes])) {
    const values = new Map<Variable, Expr>();
    const others = renameAxes(e.axes, values);
    const isSelf = allOf(others.map((other, i) => eq(other.variable, e.axes[i]!.variable)));
    return reduce("prod", others, select(isSelf, one, instantiate(e.body, values)));
  }
  const flat = { variable: variable("term"), extent: pointCount(e.axes) };
  const term = instantiate(e.body, unflatten(e.axes, flat.variable));
  const terms = tabulateScope("terms", term, { axes: [...scope.axes, flat], guards: scope.guards });
  const last = scope.axes.length;
  const productOfFirst = (source: Tensor, count: Expr) =>
    guarded(lt(0, count), read(scan(source, last, "prod"), [...variablesOf(scope.axes), sub(count, 1)]), one);
  return mul(
    productOfFirst(terms, position),
    productOfFirst(reversed(terms, last), sub(sub(flat.extent, 1), position)),
  );
}

/** The position of the first term of `e` that equals its result `y`. */
function winnerOf(e: Reduce, y: Expr, scope: Scope): Expr {
  const position = cast("int32", positionIn(e.axes));
  return extractTensor("winner", reduceLike(e, "min", select(isPeak(e.body, y), position, 2 ** 31 - 1)), scope);
}

/** With this many terms, going straight to the winner is cheaper than asking each term whether it won. */
const FEWEST_TERMS_TO_SKIP = 25;

/** The one element that a long `firstMax` over whole axes gives its adjoint to. */
export function winningRead(e: Reduce, y: Expr, scope: Scope): Expr | undefined {
  const count = constantOf(pointCount(e.axes)) ?? 0;
  if (e.reducer !== "firstMax" || e.body.kind !== "read" || count < FEWEST_TERMS_TO_SKIP) return undefined;
  // Sliding windows have about as many winners as elements, and a gather takes those a vector at a time.
  if (e.body.indices.some(({ kind }) => kind === "binary")) return undefined;
  // A caller of `adjoint` may pass a result that no term equals.
  const winner = cast("index", min(winnerOf(e, y, scope), count - 1));
  return instantiate(e.body, unflatten(e.axes, winner));
}

/** What each term of the reduction `e` receives, from its result `y` and that result's adjoint `d`. */
export function reducerShare(e: Reduce, y: Expr, d: Expr, scope: Scope): Share {
  const operand = e.body;
  switch (e.reducer) {
    case "sum":
      return { operand, adjoint: d };
    case "prod": {
      const divides = y.kind === "read" ? mayDivide(y.tensor) : FALSE;
      const others = productOfOthers(e, { axes: scope.axes, guards: [...scope.guards, not(divides)] });
      return { operand, adjoint: mul(d, guarded(divides, div(y, operand), others)) };
    }
    case "firstMax":
      return { operand, adjoint: d, mask: eq(winnerOf(e, y, scope), cast("int32", positionIn(e.axes))) };
    case "max":
    case "min": {
      const ties = extractTensor("ties", reduceLike(e, "sum", select(isPeak(operand, y), lift(1, e), 0)), scope);
      return { operand, adjoint: extractTensor("share", div(d, ties), scope), mask: isPeak(operand, y) };
    }
  }
}

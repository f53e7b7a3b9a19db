// Biases, batch norms and scalings after a product with constant weights are all known before the run. A chain of them
// becomes one multiplication and one addition, and next to a shallow product the multiplication moves into the weights.
import {
  type Axis,
  add,
  computeOver,
  div,
  type Expr,
  extentsOf,
  isComparison,
  literal,
  mapChildren,
  mentions,
  mul,
  mulAdd,
  neg,
  read,
  somePart,
  sub,
  type Tensor,
  variablesOf,
} from "@residua/ir-core";
import { partsOf } from "../dag.js";
import { estimateCount } from "../extent.js";
import type { Body } from "./stage.js";

/** `core * scale + shift`. */
interface Chain {
  readonly core: Expr;
  readonly scale?: Expr | undefined;
  readonly shift?: Expr | undefined;
}

/** Past this many terms, one multiplication more is lost among them. */
const MOST_TERMS = 128;
/** A literal further from 1 than this power of two could make a folded weight overflow or vanish. */
const MOST_EXPONENT = 40;
const ONE = literal("float32", 1);
const ROUNDING = new Set(["floor", "ceil", "trunc", "nearest"]);

/** Whether the last bit of an operand can change the result by much. */
const isDiscontinuous = (e: Expr) =>
  e.kind === "cast" ||
  (e.kind === "unary" && ROUNDING.has(e.op)) ||
  (e.kind === "binary" && e.a.type === "float32" && isComparison(e.op));

/** A read of a new tensor that holds `e` at each point of the axes that it mentions. */
function tabulated(e: Expr, all: readonly Axis[]): Expr {
  if (e.kind === "literal" || e.kind === "read") return e;
  const axes = all.filter((axis) => mentions(e, axis.variable));
  const variables = variablesOf(axes);
  return read(computeOver("folded", variables, extentsOf(axes), e), variables);
}

function extended(chain: Chain, op: string, known: Expr, knownFirst: boolean): Chain | undefined {
  const { core, scale, shift } = chain;
  if (op === "add") return { core, scale, shift: shift ? add(shift, known) : known };
  if (op === "mul") return { core, scale: scale ? mul(scale, known) : known, shift: shift && mul(shift, known) };
  if (knownFirst) return undefined;
  if (op === "sub") return { core, scale, shift: shift ? sub(shift, known) : neg(known) };
  if (op !== "div" || known.kind !== "literal") return undefined;
  return { core, scale: div(scale ?? ONE, known), shift: shift && div(shift, known) };
}

/** `isKnown` says which tensors are computed before the run. */
export function foldAffineChains(body: Body, isKnown: (tensor: Tensor) => boolean): Body {
  const { reduction } = body;
  const term = reduction?.term;
  if (reduction?.reducer !== "sum" || term?.kind !== "binary" || term.op !== "mul" || term.type !== "float32")
    return body;
  const all = [...body.axes, ...reduction.axes];
  const fixed = new Set<Expr>(all.filter((axis) => axis.extent.kind === "literal").map((axis) => axis.variable));
  const isPlain = (index: Expr) => index.kind === "literal" || fixed.has(index);
  const isConstant = (e: Expr) =>
    (e.kind === "read" && isKnown(e.tensor) && e.indices.every(isPlain)) ||
    (e.kind === "literal" && Math.abs(Math.log2(Math.abs(Number(e.value)))) < MOST_EXPONENT);
  const [weights, data] = isConstant(term.b) ? [term.b, term.a] : [term.a, term.b];
  const uses = partsOf([body.value]);
  if (weights.kind !== "read" || !isConstant(weights) || [...uses.keys()].some(isDiscontinuous)) return body;
  const isPerOutput = (e: Expr) => !somePart(e, (part) => part.kind === "variable" && !weights.indices.includes(part));

  let scaled: Expr = weights;
  const done = new Map<Expr, Expr>();
  const chainOf = (e: Expr, isEnd: boolean): Chain | undefined => {
    if (e.kind !== "binary" || e.type !== "float32" || (!isEnd && uses.get(e)! > 1)) return undefined;
    const knownFirst = isConstant(e.a);
    const [known, operand] = knownFirst ? [e.a, e.b] : [e.b, e.a];
    if (!isConstant(known) || !isPerOutput(known)) return undefined;
    const chain = chainOf(operand, false) ?? { core: operand };
    // A quotient of whole numbers may have been exact.
    return e.op === "div" && chain.core === reduction.result ? undefined : extended(chain, e.op, known, knownFirst);
  };
  const shortened = (e: Expr): Expr => {
    const chain = chainOf(e, true);
    if (!chain) return e.type === "float32" && e.kind !== "read" ? mapChildren(e, rewrite) : e;
    const core = rewrite(chain.core);
    const shift = chain.shift && tabulated(chain.shift, all);
    if (!chain.scale) return add(core, shift!);
    const isShallow = estimateCount(extentsOf(reduction.axes)) <= MOST_TERMS;
    if (core === reduction.result && uses.get(core) === 1 && isShallow) {
      scaled = tabulated(mul(weights, chain.scale), all);
      return shift ? add(core, shift) : core;
    }
    const scale = tabulated(chain.scale, all);
    return shift ? mulAdd(core, scale, shift) : mul(core, scale);
  };
  const rewrite = (e: Expr): Expr => {
    if (!done.has(e)) done.set(e, shortened(e));
    return done.get(e)!;
  };
  const value = rewrite(body.value);
  return { ...body, value, reduction: scaled === weights ? reduction : { ...reduction, term: mul(data, scaled) } };
}

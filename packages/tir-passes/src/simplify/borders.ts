import { coefficientOf, fromLinearForm, linearForm } from "@residua/arith";
import {
  add,
  type Binary,
  bodiesOf,
  children,
  declaredBy,
  type Expr,
  mentions,
  mul,
  operandsOf,
  type Statement,
  somePart,
  sub,
  type Variable,
} from "@residua/ir-core";
import { canSpeculate, isLoad } from "../effects.js";
import type { Loop } from "../rewrite.js";

/** Where `slope * counter + rest >= 0`, a test in the loop goes its usual way at every step of the loops inside. */
export interface Border {
  readonly slope: number;
  readonly rest: Expr;
  /** Whether the test depends on an inner loop or lies in one, so that it costs more than once a step. */
  readonly isRepeated: boolean;
  readonly isClamp: boolean;
}

/** Finds the padding tests, clamps and choices of source in a loop. The usual way is the one that reads memory. */
class BorderFinder {
  readonly borders: Border[] = [];
  private readonly inside = new Set<Variable>();
  private readonly innerLoops = new Map<Variable, Loop>();
  private isInInnerLoop = false;

  constructor(
    private readonly loop: Loop,
    private readonly isStable: (e: Expr) => boolean,
  ) {
    const pending = loop.body.toReversed().map((s) => ({ s, isInInnerLoop: false }));
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { s } = next;
      this.isInInnerLoop = next.isInInnerLoop;
      this.statement(s);
      const isInInnerLoop = next.isInInnerLoop || s.kind === "block" || (s.kind === "for" && s.mode !== "vector");
      for (const body of bodiesOf(s)) for (const inner of body.toReversed()) pending.push({ s: inner, isInInnerLoop });
    }
  }

  private statement(s: Statement): void {
    for (const v of declaredBy(s)) this.inside.add(v);
    if (s.kind === "for") this.innerLoops.set(s.variable, s);
    if (s.kind === "if") this.condition(s.condition, s.ifTrue.at(-1)?.kind !== "abort" && s.ifTrue.length > 0);
    else for (const e of operandsOf(s)) this.expr(e);
  }

  private expr(e: Expr): void {
    if (e.kind === "select") {
      const usual = somePart(e.ifTrue, isLoad) || !somePart(e.ifFalse, isLoad);
      this.condition(e.condition, usual);
      this.expr(usual ? e.ifTrue : e.ifFalse);
      return;
    }
    if (e.kind === "binary" && e.type === "index" && (e.op === "min" || e.op === "max")) this.clamp(e);
    for (const child of children(e)) this.expr(child);
  }

  private moves(e: Expr): boolean {
    return mentions(e, this.loop.variable);
  }

  private clamp({ op, a, b }: Binary): void {
    if (this.moves(a) === this.moves(b)) return;
    const [free, limit] = this.moves(a) ? [a, b] : [b, a];
    let unclamped = free;
    while (unclamped.kind === "binary" && (unclamped.op === "min" || unclamped.op === "max"))
      unclamped = this.moves(unclamped.a) ? unclamped.a : unclamped.b;
    this.require(op === "min" ? sub(limit, unclamped) : sub(unclamped, limit), true);
  }

  private condition(e: Expr, usual: boolean): void {
    if (e.kind === "unary") this.condition(e.a, !usual);
    if (e.kind !== "binary") return;
    if (e.op === "and" || e.op === "or") {
      this.condition(e.a, usual);
      this.condition(e.b, usual);
    } else if ((e.op === "lt" || e.op === "le") && e.a.type === "index") {
      const isStrict = (e.op === "lt") === usual;
      this.require(sub(usual ? sub(e.b, e.a) : sub(e.a, e.b), isStrict ? 1 : 0), false);
    }
  }

  private isOuter(e: Expr): boolean {
    const isInner = (part: Expr) => part === this.loop.variable || (part.kind === "variable" && this.inside.has(part));
    return !somePart(e, isInner) && this.isStable(e) && canSpeculate(e);
  }

  /** Notes that `slack >= 0` is usual. Each inner counter is taken at the end of its range where `slack` is least. */
  private require(slack: Expr, isClamp: boolean): void {
    const form = linearForm(slack);
    const slope = coefficientOf(form, this.loop.variable);
    if (slope === 0) return;
    // A clamp that no inner counter moves is hoisted, but a guard stays where it is.
    let isRepeated = this.isInInnerLoop && !isClamp;
    let rest = fromLinearForm({ constant: form.constant, terms: [] });
    for (const { atom, coefficient } of form.terms) {
      if (atom === this.loop.variable) continue;
      const inner = atom.kind === "variable" ? this.innerLoops.get(atom) : undefined;
      const worst = !inner ? atom : coefficient > 0 ? inner.start : sub(inner.end, 1);
      if (!this.isOuter(worst)) return;
      isRepeated ||= inner !== undefined;
      rest = add(rest, mul(worst, coefficient));
    }
    this.borders.push({ slope, rest, isRepeated, isClamp });
  }
}

export const bordersOf = (loop: Loop, isStable: (e: Expr) => boolean): readonly Border[] =>
  new BorderFinder(loop, isStable).borders;

import { Analyser } from "@residua/arith";
import {
  descend,
  type Expr,
  isComparison,
  jumps,
  type LoopFunction,
  mapChildren,
  mapStatement,
  nodeCount,
  not,
  runWork,
  type Statement,
  somePart,
  type Variable,
  type Work,
} from "@residua/ir-core";
import { stepsOf } from "../copy.js";
import { canSpeculate } from "../effects.js";
import { type Body, hasBodies, type Loop, mapBodies, same } from "../rewrite.js";

/** A definition with more nodes than this keeps its name. */
const LARGEST_INLINED = 24;

const isLinear = (e: Expr) =>
  e.kind === "binary" ? e.op === "add" || e.op === "sub" || e.op === "mul" : e.kind !== "select" && e.kind !== "cast";

/** A comparison, division or clamp of indices: what facts might settle. */
export const isOpenQuestion = (e: Expr): boolean => e.kind === "binary" && e.a.type === "index" && !isLinear(e);

const isCompound = (e: Expr) => e.type === "index" && !isLinear(e);
const isData = (e: Expr) => e.type !== "index" && e.type !== "bool";

/**
 * Walks a function with the facts that hold at each place: the ranges of counters, the conditions of branches, and
 * those of checks that have been passed. Facts never mention memory or a mutable variable, so nothing undoes them.
 */
export class Simplifier {
  protected readonly analyser = new Analyser();
  /** How many expressions so far have kept a comparison, division or clamp. */
  protected unsettled = 0;
  private readonly inlined = new Map<Variable, Expr>();
  private readonly mutable = new Set<Variable>();
  private sawQuestion = false;

  run(fn: LoopFunction): LoopFunction {
    return { ...fn, body: runWork(this.body(fn.body)) };
  }

  private readonly canChange = (part: Expr) =>
    part.kind === "load" || (part.kind === "variable" && this.mutable.has(part));

  protected isStable(e: Expr): boolean {
    return !somePart(e, this.canChange);
  }

  private readonly inline = (e: Expr): Expr => {
    if (e.kind === "literal") return e;
    if (e.kind === "variable") {
      const value = this.inlined.get(e);
      if (value?.type === "bool") this.sawQuestion = true;
      return value ?? e;
    }
    if (isOpenQuestion(e) || (e.type === "bool" && e.kind === "binary" && !isComparison(e.op))) this.sawQuestion = true;
    return mapChildren(e, this.inline);
  };

  /** Plain subscripts, which are most of a kernel, never reach the analyser. */
  protected readonly expr = (e: Expr): Expr => {
    this.sawQuestion = false;
    const inlined = this.inline(e);
    if (!this.sawQuestion) return inlined;
    const simple = this.analyser.simplify(inlined);
    if (somePart(simple, isOpenQuestion)) this.unsettled++;
    return simple;
  };

  private assume(condition: Expr, holds: boolean): void {
    if (this.isStable(condition)) this.analyser.assume(holds ? condition : not(condition));
    else if (condition.kind === "binary" && condition.op === (holds ? "and" : "or")) {
      this.assume(condition.a, holds);
      this.assume(condition.b, holds);
    }
  }

  private readonly nested = (body: Body): Work<Body> => this.scoped(body, () => {});

  /** `body` under the facts that `state` adds. */
  protected *scoped(body: Body, state: () => void): Work<Body> {
    const mark = this.analyser.facts.mark();
    state();
    const simple = yield* descend(this.body(body));
    this.analyser.facts.restore(mark);
    return simple;
  }

  private *body(body: Body, out: Statement[] = []): Work<Body> {
    for (const s of body) {
      if (s.kind === "let") this.declare(s, out);
      else if (s.kind === "for") yield* this.loop({ ...s, start: this.bound(s.start), end: this.bound(s.end) }, out);
      else if (s.kind === "if") yield* this.branch(s, out);
      else {
        const head = mapStatement(s, this.expr, same);
        out.push(hasBodies(s) ? yield* mapBodies(head, this.nested) : head);
      }
      if (out.length > 0 && jumps(out[out.length - 1]!)) break;
    }
    return out;
  }

  private bound(e: Expr): Expr {
    return e.kind === "literal" ? e : this.analyser.simplify(this.inline(e));
  }

  private declare(s: Extract<Statement, { kind: "let" }>, out: Statement[]): void {
    const { variable, mutable } = s;
    const value = this.expr(s.value);
    if (mutable) this.mutable.add(variable);
    else if (!isData(value) && value.lanes === 1 && this.isStable(value)) {
      const isPlain = value.type === "index" ? !somePart(value, isCompound) : !somePart(value, isData);
      if (isPlain && nodeCount(value) <= LARGEST_INLINED && canSpeculate(value)) {
        this.inlined.set(variable, value);
        return;
      }
    }
    if (!mutable && value.type === "index") this.analyser.facts.record(variable, this.analyser.bounds(value));
    out.push(value === s.value ? s : { ...s, value });
  }

  private *branch(s: Extract<Statement, { kind: "if" }>, out: Statement[]): Work<void> {
    const inlined = this.inline(s.condition);
    const condition = this.analyser.simplify(inlined);
    if (condition.kind === "literal") {
      yield* descend(this.body(condition.value ? s.ifTrue : s.ifFalse, out));
      return;
    }
    if (somePart(condition, isOpenQuestion)) this.unsettled++;
    const ifTrue = s.ifTrue.length > 0 ? yield* this.scoped(s.ifTrue, () => this.assume(condition, true)) : [];
    const ifFalse = s.ifFalse.length > 0 ? yield* this.scoped(s.ifFalse, () => this.assume(condition, false)) : [];
    if (ifTrue.length + ifFalse.length > 0) out.push({ kind: "if", condition, ifTrue, ifFalse });
    if (ifTrue.some(jumps)) this.assume(condition, false);
    else if (ifFalse.some(jumps)) this.assume(condition, true);
  }

  protected stateRange({ variable, start, end }: Loop): void {
    if (this.isStable(start) && this.isStable(end)) this.analyser.bindRange(variable, start, end);
  }

  /** The ends of `s` are already simple. */
  protected *loop(s: Loop, out: Statement[], state: () => void = () => this.stateRange(s)): Work<void> {
    const steps = stepsOf(s);
    if (steps === 0) return;
    if (steps === 1) {
      this.inlined.set(s.variable, s.start);
      yield* descend(this.body(s.body, out));
      return;
    }
    const body = yield* this.scoped(s.body, state);
    if (body.length > 0) out.push({ ...s, body });
  }
}

/** Simplifies indices and conditions under the facts of loops and branches, and removes the checks that they prove. */
export const simplifyLoops = (fn: LoopFunction): LoopFunction => new Simplifier().run(fn);

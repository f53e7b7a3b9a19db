// A loop is cut in three: the steps where every padding test, clamp and choice of source goes its usual way, and
// those before and after. The middle copy is simplified under that fact, which removes the tests, and a long end is
// cut again, which takes a concatenation apart piece by piece. Inner loops go first, since their tests cost most,
// until the copies have used up the function's allowance.
import {
  add,
  ceilDiv,
  constantOf,
  descend,
  type Expr,
  floorDiv,
  ge,
  type LoopFunction,
  lt,
  max,
  min,
  mul,
  neg,
  runWork,
  type Statement,
  type Variable,
  type Work,
} from "@residua/ir-core";
import { Copier, stepsOf } from "../copy.js";
import { append, type Body, isSlowLoop, type Loop, sizeOf, someStatement } from "../rewrite.js";
import { type Border, bordersOf } from "./borders.js";
import { Simplifier } from "./simplifier.js";

/** Copies may add this many nodes to a function, and `GROWTH` times its size on top. */
const ALLOWANCE = 600;
const GROWTH = 3;
/** A loop with fewer steps is left whole, and so is an end of one. */
const FEWEST_STEPS = 4;
/** As `FEWEST_STEPS`, where the cuts are known only at run time: the taps of a window stay together. */
const FEWEST_STEPS_CUT_AT_RUN_TIME = 12;
/** One clamp a step is worth removing only from a body with fewer nodes. */
const SMALL_BODY = 16;

const slackOf = ({ slope, rest }: Border, counter: Variable) => add(mul(counter, slope), rest);

interface Cuts {
  readonly from: Expr;
  readonly to: Expr;
  readonly borders: readonly Border[];
}

class Partitioner extends Simplifier {
  private readonly copier = new Copier();
  private spent = 0;
  private allowance: number | undefined;
  private isInCopy = false;

  constructor(private readonly original: Body) {
    super();
  }

  protected override *loop(s: Loop, out: Statement[]): Work<void> {
    const unsettled = this.unsettled;
    const simple: Statement[] = [];
    yield* super.loop(s, simple);
    const whole = simple[0];
    const hasTests = this.unsettled > unsettled && !this.isInCopy && s.mode === "serial";
    if (hasTests && whole?.kind === "for" && whole.variable === s.variable) yield* this.partition(whole, out);
    else append(out, simple);
  }

  private bordersWorthCutting(loop: Loop, size: number): readonly Border[] {
    const borders = bordersOf(loop, (e) => this.isStable(e));
    if (borders.some((border) => border.isRepeated)) return borders;
    const isWorthIt = borders.some((border) => !border.isClamp || size < SMALL_BODY);
    return isWorthIt && !someStatement(loop.body, isSlowLoop) ? borders : [];
  }

  /** The steps within all the borders, but for those that would leave none. */
  private cutsOf(loop: Loop, candidates: readonly Border[]): Cuts | undefined {
    let cuts: Cuts = { from: loop.start, to: loop.end, borders: [] };
    for (const border of candidates) {
      const { slope, rest } = border;
      const edge = this.analyser.simplify(slope > 0 ? ceilDiv(neg(rest), slope) : add(floorDiv(rest, -slope), 1));
      if (constantOf(edge) === undefined && (stepsOf(loop) ?? Infinity) < FEWEST_STEPS_CUT_AT_RUN_TIME) continue;
      const from = slope > 0 ? this.analyser.simplify(max(cuts.from, edge)) : cuts.from;
      const to = slope > 0 ? cuts.to : this.analyser.simplify(min(cuts.to, edge));
      if (stepsOf({ start: from, end: to }) !== 0) cuts = { from, to, borders: [...cuts.borders, border] };
    }
    return cuts.borders.length > 0 ? cuts : undefined;
  }

  private *partition(loop: Loop, out: Statement[]): Work<void> {
    const isCuttable = (stepsOf(loop) ?? Infinity) >= FEWEST_STEPS && this.isStable(add(loop.start, loop.end));
    const size = isCuttable ? sizeOf(loop.body) : Infinity;
    this.allowance ??= ALLOWANCE + GROWTH * sizeOf(this.original);
    const cuts =
      this.spent + 2 * size <= this.allowance ? this.cutsOf(loop, this.bordersWorthCutting(loop, size)) : undefined;
    if (!cuts) {
      out.push(loop);
      return;
    }
    const { borders } = cuts;
    const from =
      cuts.from === loop.start ? loop.start : this.analyser.simplify(min(cuts.from, max(loop.start, loop.end)));
    const to = cuts.to === loop.end ? loop.end : this.analyser.simplify(max(cuts.to, from));
    const isUsual = (counter: Variable) => borders.map((border) => ge(slackOf(border, counter), 0));
    const [lower, upper] = [borders.filter(({ slope }) => slope > 0), borders.filter(({ slope }) => slope < 0)];
    if (lower.length > 0) yield* this.peel(loop, loop.start, from, lower, out);
    append(out, yield* this.copyOver(loop, from, to, isUsual));
    if (upper.length > 0) yield* this.peel(loop, to, loop.end, upper, out);
  }

  /** Emits the steps from `start` to `end`, each of which is outside one of `borders`. */
  private *peel(loop: Loop, start: Expr, end: Expr, borders: readonly Border[], out: Statement[]): Work<void> {
    const isOutside = (counter: Variable) => (borders.length === 1 ? [lt(slackOf(borders[0]!, counter), 0)] : []);
    const copy = yield* this.copyOver(loop, start, end, isOutside);
    this.spent += sizeOf(copy);
    const rest = stepsOf({ start, end }) === 1 ? undefined : copy[0];
    if (rest?.kind === "for" && sizeOf(rest.body) < sizeOf(loop.body)) yield* descend(this.partition(rest, out));
    else append(out, copy);
  }

  private *copyOver(loop: Loop, start: Expr, end: Expr, factsOf: (counter: Variable) => readonly Expr[]): Work<Body> {
    const variable = this.copier.fresh(loop.variable);
    const copy: Loop = { ...loop, variable, start, end, body: runWork(this.copier.body(loop.body)) };
    const out: Statement[] = [];
    this.isInCopy = true;
    yield* super.loop(copy, out, () => {
      this.stateRange(stepsOf(copy) === undefined ? { ...loop, variable } : copy);
      for (const fact of factsOf(variable)) this.analyser.assume(fact);
    });
    this.isInCopy = false;
    return out;
  }
}

/** Simplifies as `simplifyLoops` does, and peels the borders off loops so that no test is left in their middle. */
export const partitionLoops = (fn: LoopFunction): LoopFunction => new Partitioner(fn.body).run(fn);

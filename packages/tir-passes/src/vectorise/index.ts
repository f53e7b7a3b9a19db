// A vector loop disappears: its body is emitted once, with whatever differs by lane as a vector. Indices and addresses
// stay scalar, as a first lane and a stride, so that adjacent accesses become one. Any part that has no vector form
// is done lane by lane, and a loop whose steps may depend on one another stays a loop.
import {
  add,
  int,
  type LoopFunction,
  mul,
  runWork,
  type Statement,
  StatementBuilder,
  type Variable,
  variable,
  type Work,
} from "@residua/ir-core";
import { Copier, stepsOf } from "../copy.js";
import { append, type Body, hasBodies, type Loop, mapBodies, someStatement } from "../rewrite.js";
import { withNarrowPromoted } from "./promote.js";
import {
  emitCombinations,
  type OuterUses,
  outerUses,
  type ReductionOp,
  type Shares,
  startOfShares,
} from "./reduction.js";
import { LoopVectoriser } from "./statements.js";
import { commonestWidth } from "./variance.js";

const NARROWEST_VECTOR_BYTES = 16;

/** A loop on the way to a vector loop, with the vectors of shares that live across it. */
interface Frame {
  readonly loop: Statement;
  uses?: OuterUses;
  readonly shares: Shares[];
}

function usesOf(frame: Frame): OuterUses {
  frame.uses ??= outerUses(frame.loop);
  return frame.uses;
}

class Vectoriser {
  private readonly frames: Frame[] = [];
  private readonly copier = new Copier();

  constructor(private readonly vectorBytes: number) {}

  *body(body: Body): Work<Body> {
    const out = new StatementBuilder();
    const inner = (nested: Body) => this.body(nested);
    for (const s of body) {
      if (s.kind !== "for" && s.kind !== "block") {
        out.emit(hasBodies(s) ? yield* mapBodies(s, inner) : s);
        continue;
      }
      const frame: Frame = { loop: s, shares: [] };
      this.frames.push(frame);
      const asks = s.kind === "for" && s.mode === "vector";
      const vectorised = asks ? this.vectorise(s, frame) : undefined;
      const steps = vectorised ?? [yield* mapBodies(asks ? { ...s, mode: "serial" } : s, inner)];
      this.frames.pop();
      for (const { target, op, vector } of frame.shares)
        out.emit({ kind: "let", variable: vector, value: startOfShares(target, op, vector.lanes), mutable: true });
      append(out.statements, steps);
      emitCombinations(out, frame.shares);
    }
    return out.statements;
  }

  /** The shares of a reduction are combined once, after the outermost loop that does nothing else with `target`. */
  private sharesOf(target: Variable, op: ReductionOp, lanes: number): Variable {
    const onlyReduces = (frame: Frame | undefined) =>
      frame !== undefined && !usesOf(frame).escapes && usesOf(frame).reductions.get(target) === op;
    let depth = this.frames.length - 1;
    while (onlyReduces(this.frames[depth - 1])) depth--;
    const { shares } = this.frames[depth]!;
    const known = shares.find((share) => share.target === target && share.vector.lanes === lanes);
    const vector = known?.vector ?? variable(`${target.name}_shares`, target.type, lanes);
    if (!known) shares.push({ target, op, vector });
    return vector;
  }

  private vectorise(loop: Loop, frame: Frame): Body | undefined {
    const steps = stepsOf(loop) ?? 0;
    const body = withNarrowPromoted(loop.body);
    const width = commonestWidth(body);
    // The largest power of two that divides the steps and fits a register.
    const lanes = Math.min(steps & -steps, this.vectorBytes / width);
    if (lanes * width < NARROWEST_VECTOR_BYTES) return undefined;
    const { reductions, assignsOthers, escapes } = usesOf(frame);
    if (assignsOthers || escapes) return undefined;

    const vectoriser = new LoopVectoriser({ ...loop, body }, lanes, width, this.copier);
    const shares = new Map<Variable, Variable>();
    for (const [target, op] of reductions)
      if (vectoriser.widener.fits(target) && target.type !== "bool")
        shares.set(target, this.sharesOf(target, op, lanes));
    if (steps === lanes) return vectoriser.run(loop.start, shares);
    const part = variable(`${loop.variable.name}_part`);
    const step = vectoriser.run(add(loop.start, mul(part, lanes)), shares);
    return [{ kind: "for", variable: part, start: int(0), end: int(steps / lanes), mode: "serial", body: step }];
  }
}

const asksForVectors = (s: Statement) => s.kind === "for" && s.mode === "vector";

/** Replaces each `vector` loop with vector operations for registers of `vectorBytes`. */
export function vectoriseLoops(fn: LoopFunction, vectorBytes: number): LoopFunction {
  if (!someStatement(fn.body, asksForVectors)) return fn;
  return { ...fn, body: runWork(new Vectoriser(vectorBytes).body(fn.body)) };
}

import {
  children,
  declaredBy,
  type Expr,
  isFloat,
  type LoopFunction,
  mapStatement,
  runWork,
  type Statement,
  type Variable,
  variable,
  type Work,
  withChildren,
} from "@residua/ir-core";
import { stepsOf } from "./copy.js";
import { needsItsGuard } from "./effects.js";
import { type LoopSummary, summariseLoops } from "./loop-summary.js";
import { type Body, hasBodies, mapBodies, same } from "./rewrite.js";

/** The level of what is made of literals alone. It costs nothing where it is. */
const CONSTANT = -1;
/** Each float or vector that leaves a loop holds a register all through it. */
const MOST_FLOATS_HELD = 8;

interface Scope {
  readonly out: Statement[];
  /** The outermost scopes that arithmetic, floats and guarded operations may move to from here. */
  readonly outermost: number;
  readonly outermostForFloats: number;
  outermostForGuarded: number;
  /** The innermost scope that is the body of a loop. Moving is worth it only to a scope outside that. */
  readonly loopBody: number;
  floatsHeld: number;
}

class Hoister {
  private readonly scopes: Scope[] = [];
  /** The outermost scope that has the value of each variable. Parameters belong to the first. */
  private readonly levels = new Map<Variable, number>();
  /** The outermost scope where the expression that was visited last could be evaluated. */
  private level = 0;
  private hasInvariant = false;
  private isInLazyArm = false;
  private count = 0;

  constructor(private readonly loops: ReadonlyMap<Statement, LoopSummary>) {}

  private enter(owner: Statement | undefined): Scope {
    const depth = this.scopes.length;
    const parent = this.scopes[depth - 1];
    const loop = owner && this.loops.get(owner);
    const surelyRuns = owner?.kind === "for" && (stepsOf(owner) ?? 0) > 0 && !loop!.writesMemory;
    const scope: Scope = {
      out: [],
      // Work in one arm of a branch may be rare.
      outermost: loop ? parent!.outermost : depth,
      outermostForFloats: loop && !loop.holdsRegisterTile ? parent!.outermostForFloats : depth,
      outermostForGuarded: surelyRuns ? parent!.outermostForGuarded : depth,
      loopBody: loop ? depth : (parent?.loopBody ?? 0),
      floatsHeld: 0,
    };
    this.scopes.push(scope);
    if (owner?.kind === "for") this.levels.set(owner.variable, depth);
    return scope;
  }

  *body(body: Body, owner?: Statement): Work<Body> {
    const depth = this.scopes.length;
    const scope = this.enter(owner);
    for (let i = 0; i < body.length; i++) {
      const s = body[i]!;
      if (s.kind === "let" && !s.mutable) {
        const value = this.withPartsMoved(s.value);
        const level = this.level === CONSTANT ? depth : (this.destination(value, this.level) ?? depth);
        this.levels.set(s.variable, level);
        this.scopes[level]!.out.push(
          value === s.value ? s : { kind: "let", variable: s.variable, value, mutable: false },
        );
      } else if (!hasBodies(s)) {
        scope.out.push(mapStatement(s, scope.loopBody > 0 ? this.whole : same, same));
        if (s.kind !== "store" && s.kind !== "assign")
          for (const v of declaredBy(s)) this.levels.set(v, s.kind === "let" ? Infinity : depth);
      } else if (this.loops.get(s)?.isRegisterTile) scope.out.push(s);
      else scope.out.push(yield* mapBodies(mapStatement(s, this.whole, same), (nested) => this.body(nested, s)));
      // What follows a branch or a call may never be reached.
      if (s.kind !== "let" && s.kind !== "assign") scope.outermostForGuarded = depth;
    }
    this.scopes.pop();
    return scope.out;
  }

  /** The scope that `e` should move to, if any. */
  private destination(e: Expr, level: number): number | undefined {
    const scope = this.scopes[this.scopes.length - 1]!;
    const holdsFloat = e.lanes > 1 || isFloat(e.type);
    const target = Math.max(level, holdsFloat ? scope.outermostForFloats : scope.outermost);
    if (target >= scope.loopBody) return undefined;
    return holdsFloat && scope.floatsHeld++ >= MOST_FLOATS_HELD ? undefined : target;
  }

  private moved(e: Expr, level: number): Expr {
    if (level === CONSTANT || e.kind === "variable" || e.kind === "size" || this.isInLazyArm) return e;
    const target = this.destination(e, level);
    if (target === undefined) return e;
    const name = variable(`fixed${this.count++}`, e.type, e.lanes);
    this.scopes[target]!.out.push({ kind: "let", variable: name, value: e, mutable: false });
    this.levels.set(name, target);
    return name;
  }

  private readonly whole = (e: Expr): Expr => this.moved(this.withPartsMoved(e), this.level);

  /** The outermost scope where `e` could be evaluated. It notes whether that is outside the loop for any operation in it. */
  private levelOf(e: Expr, scope: Scope): number {
    const { kind } = e;
    if (kind === "variable") return this.levels.get(e) ?? 0;
    if (kind === "literal" || kind === "segment") return CONSTANT;
    if (kind === "size") return 0;
    let level = needsItsGuard(e) ? scope.outermostForGuarded : CONSTANT;
    if (kind === "binary") level = Math.max(level, this.levelOf(e.a, scope), this.levelOf(e.b, scope));
    else {
      const operands = children(e);
      for (let i = 0; i < operands.length; i++) level = Math.max(level, this.levelOf(operands[i]!, scope));
    }
    if (level !== CONSTANT && level < scope.loopBody) this.hasInvariant = true;
    return level;
  }

  /** Most expressions have nothing to move, which is quicker to find out than to copy them. */
  private withPartsMoved(e: Expr): Expr {
    this.hasInvariant = false;
    this.level = this.levelOf(e, this.scopes[this.scopes.length - 1]!);
    return this.hasInvariant ? this.visit(e) : e;
  }

  /** Moves out the largest parts of `e` that can go further than `e` itself. */
  private visit(e: Expr): Expr {
    const scope = this.scopes[this.scopes.length - 1]!;
    const operands = children(e);
    if (operands.length === 0) {
      this.level = this.levelOf(e, scope);
      return e;
    }
    const wasInLazyArm = this.isInLazyArm;
    const parts: Expr[] = [];
    const levels: number[] = [];
    let level = !needsItsGuard(e) ? CONSTANT : scope.outermostForGuarded;
    const movable = e.kind === "select" && e.lazy ? 1 : operands.length;
    for (let i = 0; i < operands.length; i++) {
      this.isInLazyArm ||= i >= movable;
      parts.push(this.visit(operands[i]!));
      levels.push(this.level);
      level = Math.max(level, this.level);
    }
    this.isInLazyArm = wasInLazyArm;
    for (let i = 0; i < movable; i++)
      if (levels[i]! < Math.min(level, scope.loopBody)) parts[i] = this.moved(parts[i]!, levels[i]!);
    this.level = level;
    return parts.every((part, i) => part === operands[i]) ? e : withChildren(e, parts);
  }
}

/**
 * Moves what does not change out of loops. A load or a division leaves only a loop that is sure to evaluate it and
 * writes no memory. Register tiles are left as they are, and no float or vector is kept alive across one.
 */
export function hoistInvariants(fn: LoopFunction): LoopFunction {
  const loops = summariseLoops(fn.body);
  return loops.size === 0 ? fn : { ...fn, body: runWork(new Hoister(loops).body(fn.body)) };
}

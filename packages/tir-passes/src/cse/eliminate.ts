// One walk numbers every expression from its leaves up, then looks for repeats from its root down, so that the largest
// repeat is found first and its parts are not counted again. A second walk names each first occurrence that has a
// repeat. Nothing is evaluated earlier than the statement that evaluated it before, or outside the arm that held it.
import { Analyser } from "@residua/arith";
import {
  bodiesOf,
  children,
  type Expr,
  isFloat,
  type LoopFunction,
  mapStatement,
  operandsOf,
  runWork,
  type Statement,
  type Variable,
  variable,
  type Work,
  withChildren,
} from "@residua/ir-core";
import { writesMemory } from "../effects.js";
import { type LoopSummary, summariseLoops } from "../loop-summary.js";
import { type Body, hasBodies, mapBodies, same } from "../rewrite.js";
import { Numbering, type Value } from "./numbering.js";

/**
 * When two expressions count as one.
 * - `syntactic`: they are written alike.
 * - `associative`: they differ in the order of commutative operands, or in the grouping of integer operations.
 * - `simplified`: indices and conditions have the same normal form in the simplifier as well.
 */
export type NormalForm = "syntactic" | "associative" | "simplified";

interface Scope {
  isOpen: boolean;
}

interface Occurrence {
  readonly expr: Expr;
  readonly value: Value;
  readonly operands: readonly Occurrence[];
  /** The earlier occurrence that this one repeats. */
  original: Occurrence | undefined;
  isRepeated: boolean;
  name: Variable | undefined;
  /** Where it can be reused, and how many register tiles came before it. */
  scope: Scope | undefined;
  tilesBefore: number;
}

const NONE: readonly never[] = [];

function occurrenceOf(expr: Expr, value: Value, operands: readonly Occurrence[] = NONE): Occurrence {
  return {
    expr,
    value,
    operands,
    original: undefined,
    isRepeated: false,
    name: undefined,
    scope: undefined,
    tilesBefore: 0,
  };
}

const numberOf = (occurrence: Occurrence) => occurrence.value;

class Eliminator {
  private readonly numbering: Numbering;
  private readonly analyser: Analyser | undefined;
  /** A leaf is never named, so one occurrence serves for all its uses. */
  private readonly leaves = new Map<Expr, Occurrence>();
  /** As `leaves`, for mutable variables. It is emptied at each loop, which may have assigned any of them. */
  private readonly current = new Map<Expr, Occurrence>();
  private readonly mutable = new Set<Expr>();
  private readonly available = new Map<Value, Occurrence>();
  /** The operands of each statement, in the order of the walk. */
  private readonly roots: Occurrence[] = [];
  private memoryVersion = 0;
  private tiles = 0;
  private repeats = 0;
  private nextRoot = 0;
  private names = 0;

  constructor(
    private readonly loops: ReadonlyMap<Statement, LoopSummary>,
    normalForm: NormalForm,
  ) {
    this.numbering = new Numbering(normalForm !== "syntactic");
    this.analyser = normalForm === "simplified" ? new Analyser() : undefined;
  }

  run(body: Body): Body {
    runWork(this.scan(body));
    return this.repeats === 0 ? body : runWork(this.rebuild(body));
  }

  private leaf(e: Expr): Occurrence {
    let known = this.leaves.get(e) ?? this.current.get(e);
    if (!known) {
      known = occurrenceOf(e, e.kind === "variable" ? this.numbering.unknown(e) : this.numbering.of(e, NONE));
      (this.mutable.has(e) ? this.current : this.leaves).set(e, known);
    }
    return known;
  }

  private number(expr: Expr): Occurrence {
    const parts = children(expr);
    if (parts.length === 0) return this.leaf(expr);
    const operands = parts.map(this.numberOperand);
    const value =
      this.analyser && (expr.type === "index" || expr.type === "bool")
        ? this.numberPlainly(this.analyser.normalise(expr))
        : this.numbering.of(expr, operands.map(numberOf), expr.kind === "load" ? this.memoryVersion : 0);
    return occurrenceOf(expr, value, operands);
  }

  private readonly numberOperand = (part: Expr): Occurrence => this.number(part);

  private numberPlainly(e: Expr): Value {
    if (e.kind === "variable") return this.leaf(e).value;
    const numbers = children(e).map((part) => this.numberPlainly(part));
    return this.numbering.of(e, numbers, e.kind === "load" ? this.memoryVersion : 0);
  }

  /** @param scope Absent inside a lazy arm, where a value can be reused but not named. */
  private findRepeats(occurrence: Occurrence, scope: Scope | undefined): void {
    const { expr, value, operands } = occurrence;
    if (operands.length === 0 || value.isConstant) return;
    const known = this.available.get(value);
    const wouldCrossTile = known && known.tilesBefore < this.tiles && (expr.lanes > 1 || isFloat(expr.type));
    if (known?.scope?.isOpen && !wouldCrossTile) {
      occurrence.original = known;
      known.isRepeated = true;
      this.repeats++;
      return;
    }
    const isLazy = expr.kind === "select" && expr.lazy;
    for (let i = 0; i < operands.length; i++) this.findRepeats(operands[i]!, isLazy && i > 0 ? undefined : scope);
    if (!scope) return;
    occurrence.scope = scope;
    occurrence.tilesBefore = this.tiles;
    this.available.set(value, occurrence);
  }

  private forgetWhatLoopsChange(): void {
    this.memoryVersion++;
    this.current.clear();
  }

  private *scan(body: Body): Work<void> {
    const scope = { isOpen: true };
    for (let i = 0; i < body.length; i++) {
      const s = body[i]!;
      const loop = hasBodies(s) ? this.loops.get(s) : undefined;
      if (loop?.isRegisterTile) {
        this.tiles++;
        this.forgetWhatLoopsChange();
        continue;
      }
      let root: Occurrence | undefined;
      const operands = operandsOf(s);
      for (let at = 0; at < operands.length; at++) {
        root = this.number(operands[at]!);
        this.findRepeats(root, scope);
        this.roots.push(root);
      }
      if (s.kind === "let" && !s.mutable) {
        if (root!.operands.length > 0) root!.name = s.variable;
        this.leaves.set(s.variable, occurrenceOf(s.variable, root!.value));
      } else if (s.kind === "let" || s.kind === "assign") {
        this.mutable.add(s.variable);
        this.current.delete(s.variable);
      } else if (hasBodies(s)) {
        if (loop) this.forgetWhatLoopsChange();
        if (loop?.holdsRegisterTile) this.tiles++;
        for (const nested of bodiesOf(s)) yield this.scan(nested);
      } else if (writesMemory(s)) this.memoryVersion++;
    }
    scope.isOpen = false;
  }

  private write(occurrence: Occurrence, out: Statement[]): Expr {
    const { expr, operands, original } = occurrence;
    if (original) return original.name!;
    if (operands.length === 0) return expr;
    let parts: Expr[] | undefined;
    for (let i = 0; i < operands.length; i++) {
      const part = this.write(operands[i]!, out);
      if (part === operands[i]!.expr) continue;
      parts ??= children(expr).slice();
      parts[i] = part;
    }
    const value = parts ? withChildren(expr, parts) : expr;
    if (!occurrence.isRepeated || occurrence.name) return value;
    occurrence.name = variable(`common${this.names++}`, expr.type, expr.lanes);
    out.push({ kind: "let", variable: occurrence.name, value, mutable: false });
    return occurrence.name;
  }

  private readonly rebuild = (body: Body): Work<Body> => this.statements(body);

  private *statements(body: Body): Work<Body> {
    const out: Statement[] = [];
    const writeNext = () => this.write(this.roots[this.nextRoot++]!, out);
    for (let i = 0; i < body.length; i++) {
      const s = body[i]!;
      if (!hasBodies(s)) out.push(mapStatement(s, writeNext, same));
      else if (this.loops.get(s)?.isRegisterTile) out.push(s);
      else out.push(yield* mapBodies(mapStatement(s, writeNext, same), this.rebuild));
    }
    return out;
  }
}

/** Computes each value once where an earlier evaluation is sure to have happened. Register tiles are left as they are. */
export function eliminateCommonSubexpressions(fn: LoopFunction, normalForm: NormalForm = "associative"): LoopFunction {
  const body = new Eliminator(summariseLoops(fn.body), normalForm).run(fn.body);
  return body === fn.body ? fn : { ...fn, body };
}

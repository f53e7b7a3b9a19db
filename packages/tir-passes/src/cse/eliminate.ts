// One walk numbers every expression from its leaves up, then looks for repeats from its root down, so that the largest
// repeat is found first and its parts are not counted again. A second walk names each first occurrence that has a
// repeat. Nothing is evaluated earlier than the statement that evaluated it before, or outside the arm that held it.
import { Analyser } from "@residua/arith";
import {
  bodiesOf,
  children,
  descend,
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
}

interface Available {
  readonly occurrence: Occurrence;
  readonly scope: Scope;
  readonly tilesBefore: number;
}

const NO_OPERANDS: readonly Occurrence[] = [];

class Eliminator {
  private readonly numbering: Numbering;
  private readonly analyser: Analyser | undefined;
  private readonly values = new Map<Variable, Value>();
  /** As `values`, for mutable variables. It is emptied at each loop, which may have assigned any of them. */
  private readonly current = new Map<Variable, Value>();
  private readonly mutable = new Set<Variable>();
  private readonly available = new Map<Value, Available>();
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

  private valueOf(v: Variable): Value {
    const values = this.mutable.has(v) ? this.current : this.values;
    let value = values.get(v);
    if (!value) {
      value = this.numbering.unknown(v);
      values.set(v, value);
    }
    return value;
  }

  private number(expr: Expr): Occurrence {
    const { analyser } = this;
    const parts = children(expr);
    const operands = parts.length === 0 ? NO_OPERANDS : parts.map((part) => this.number(part));
    const numbers = operands.map((operand) => operand.value);
    let value: Value;
    if (expr.kind === "variable") value = this.valueOf(expr);
    else if (analyser && parts.length > 0 && (expr.type === "index" || expr.type === "bool"))
      value = this.numberPlainly(analyser.normalise(expr));
    else value = this.numbering.of(expr, numbers, expr.kind === "load" ? this.memoryVersion : 0);
    return { expr, value, operands, original: undefined, isRepeated: false, name: undefined };
  }

  private numberPlainly(e: Expr): Value {
    if (e.kind === "variable") return this.valueOf(e);
    const numbers = children(e).map((part) => this.numberPlainly(part));
    return this.numbering.of(e, numbers, e.kind === "load" ? this.memoryVersion : 0);
  }

  /** @param scope Absent inside a lazy arm, where a value can be reused but not named. */
  private findRepeats(occurrence: Occurrence, scope: Scope | undefined): void {
    const { expr, value, operands } = occurrence;
    if (operands.length === 0 || value.isConstant) return;
    const known = this.available.get(value);
    const wouldCrossTile = known && known.tilesBefore < this.tiles && (expr.lanes > 1 || isFloat(expr.type));
    if (known?.scope.isOpen && !wouldCrossTile) {
      occurrence.original = known.occurrence;
      known.occurrence.isRepeated = true;
      this.repeats++;
      return;
    }
    const isLazy = expr.kind === "select" && expr.lazy;
    for (let i = 0; i < operands.length; i++) this.findRepeats(operands[i]!, isLazy && i > 0 ? undefined : scope);
    if (scope) this.available.set(value, { occurrence, scope, tilesBefore: this.tiles });
  }

  private forgetWhatLoopsChange(): void {
    this.memoryVersion++;
    this.current.clear();
  }

  private *scan(body: Body): Work<void> {
    const scope = { isOpen: true };
    for (const s of body) {
      const loop = hasBodies(s) ? this.loops.get(s) : undefined;
      if (loop?.isRegisterTile) {
        this.tiles++;
        this.forgetWhatLoopsChange();
        continue;
      }
      let root: Occurrence | undefined;
      for (const operand of operandsOf(s)) {
        root = this.number(operand);
        this.findRepeats(root, scope);
        this.roots.push(root);
      }
      if (s.kind === "let" && !s.mutable) {
        root!.name = s.variable;
        this.values.set(s.variable, root!.value);
      } else if (s.kind === "let" || s.kind === "assign") {
        this.mutable.add(s.variable);
        this.current.delete(s.variable);
      } else if (hasBodies(s)) {
        if (loop) this.forgetWhatLoopsChange();
        if (loop?.holdsRegisterTile) this.tiles++;
        for (const nested of bodiesOf(s)) yield* descend(this.scan(nested));
      } else if (writesMemory(s)) this.memoryVersion++;
    }
    scope.isOpen = false;
  }

  private write(occurrence: Occurrence, out: Statement[]): Expr {
    const { expr, operands, original } = occurrence;
    if (original) return original.name!;
    if (operands.length === 0) return expr;
    const parts = operands.map((operand) => this.write(operand, out));
    const value = parts.every((part, i) => part === operands[i]!.expr) ? expr : withChildren(expr, parts);
    if (!occurrence.isRepeated || occurrence.name) return value;
    occurrence.name = variable(`common${this.names++}`, expr.type, expr.lanes);
    out.push({ kind: "let", variable: occurrence.name, value, mutable: false });
    return occurrence.name;
  }

  private readonly rebuild = (body: Body): Work<Body> => this.statements(body);

  private *statements(body: Body): Work<Body> {
    const out: Statement[] = [];
    const writeNext = () => this.write(this.roots[this.nextRoot++]!, out);
    for (const s of body) {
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

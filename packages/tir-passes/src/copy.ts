import {
  add,
  and,
  type BinaryOp,
  constantOf,
  descend,
  div,
  type Expr,
  eq,
  floorDiv,
  floorMod,
  int,
  type Label,
  le,
  lt,
  mapChildren,
  mapStatement,
  max,
  min,
  mod,
  mul,
  ne,
  not,
  or,
  type Statement,
  sub,
  type Variable,
  variable,
  type Work,
} from "@residua/ir-core";
import { type Body, hasBodies, type Loop, mapBodies, same } from "./rewrite.js";

const FOLDING: Partial<Record<BinaryOp, (a: Expr, b: Expr) => Expr>> = {
  ...{ add, sub, mul, div, mod, floorDiv, floorMod, min, max },
  ...{ eq, ne, lt, le, and, or },
};

/** A longer loop that asks to be unrolled stays a loop. */
const MOST_UNROLLED_STEPS = 1024;

/** Folds the top of `e` where its operands have become index or bool literals. */
export function foldTop(e: Expr): Expr {
  if (e.kind === "binary" && (e.a.kind === "literal" || e.b.kind === "literal"))
    return e.a.type === "index" || e.a.type === "bool" ? (FOLDING[e.op]?.(e.a, e.b) ?? e) : e;
  if (e.kind === "select" && e.condition.kind === "literal") return e.condition.value ? e.ifTrue : e.ifFalse;
  return e.kind === "unary" && e.op === "not" && e.a.kind === "literal" && e.type === "bool" ? not(e.a) : e;
}

/** The number of steps of a loop whose ends are literals. */
export function stepsOf(loop: Pick<Loop, "start" | "end">): number | undefined {
  const start = constantOf(loop.start);
  const end = constantOf(loop.end);
  return start === undefined || end === undefined ? undefined : Math.max(0, end - start);
}

/** Copies statements with fresh variables and labels, and folds what the replaced variables make constant. */
export class Copier {
  /** What stands for each variable. A copy of a declaration overwrites the entry of the copy before. */
  readonly values = new Map<Variable, Expr>();
  private readonly labels = new Map<Label, Label>();
  private copies = 0;

  /** @param unrolls Whether loops that ask to be unrolled are written out on the way. */
  constructor(private readonly unrolls = false) {}

  readonly expr = (e: Expr): Expr => {
    if (e.kind === "variable") return this.values.get(e) ?? e;
    if (e.kind === "literal") return e;
    const copy = mapChildren(e, this.expr);
    return copy === e ? e : foldTop(copy);
  };

  /** Variables hash by name, so each copy gets a name of its own. */
  readonly fresh = (v: Variable): Variable => {
    const copy = variable(`${v.name}_${this.copies++}`, v.type, v.lanes);
    this.values.set(v, copy);
    return copy;
  };

  *body(body: Body, out: Statement[] = []): Work<Statement[]> {
    for (const s of body) {
      if (hasBodies(s)) yield* this.nested(mapStatement(s, this.expr, same), out);
      else this.simple(s, out);
    }
    return out;
  }

  private *nested(s: Statement, out: Statement[]): Work<void> {
    if (s.kind === "if" && s.condition.kind === "literal") {
      yield* descend(this.body(s.condition.value ? s.ifTrue : s.ifFalse, out));
      return;
    }
    let head = s;
    if (s.kind === "for") {
      const steps = stepsOf(s);
      const most = this.unrolls && s.mode === "unrolled" ? MOST_UNROLLED_STEPS : 1;
      if (steps !== undefined && steps <= most) {
        for (let step = 0; step < steps; step++) {
          this.values.set(s.variable, int(constantOf(s.start)! + step));
          yield* descend(this.body(s.body, out));
        }
        return;
      }
      const mode = this.unrolls && s.mode === "unrolled" ? "serial" : s.mode;
      head = { ...s, mode, variable: this.fresh(s.variable) };
    } else if (s.kind === "block") {
      const label = { name: s.label.name };
      this.labels.set(s.label, label);
      head = { ...s, label };
    }
    out.push(yield* mapBodies(head, (body) => this.body(body)));
  }

  private simple(s: Statement, out: Statement[]): void {
    switch (s.kind) {
      case "let": {
        const value = this.expr(s.value);
        if (!s.mutable && value.kind === "literal") this.values.set(s.variable, value);
        else out.push({ kind: "let", variable: this.fresh(s.variable), value, mutable: s.mutable });
        return;
      }
      case "assign":
        out.push({ kind: "assign", variable: this.expr(s.variable) as Variable, value: this.expr(s.value) });
        return;
      case "break":
      case "continue":
        out.push({ kind: s.kind, label: this.labels.get(s.label) ?? s.label });
        return;
      case "call":
        out.push({ ...s, args: s.args.map(this.expr), results: s.results.map(this.fresh) });
        return;
      case "reserve":
        out.push({ ...s, bytes: this.expr(s.bytes), result: this.fresh(s.result) });
        return;
      case "clock":
        out.push({ ...s, result: this.fresh(s.result) });
        return;
      default:
        out.push(mapStatement(s, this.expr, same));
    }
  }
}

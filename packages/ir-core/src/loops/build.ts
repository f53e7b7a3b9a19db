import { type ExprLike, lift } from "../scalar/algebra.js";
import { int, variable } from "../scalar/build.js";
import type { Expr, Variable } from "../scalar/expr.js";
import type { LoopMode, Statement } from "./statement.js";

/** Collects statements in order. Each method that takes a callback nests what the callback emits. */
export class StatementBuilder {
  statements: Statement[] = [];

  emit(statement: Statement): void {
    this.statements.push(statement);
  }

  /** What `body` emits, kept apart from the rest. */
  collect(body: () => void): Statement[] {
    const outer = this.statements;
    const inner: Statement[] = [];
    this.statements = inner;
    body();
    this.statements = outer;
    return inner;
  }

  private declare(name: string, value: Expr, mutable: boolean): Variable {
    const declared = variable(name, value.type, value.lanes);
    this.emit({ kind: "let", variable: declared, value, mutable });
    return declared;
  }

  /** The value that `value` has now. */
  let(name: string, value: Expr): Expr {
    return value.kind === "literal" ? value : this.declare(name, value, false);
  }

  mutable(name: string, value: ExprLike): Variable {
    return this.declare(name, lift(value), true);
  }

  assign(target: Variable, value: ExprLike): void {
    this.emit({ kind: "assign", variable: target, value: lift(value, target) });
  }

  store(buffer: Expr, index: ExprLike, value: Expr): void {
    this.emit({ kind: "store", buffer, index: lift(index), value });
  }

  range(name: string, start: ExprLike, end: ExprLike, body: (i: Variable) => void, mode: LoopMode = "serial"): void {
    const counter = variable(name);
    const steps = this.collect(() => body(counter));
    this.emit({ kind: "for", variable: counter, start: lift(start), end: lift(end), mode, body: steps });
  }

  /** A loop from 0. One with a single step is just its body. */
  for(name: string, count: ExprLike, body: (i: Expr) => void, mode: LoopMode = "serial"): void {
    const end = lift(count);
    if (end.kind !== "literal" || end.value > 1) this.range(name, 0, end, body, mode);
    else if (end.value === 1) body(int(0));
  }

  if(condition: Expr, ifTrue: () => void, ifFalse: () => void = () => {}): void {
    if (condition.kind === "literal") (condition.value ? ifTrue : ifFalse)();
    else this.emit({ kind: "if", condition, ifTrue: this.collect(ifTrue), ifFalse: this.collect(ifFalse) });
  }

  while(condition: Expr, body: () => void): void {
    const label = { name: "while" };
    const ifTrue: Statement[] = [...this.collect(body), { kind: "continue", label }];
    this.emit({ kind: "block", label, body: [{ kind: "if", condition, ifTrue, ifFalse: [] }] });
  }

  call(name: string, args: readonly Expr[], results: readonly Variable[] = []): void {
    this.emit({ kind: "call", name, args, results });
  }
}

/** What a `parallel` statement does on one thread. */
export function tasksInTurn({ name, count, args }: Extract<Statement, { kind: "parallel" }>): Statement[] {
  const b = new StatementBuilder();
  const held = args.map((arg) => b.let("argument", arg));
  b.for("task", count, (task) => b.call(name, [task, int(0), ...held]));
  return b.statements;
}

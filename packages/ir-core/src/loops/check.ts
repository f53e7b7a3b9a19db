import type * as E from "fp-ts/lib/Either.js";
import { attempt, type Diagnostic, refuse } from "../diagnostic.js";
import { byteWidth, isFloat, type ScalarType } from "../dtype.js";
import type { Expr, Variable } from "../scalar/expr.js";
import { printExpr } from "../scalar/print.js";
import { children } from "../scalar/traverse.js";
import { descend, runWork, type Work } from "../trampoline.js";
import type { Label, LoopFunction, LoopProgram, Statement, ValueType } from "./statement.js";
import { bodiesOf, declaredBy, operandsOf } from "./traverse.js";

const scalar = (type: ScalarType): ValueType => ({ type, lanes: 1 });
const [INDEX, ADDRESS, BOOL] = [scalar("index"), scalar("address"), scalar("bool")] as const;
const printTypes = (types: readonly ValueType[]) => types.map((t) => `${t.type}x${t.lanes}`).join(", ") || "nothing";

class FunctionChecker {
  private readonly declared = new Set<Variable>();
  private readonly inScope = new Set<Variable>();
  private readonly mutable = new Set<Variable>();
  private readonly labels = new Set<Label>();

  constructor(
    private readonly fn: LoopFunction,
    private readonly callees: ReadonlyMap<string, LoopFunction> | undefined,
  ) {
    for (const param of fn.params) this.declare(param);
    runWork(this.body(fn.body));
  }

  private fail(message: string): never {
    return refuse(message, { kind: "node", name: this.fn.name });
  }

  private expect(what: string, found: readonly ValueType[], wanted: readonly ValueType[]): void {
    const same = (t: ValueType, i: number) => t.type === wanted[i]!.type && t.lanes === wanted[i]!.lanes;
    if (found.length !== wanted.length || !found.every(same))
      this.fail(`${what} takes ${printTypes(wanted)}, but got ${printTypes(found)}`);
  }

  private declare(v: Variable): void {
    if (this.declared.has(v)) this.fail(`${v.name} is declared twice`);
    this.declared.add(v);
    this.inScope.add(v);
  }

  private call(name: string, args: readonly ValueType[], results: readonly ValueType[]): void {
    if (!this.callees) return;
    const callee = this.callees.get(name) ?? this.fail(`there is no function ${name}`);
    this.expect(name, args, callee.params);
    this.expect(`the result of ${name}`, results, callee.results);
  }

  private expr(e: Expr): void {
    const operands = children(e);
    for (const operand of operands) this.expr(operand);
    if (e.lanes > 1 && (e.type === "index" || e.type === "address")) this.fail(`a vector cannot hold ${e.type}`);
    if (e.kind === "variable" && !this.inScope.has(e)) this.fail(`${e.name} is not in scope`);
    if (e.kind === "read" || e.kind === "reduce") this.fail(`${printExpr(e)} belongs to a tensor expression`);
    if (e.kind === "size" && this.callees) this.fail(`the size ${e.name} has no value in a program`);
    if (e.kind === "load" || e.kind === "offset") this.expect(e.kind, operands, [ADDRESS, INDEX]);
    if (e.kind === "apply") this.call(e.name, e.args, [e]);
    if (e.kind === "bitcast" && byteWidth(e.type) !== byteWidth(e.a.type))
      this.fail(`${e.a.type} and ${e.type} differ in width`);
    if (e.kind === "mulAdd") {
      if (!isFloat(e.type)) this.fail(`mulAdd takes floats, but got ${e.type}`);
      this.expect("mulAdd", operands, [e, e, e]);
    }
    if (e.kind === "select")
      this.expect("select", operands, [e.lazy || e.condition.lanes === 1 ? BOOL : { ...BOOL, lanes: e.lanes }, e, e]);
    if (e.kind === "pack")
      this.expect("pack", operands, Array(operands.length === 1 ? 1 : e.lanes).fill(scalar(e.type)));
    if (e.kind === "shuffle") {
      this.expect("shuffle", operands, [e.a, e.a]);
      if (e.picks.some((pick) => pick < 0 || pick >= 2 * e.a.lanes)) this.fail("a shuffle picks a lane out of range");
    }
  }

  private statement(s: Statement): void {
    const operands = operandsOf(s);
    for (const operand of operands) this.expr(operand);
    const takes = (...wanted: ValueType[]) => this.expect(s.kind, operands, wanted);
    switch (s.kind) {
      case "let":
        if (s.mutable) this.mutable.add(s.variable);
        this.expect(s.variable.name, operands, [s.variable]);
        break;
      case "assign":
        this.expr(s.variable);
        if (!this.mutable.has(s.variable)) this.fail(`${s.variable.name} is assigned, but is not mutable`);
        this.expect(s.variable.name, operands, [s.variable]);
        break;
      case "store":
        takes(ADDRESS, INDEX, s.value);
        break;
      case "for":
        takes(INDEX, INDEX);
        break;
      case "if":
        takes(BOOL);
        break;
      case "switch":
        takes(scalar("int32"));
        break;
      case "break":
      case "continue":
        if (!this.labels.has(s.label)) this.fail(`${s.kind} is outside the block ${s.label.name}`);
        break;
      case "call":
        this.call(s.name, s.args, s.results);
        break;
      case "parallel":
        this.expect(s.kind, [s.count], [INDEX]);
        this.call(s.name, [INDEX, INDEX, ...s.args], []);
        break;
      case "return":
        this.expect(s.kind, operands, this.fn.results);
        break;
      case "copy":
        takes(ADDRESS, ADDRESS, INDEX);
        break;
      case "clear":
        takes(ADDRESS, INDEX);
        break;
      case "prefetch":
        takes(ADDRESS);
        break;
      case "reserve":
        takes(scalar("int64"));
        break;
      case "block":
      case "abort":
      case "clock":
        break;
    }
  }

  private *body(body: readonly Statement[]): Work<void> {
    for (const s of body) {
      this.statement(s);
      for (const v of declaredBy(s)) this.declare(v);
      if (s.kind === "block") this.labels.add(s.label);
      for (const nested of bodiesOf(s)) yield* descend(this.body(nested));
      if (s.kind === "block") this.labels.delete(s.label);
      if (s.kind === "for") this.inScope.delete(s.variable);
    }
    for (const s of body) for (const v of declaredBy(s)) this.inScope.delete(v);
  }
}

/** Checks scopes, single declarations, labels and types. Sizes are allowed, and calls are taken on trust. */
export function checkLoopFunction(fn: LoopFunction): E.Either<Diagnostic, LoopFunction> {
  return attempt(() => {
    new FunctionChecker(fn, undefined);
    return fn;
  });
}

/** Checks each function, and that calls and exports agree with the functions that they name. */
export function checkLoopProgram(program: LoopProgram): E.Either<Diagnostic, LoopProgram> {
  return attempt(() => {
    const callees = new Map<string, LoopFunction>();
    for (const fn of program.functions) {
      if (callees.has(fn.name)) refuse(`two functions are named ${fn.name}`);
      callees.set(fn.name, fn);
    }
    for (const name of program.exports) {
      const fn = callees.get(name) ?? refuse(`there is no function ${name} to export`);
      if (fn.params.length + fn.results.length > 0) refuse(`the export ${name} has parameters or results`);
    }
    for (const fn of program.functions) new FunctionChecker(fn, callees);
    return program;
  });
}

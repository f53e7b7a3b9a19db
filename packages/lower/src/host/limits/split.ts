// Splits a function that is too long or too deeply nested for an engine or a C compiler to take in linear time. Runs
// of statements move out to functions of their own, inner ones first. A part that jumps to a label outside itself
// returns the number of that jump. Nothing recurses, so a variable that several parts share can have one fixed place.
import {
  bodiesOf,
  byteWidth,
  declaredBy,
  descend,
  type Expr,
  forEachStatement,
  int,
  type Label,
  type LoopFunction,
  load,
  lt,
  mapStatement,
  offset,
  operandsOf,
  replaceParts,
  runWork,
  type Statement,
  StatementBuilder,
  sub,
  type Variable,
  variable,
  WORKSPACE,
  type Work,
  withBodies,
} from "@residua/ir-core";
import type { Workspace } from "../emit/workspace.js";
import { int32, zeroOf } from "../records.js";
import { rewriteBody } from "./rewrite.js";
import { forEachVariable } from "./variables.js";

type Body = readonly Statement[];

const MOST_STATEMENTS = 2000;
const PART_STATEMENTS = 400;
const MOST_DEPTH = 48;

interface Measured<A> {
  readonly code: A;
  readonly count: number;
  readonly depth: number;
}

function together<A>(items: readonly Measured<A>[]): Measured<A[]> {
  return {
    code: items.map((item) => item.code),
    count: items.reduce((sum, item) => sum + item.count, 0),
    depth: items.reduce((most, item) => Math.max(most, item.depth), 0),
  };
}

class Splitter {
  readonly parts: LoopFunction[] = [];

  constructor(private readonly name: string) {}

  private moveOut(body: Body): Measured<Statement>[] {
    const own = new Set<Label>();
    forEachStatement(body, (s) => {
      if (s.kind === "block") own.add(s.label);
    });
    const jumps: (Statement & { kind: "break" | "continue" })[] = [];
    const inner = rewriteBody([...body, { kind: "return", values: [int32(0)] }], (s, code) => {
      if ((s.kind !== "break" && s.kind !== "continue") || own.has(s.label)) return code.emit(s);
      const known = jumps.findIndex((jump) => jump.kind === s.kind && jump.label === s.label);
      code.emit({ kind: "return", values: [int32(known < 0 ? jumps.push(s) : known + 1)] });
    });
    const name = `${this.name}_part_${this.parts.length}`;
    this.parts.push({ name, params: [], results: [{ type: "int32", lanes: 1 }], body: inner, inline: "never" });
    const exit = variable("exit", "int32");
    const statements: Statement[] = [{ kind: "call", name, args: [], results: [exit] }];
    if (jumps.length > 0)
      statements.push({ kind: "switch", selector: exit, cases: [[], ...jumps.map((jump) => [jump])] });
    return statements.map((code) => ({ code, count: 1, depth: 1 }));
  }

  private fit(statements: readonly Measured<Statement>[]): Measured<Body> {
    const whole = together(statements);
    if (whole.count <= MOST_STATEMENTS && whole.depth <= MOST_DEPTH) return whole;
    const calls: Measured<Statement>[] = [];
    let run: Statement[] = [];
    let count = 0;
    for (const statement of statements) {
      run.push(statement.code);
      count += statement.count;
      if (count < PART_STATEMENTS && statement !== statements.at(-1)) continue;
      calls.push(...this.moveOut(run));
      [run, count] = [[], 0];
    }
    return this.fit(calls);
  }

  /** A switch with too much in it becomes a choice between two smaller ones. */
  private compound(s: Statement, bodies: readonly Measured<Body>[]): Measured<Statement> {
    const { code, count, depth } = together(bodies);
    if (s.kind !== "switch" || count <= MOST_STATEMENTS || bodies.length <= 2)
      return {
        code: s.kind === "switch" ? { ...s, cases: code } : withBodies(s, code),
        count: count + 1,
        depth: depth + 1,
      };
    const middle = bodies.length >> 1;
    const low = this.fit([this.compound(s, bodies.slice(0, middle))]);
    const high = this.fit([this.compound({ ...s, selector: sub(s.selector, middle) }, bodies.slice(middle))]);
    return this.compound({ kind: "if", condition: lt(s.selector, middle), ifTrue: [], ifFalse: [] }, [low, high]);
  }

  *shorten(body: Body): Work<Measured<Body>> {
    const statements: Measured<Statement>[] = [];
    for (const s of body) {
      const bodies: Measured<Body>[] = [];
      if (s.kind !== "for") for (const nested of bodiesOf(s)) bodies.push(yield* descend(this.shorten(nested)));
      statements.push(bodies.length > 0 ? this.compound(s, bodies) : { code: s, count: 1, depth: 0 });
    }
    return this.fit(statements);
  }
}

/** Gives each variable that more than one of `functions` mentions a place in the workspace. */
function shareVariables(functions: readonly LoopFunction[], workspace: Workspace): LoopFunction[] {
  const homes = new Map<Variable, LoopFunction>();
  const places = new Map<Expr, Expr>();
  for (const fn of functions) {
    const mention = (mentioned: Variable) => {
      if (!homes.has(mentioned)) homes.set(mentioned, fn);
      if (homes.get(mentioned) === fn || places.has(mentioned)) return;
      places.set(mentioned, offset(WORKSPACE, int(workspace.claim(byteWidth(mentioned.type) * mentioned.lanes))));
    };
    fn.params.forEach(mention);
    forEachStatement(fn.body, (s) => {
      (s.kind === "assign" ? [s.variable] : declaredBy(s)).forEach(mention);
      for (const operand of operandsOf(s)) forEachVariable(operand, mention);
    });
  }
  const fetch = (e: Expr) =>
    replaceParts(e, (part) => (places.has(part) ? load(part.type, places.get(part)!, int(0), part.lanes) : undefined));
  const publish = (code: StatementBuilder, variables: readonly Variable[]) => {
    for (const shared of variables) if (places.has(shared)) code.store(places.get(shared)!, 0, shared);
  };
  return functions.map((fn) => {
    const start = new StatementBuilder();
    publish(start, fn.params);
    const body = rewriteBody(fn.body, (s, code) => {
      if ((s.kind === "let" || s.kind === "assign") && places.has(s.variable))
        return code.store(places.get(s.variable)!, 0, fetch(s.value));
      code.emit(mapStatement(s, fetch, (nested) => nested));
      publish(code, declaredBy(s));
    });
    return { ...fn, body: start.statements.concat(body) };
  });
}

function isWithinLimits(fn: LoopFunction): boolean {
  let count = 0;
  let level: readonly Body[] = [fn.body];
  for (let depth = 0; depth <= MOST_DEPTH && level.length > 0; depth++) {
    const statements = level.flat();
    count += statements.length;
    level = statements.flatMap(bodiesOf);
  }
  return level.length === 0 && count <= MOST_STATEMENTS;
}

export function splitFunction(fn: LoopFunction, workspace: Workspace): LoopFunction[] {
  if (isWithinLimits(fn)) return [fn];
  const done: Label = { name: "done" };
  const results = fn.results.map(({ type }) => variable("result", type));
  const breaking = rewriteBody(fn.body, (s, code) => {
    if (s.kind !== "return") return code.emit(s);
    for (const [i, value] of s.values.entries()) code.assign(results[i]!, value);
    code.emit({ kind: "break", label: done });
  });
  const splitter = new Splitter(fn.name);
  const body: Statement[] = [
    ...results.map(
      (result): Statement => ({ kind: "let", variable: result, value: zeroOf(result.type), mutable: true }),
    ),
    { kind: "block", label: done, body: runWork(splitter.shorten(breaking)).code },
    { kind: "return", values: results },
  ];
  return shareVariables([...splitter.parts, { ...fn, body }], workspace);
}

// Loop IR's statements as C. Control flow is written with braces, `break` and `continue` where those reach, and with
// `goto` where a jump leaves more than one loop or the nesting is too deep for a compiler.
import {
  add,
  constantOf,
  type Expr,
  jumps,
  type Label,
  type LoopFunction,
  lane,
  runWork,
  type Statement,
  StatementBuilder,
  tasksInTurn,
  type Work,
} from "@residua/ir-core";
import { type CallGraph, returnsDirectly } from "./call-graph.js";
import { Binding, converted, within } from "./code.js";
import { ExpressionPrinter, isMask } from "./expressions.js";
import type { Scope } from "./scope.js";

type Of<Kind> = Extract<Statement, { kind: Kind }>;
type Body = readonly Statement[];

/** Clang refuses braces nested 256 deep, so deeper control flow is written with jumps. */
const MAX_NESTING = 48;

/** The blocks that the keywords `break` and `continue` would reach. */
interface Nearest {
  readonly break?: Label | undefined;
  readonly continue?: Label | undefined;
}

const endsInJump = (body: Body) => body.length > 0 && jumps(body.at(-1)!);

export class StatementPrinter {
  private readonly expressions: ExpressionPrinter;
  private readonly labels = new Map<Label, { break?: string; continue?: string }>();

  constructor(
    private readonly scope: Scope,
    private readonly graph: CallGraph,
    private readonly fn: LoopFunction,
  ) {
    this.expressions = new ExpressionPrinter(scope);
  }

  printBody(): void {
    const { name, body, results } = this.fn;
    runWork(this.list(body, {}));
    if (endsInJump(body)) return;
    if (results.length > 0) this.scope.line("__builtin_unreachable();");
    else if (this.graph.mayAbort.has(name)) this.scope.line("return true;");
  }

  private text(e: Expr): string {
    return this.expressions.print(e).text;
  }

  private get isDeep(): boolean {
    return this.scope.depth > MAX_NESTING;
  }

  private *list(body: Body, nearest: Nearest): Work<void> {
    for (const s of body) {
      const nested = this.statement(s, nearest);
      if (nested) yield nested;
    }
  }

  private *indented(body: Body, nearest: Nearest, last?: string): Work<void> {
    this.scope.depth++;
    yield* this.list(body, nearest);
    if (last && !endsInJump(body)) this.scope.line(last);
    this.scope.depth--;
  }

  /** Gives the work that remains, if `s` has lists nested in it. */
  private statement(s: Statement, nearest: Nearest): Work<void> | undefined {
    const { scope, expressions } = this;
    switch (s.kind) {
      case "let": {
        const value = this.text(s.value);
        scope.line(`${scope.declare(s.variable, expressions.typeOf(s.value))} = ${value};`);
        break;
      }
      case "assign": {
        const { name, type } = scope.local(s.variable);
        if (s.value !== s.variable) scope.line(`${name} = ${expressions.as(type, s.value).text};`);
        break;
      }
      case "store":
        return this.store(s);
      case "for":
        return this.for(s, nearest);
      case "block":
        return this.block(s, nearest);
      case "if":
        return this.if(s, nearest);
      case "switch":
        return this.switch(s, nearest);
      case "break":
      case "continue":
        scope.line(this.jump(s, nearest));
        break;
      case "call":
        this.call(s);
        break;
      case "parallel":
        return this.parallel(s);
      case "return":
        this.return(s.values);
        break;
      case "abort":
        scope.line("return false;");
        break;
      case "copy":
        this.fill(s.bytes, (bytes) => `__builtin_memmove(${this.text(s.to)}, ${this.text(s.from)}, ${bytes});`);
        break;
      case "clear":
        this.fill(s.bytes, (bytes) => `__builtin_memset(${this.text(s.to)}, 0, ${bytes});`);
        break;
      case "prefetch":
        scope.line(`__builtin_prefetch(${this.text(s.address)}, 0, 2);`);
        break;
      case "reserve":
      case "clock": {
        const args = s.kind === "reserve" ? `context, ${this.text(s.bytes)}` : "";
        scope.line(`${scope.declare(s.result)} = context->${s.kind}(${args});`);
        break;
      }
      default:
        s satisfies never;
    }
    return undefined;
  }

  private fill(bytes: Expr, call: (bytes: string) => string): void {
    const count = this.expressions.print(bytes);
    this.scope.line(call(bytes.kind === "literal" ? count.text : converted("size_t", count).text));
  }

  private store({ buffer, index, value }: Of<"store">): Work<void> | undefined {
    if (isMask(value)) {
      const b = new StatementBuilder();
      const [start, first, mask] = [b.let("start", buffer), b.let("first", index), b.let("mask", value)];
      for (let i = 0; i < value.lanes; i++) b.store(start, add(first, i), lane(mask, i));
      return this.list(b.statements, {});
    }
    const code = this.expressions.print(value);
    const stored = value.type === "address" ? converted("uintptr_t", code) : code;
    this.scope.line(`${this.expressions.place(value, buffer, index).text} = ${stored.text};`);
    return undefined;
  }

  private jump({ kind, label }: Of<"break" | "continue">, nearest: Nearest): string {
    if (nearest[kind] === label) return `${kind};`;
    const names = this.labels.get(label)!;
    names[kind] ??= this.scope.fresh(`${kind === "break" ? "after" : "next"} ${label.name}`);
    return `goto ${names[kind]};`;
  }

  private *for(s: Of<"for">, nearest: Nearest): Work<void> {
    const { scope } = this;
    const [start, limit] = [this.text(s.start), this.text(s.end)];
    const end = constantOf(s.end) === undefined ? scope.fresh("end") : limit;
    const declaration = `${scope.declare(s.variable)} = ${start}${end === limit ? "" : `, ${end} = ${limit}`}`;
    const counter = scope.read(s.variable);
    if (this.isDeep) {
      const [top, after] = [scope.fresh("loop"), scope.fresh("after loop")];
      scope.line(`${declaration};`);
      scope.line(`${top}: if (${counter} >= ${end}) goto ${after};`);
      yield* this.list(s.body, nearest);
      scope.line(`${counter}++;`);
      scope.line(`goto ${top};`);
      scope.line(`${after}:;`);
      return;
    }
    scope.line(`for (${declaration}; ${counter} < ${end}; ${counter}++) {`);
    yield* this.indented(s.body, {});
    scope.line("}");
  }

  private *block({ label, body }: Of<"block">, nearest: Nearest): Work<void> {
    const { scope } = this;
    const names: { break?: string; continue?: string } = {};
    this.labels.set(label, names);
    if (!this.graph.continued.has(label)) yield* this.list(body, nearest);
    else if (this.isDeep) {
      names.continue = scope.fresh(label.name);
      scope.line(`${names.continue}:;`);
      yield* this.list(body, nearest);
    } else {
      scope.line("for (;;) {");
      yield* this.indented(body, { break: label, continue: label }, "break;");
      if (names.continue) scope.line(`${names.continue}:;`);
      scope.line("}");
    }
    if (names.break) scope.line(`${names.break}:;`);
  }

  private *if({ condition, ifTrue, ifFalse }: Of<"if">, nearest: Nearest): Work<void> {
    const { scope } = this;
    const test = this.expressions.print(condition);
    if (this.isDeep) {
      const [otherwise, after] = [scope.fresh("else"), scope.fresh("after if")];
      scope.line(`if (!${within(test, Binding.prefix)}) goto ${otherwise};`);
      yield* this.list(ifTrue, nearest);
      scope.line(`goto ${after};`);
      scope.line(`${otherwise}:;`);
      yield* this.list(ifFalse, nearest);
      scope.line(`${after}:;`);
      return;
    }
    scope.line(`if (${test.text}) {`);
    yield* this.indented(ifTrue, nearest);
    if (ifFalse.length > 0) scope.line("} else {");
    yield* this.indented(ifFalse, nearest);
    scope.line("}");
  }

  private *switch({ selector, cases }: Of<"switch">, nearest: Nearest): Work<void> {
    const { scope } = this;
    const heading = (i: number) => (i === cases.length - 1 ? "default" : `case ${i}`);
    scope.line(`switch ((int32_t)${within(this.expressions.print(selector), Binding.prefix)}) {`);
    if (!this.isDeep) {
      for (const [i, body] of cases.entries()) {
        scope.line(`${heading(i)}: {`);
        yield* this.indented(body, { continue: nearest.continue }, "break;");
        scope.line("}");
      }
      scope.line("}");
      return;
    }
    const [starts, after] = [cases.map(() => scope.fresh("case")), scope.fresh("after switch")];
    for (const [i, start] of starts.entries()) scope.line(`${heading(i)}: goto ${start};`);
    scope.line("}");
    for (const [i, body] of cases.entries()) {
      scope.line(`${starts[i]}:;`);
      yield* this.list(body, nearest);
      scope.line(`goto ${after};`);
    }
    scope.line(`${after}:;`);
  }

  private call({ name, args, results }: Of<"call">): void {
    const { scope, graph } = this;
    const given = this.expressions.arguments(args);
    if (returnsDirectly(graph, name, results.length)) {
      scope.line(`${scope.declare(results[0]!)} = ${scope.callOf(name, given)};`);
      return;
    }
    for (const result of results) scope.line(`${scope.declare(result)} = {0};`);
    const call = scope.callOf(name, [...given, ...results.map((result) => `&${scope.read(result)}`)]);
    scope.line(graph.mayAbort.has(name) ? `if (!${call}) return false;` : `${call};`);
  }

  private parallel(s: Of<"parallel">): Work<void> | undefined {
    const { name, count, args } = s;
    if (!this.graph.tasks.has(name)) return this.list(tasksInTurn(s), {});
    const type = `arguments_${name}`;
    const given =
      args.length > 0 ? `&(${type}){${this.expressions.arguments(args).join(", ")}}, sizeof(${type})` : "0, 0";
    this.scope.line(`context->parallel(context, task_${name}, ${given}, ${this.text(count)});`);
    return undefined;
  }

  private return(values: readonly Expr[]): void {
    const { scope, graph, fn } = this;
    const texts = this.expressions.arguments(values);
    if (returnsDirectly(graph, fn.name, values.length)) scope.line(`return ${texts[0]};`);
    else {
      for (const [i, text] of texts.entries()) scope.line(`*result${i} = ${text};`);
      scope.line(graph.mayAbort.has(fn.name) ? "return true;" : "return;");
    }
  }
}

import { load } from "../scalar/build.js";
import type { Expr, Variable } from "../scalar/expr.js";
import { printExpr } from "../scalar/print.js";
import { descend, runWork, type Work } from "../trampoline.js";
import type { Label, LoopFunction, LoopProgram, Statement, ValueType } from "./statement.js";
import { operandsOf } from "./traverse.js";

/** Indentation stops growing here, so that the text stays linear in the program. */
const DEEPEST_INDENT = 40;

const printValueType = ({ type, lanes }: ValueType) => (lanes === 1 ? type : `${type}x${lanes}`);

class LoopPrinter {
  readonly lines: string[] = [];
  private readonly names = new Map<Label, string>();
  private readonly uses = new Map<string, number>();

  private readonly name = (named: Label): string => {
    let name = this.names.get(named);
    if (name === undefined) {
      const earlier = this.uses.get(named.name) ?? 0;
      this.uses.set(named.name, earlier + 1);
      name = earlier === 0 ? named.name : `${named.name}.${earlier}`;
      this.names.set(named, name);
    }
    return name;
  };

  private expr = (e: Expr): string => printExpr(e, this.name);
  private list = (exprs: readonly Expr[]): string => exprs.map(this.expr).join(", ");
  readonly declaration = (v: Variable): string => `${this.name(v)}: ${printValueType(v)}`;

  private line(depth: number, text: string): void {
    this.lines.push("  ".repeat(Math.min(depth, DEEPEST_INDENT)) + text);
  }

  private *braces(depth: number, head: string, body: readonly Statement[]): Work<void> {
    this.line(depth, `${head} {`);
    yield* descend(this.body(body, depth + 1));
  }

  *body(body: readonly Statement[], depth: number): Work<void> {
    for (const s of body) {
      if (s.kind === "for") {
        const mode = s.mode === "serial" ? "" : `${s.mode} `;
        const head = `${mode}for ${this.name(s.variable)} in ${this.expr(s.start)} .. ${this.expr(s.end)}`;
        yield* this.braces(depth, head, s.body);
      } else if (s.kind === "block") {
        yield* this.braces(depth, `${this.name(s.label)}:`, s.body);
      } else if (s.kind === "if") {
        yield* this.braces(depth, `if ${this.expr(s.condition)}`, s.ifTrue);
        if (s.ifFalse.length > 0) yield* this.braces(depth, "} else", s.ifFalse);
      } else if (s.kind === "switch") {
        this.line(depth, `switch ${this.expr(s.selector)} {`);
        for (const [i, nested] of s.cases.entries()) {
          this.line(depth, `case ${i}:`);
          yield* descend(this.body(nested, depth + 1));
        }
      } else {
        this.line(depth, this.simple(s));
        continue;
      }
      this.line(depth, "}");
    }
  }

  private simple(s: Exclude<Statement, { kind: "for" | "block" | "if" | "switch" }>): string {
    switch (s.kind) {
      case "let":
        return `${s.mutable ? "var" : "let"} ${this.declaration(s.variable)} = ${this.expr(s.value)}`;
      case "assign":
        return `${this.name(s.variable)} = ${this.expr(s.value)}`;
      case "store":
        return `${this.expr(load(s.value.type, s.buffer, s.index, s.value.lanes))} = ${this.expr(s.value)}`;
      case "break":
      case "continue":
        return `${s.kind} ${this.name(s.label)}`;
      case "call": {
        const results = s.results.length > 0 ? `let ${s.results.map(this.declaration).join(", ")} = ` : "";
        return `${results}call ${s.name}(${this.list(s.args)})`;
      }
      case "parallel":
        return `parallel ${this.expr(s.count)} of ${s.name}(${this.list(s.args)})`;
      case "return":
        return `return ${this.list(s.values)}`.trimEnd();
      case "abort":
        return "abort";
      case "copy":
      case "clear":
      case "prefetch":
        return `${s.kind}(${this.list(operandsOf(s))})`;
      case "reserve":
        return `let ${this.declaration(s.result)} = reserve(${this.expr(s.bytes)})`;
      case "clock":
        return `let ${this.declaration(s.result)} = clock()`;
    }
  }
}

/** For reading only. Variables that share a name are told apart by a suffix. */
export function printLoopFunction(fn: LoopFunction): string {
  const printer = new LoopPrinter();
  const results = fn.results.length > 0 ? ` -> ${fn.results.map(printValueType).join(", ")}` : "";
  const head = `fn ${fn.name}(${fn.params.map(printer.declaration).join(", ")})${results} {`;
  runWork(printer.body(fn.body, 1));
  return `${[head].concat(printer.lines).join("\n")}\n}\n`;
}

export function printLoopProgram(program: LoopProgram): string {
  const memory = `${program.constantBytes} bytes of constants, ${program.workspaceBytes} of workspace`;
  const functions = program.functions.map(
    (fn) => (program.exports.includes(fn.name) ? "export " : "") + printLoopFunction(fn),
  );
  return [`// threads: ${program.threads}; ${memory}\n`].concat(functions).join("\n");
}

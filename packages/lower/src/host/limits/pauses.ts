// A JIT puts optimised code in place only between calls, so one long loop would run to its end in the first, slow
// code. The loop therefore pauses every so often: it saves its registers and returns, and its caller calls it again.
import {
  type Expr,
  eq,
  FALSE,
  type Label,
  type LoopFunction,
  type Statement,
  StatementBuilder,
  sub,
  TRUE,
  type Variable,
  variable,
} from "@residua/ir-core";
import { SLOT_BYTES } from "@residua/runtime";
import type { Workspace } from "../emit/workspace.js";
import { int32, loadAt, storeAt, zeroOf } from "../records.js";
import { rewriteBody } from "./rewrite.js";

const TURNS_BETWEEN_PAUSES = 20_000;

export class Pauses {
  private readonly fuel = variable("fuel", "int32");
  private readonly label: Label = { name: "pause" };

  constructor(private readonly workspace: Workspace) {}

  private slot(i: number): Expr {
    return this.workspace.shared(`paused ${i}`, SLOT_BYTES);
  }

  /** For a point at which only the carried registers matter. */
  countTurn(): Statement[] {
    const code = new StatementBuilder();
    code.assign(this.fuel, sub(this.fuel, 1));
    code.if(eq(this.fuel, 0), () => code.emit({ kind: "break", label: this.label }));
    return code.statements;
  }

  /** `loop`, after the declarations in `code`, with one more result: whether it ran to its end. */
  allow(loop: LoopFunction, code: StatementBuilder, carried: readonly Variable[]): LoopFunction {
    const body = rewriteBody(loop.body, (s, rewritten) =>
      rewritten.emit(s.kind === "return" ? { ...s, values: [...s.values, TRUE] } : s),
    );
    code.emit({ kind: "let", variable: this.fuel, value: int32(TURNS_BETWEEN_PAUSES), mutable: true });
    code.emit({ kind: "block", label: this.label, body });
    for (const [i, register] of carried.entries()) storeAt(code, this.slot(i), 0, register);
    code.emit({ kind: "return", values: [...loop.results.map(({ type }) => zeroOf(type)), FALSE] });
    return { ...loop, results: [...loop.results, { type: "bool", lanes: 1 }], body: code.statements, inline: "never" };
  }

  /** Repeats `call` from where it paused, and then does `leave`. */
  callToEnd(call: Extract<Statement, { kind: "call" }>, leave: Statement): Statement[] {
    const code = new StatementBuilder();
    const carried = call.args.map((arg) => code.mutable("carried", arg));
    const body = code.collect(() => {
      const ended = variable("ended", "bool");
      code.call(call.name, carried, [...call.results, ended]);
      code.if(ended, () => code.emit(leave));
      for (const [i, register] of carried.entries()) code.assign(register, loadAt(register.type, this.slot(i), 0));
      code.emit({ kind: "continue", label: this.label });
    });
    return [...code.statements, { kind: "block", label: this.label, body }];
  }
}

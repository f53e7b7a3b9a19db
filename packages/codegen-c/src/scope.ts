import type { ValueType, Variable } from "@residua/ir-core";
import type { Unit } from "./unit.js";

interface Local {
  readonly name: string;
  /** A mask keeps the width of the comparison that made it. */
  readonly type: ValueType;
  readonly line: number;
  read: boolean;
}

/** The names and the lines of one function, while it is written. */
export class Scope {
  private readonly locals = new Map<Variable, Local>();
  private readonly declared: Local[] = [];
  private readonly counts = new Map<string, number>();
  private readonly lines: string[] = [""];
  readonly segments: Set<string> = new Set();
  depth = 1;

  constructor(
    readonly unit: Unit,
    /** The text of a call. */
    readonly callOf: (name: string, args: readonly string[]) => string,
  ) {}

  /** A hint may be a user's text. The number at the end keeps it apart from keywords, macros and helpers. */
  fresh(hint: string): string {
    const words = hint.toLowerCase().match(/[a-z][a-z0-9]*/g) ?? ["v"];
    const stem = words
      .join("_")
      .slice(0, 24)
      .replace(/^(fn|residua|task|arguments)_/, "$1");
    const count = this.counts.get(stem) ?? 0;
    this.counts.set(stem, count + 1);
    return `${stem}_${count}`;
  }

  /** Gives the declaration, for the next line. A parameter is declared before any line. */
  declare(variable: Variable, type: ValueType = variable, parameter = false): string {
    const local = { name: this.fresh(variable.name), type, line: parameter ? 0 : this.lines.length, read: false };
    this.locals.set(variable, local);
    this.declared.push(local);
    return this.unit.declaration(type, local.name);
  }

  local(variable: Variable): { readonly name: string; readonly type: ValueType } {
    const local = this.locals.get(variable);
    if (!local) throw new Error(`${variable.name} is used outside its scope`);
    return local;
  }

  read(variable: Variable): string {
    const local = this.local(variable) as Local;
    local.read = true;
    return local.name;
  }

  line(text: string): void {
    this.lines.push("  ".repeat(this.depth) + text);
  }

  /** The body. Segments are read from the context once, since any store might otherwise have changed them. */
  text(): string {
    for (const { name, line, read } of this.declared) if (!read) this.lines[line] += ` (void)${name};`;
    const segments = [...this.segments].sort().map((name) => `  char *const ${name} = context->${name};`);
    return [...segments, this.lines[0] && ` ${this.lines[0]}`, ...this.lines.slice(1)].filter(Boolean).join("\n");
  }
}

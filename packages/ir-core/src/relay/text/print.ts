import type { TensorBytes } from "../../tensor-value.js";
import { descend, runWork, type Work } from "../../trampoline.js";
import type { Atom, AttributeValue, Block, DataDefinition, Func, Local, Module, Pattern, Term } from "../module.js";
import { tailOf } from "../traverse.js";
import type { Type, TypeParameter } from "../type.js";
import { printFloat, printLiteral } from "./literals.js";
import { CONSTANT_KEY, printMetadata } from "./metadata.js";
import { VERSION } from "./parse-definitions.js";
import { printApplied, printDim, printTuple, printType } from "./print-type.js";

export interface PrintOptions {
  /** Whether to end with the section that holds the constants, without which the text does not read back. */
  readonly metadata?: boolean;
}

/** Deeper blocks are not indented further, so that the text stays linear in the program. */
const DEEPEST_INDENT = 32;

/** Gives each thing a name of its own, close to its hint. */
class Namer<Key> {
  private readonly names = new Map<Key, string>();
  private readonly counts = new Map<string, number>();

  exact(key: Key, hint: string): string {
    let name = hint;
    for (let count = this.counts.get(hint) ?? 1; this.counts.has(name); count++) {
      name = `${hint}${/\d$/.test(hint) ? "_" : ""}${count}`;
      this.counts.set(hint, count + 1);
    }
    this.counts.set(name, 1);
    this.names.set(key, name);
    return name;
  }

  of(key: Key, hint: string): string {
    return this.names.get(key) ?? this.exact(key, hint.replace(/\W+/g, "_").replace(/^(?=\d|$)/, "v"));
  }
}

/** Quotes keep a parameter named `t.0` apart from a projection. */
export const printVariable = (name: string): string => `%${/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name)}`;

function printAttribute(value: AttributeValue): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return value.includes('"') ? `'${value}'` : `"${value}"`;
  if (typeof value === "object") return "kind" in value ? printDim(value) : `[${value.map(printAttribute).join(", ")}]`;
  const whole = typeof value === "bigint" || (Number.isSafeInteger(value) && !Object.is(value, -0));
  return whole ? `${value}` : `${printFloat(value, "float64")}f`;
}

class Printer {
  readonly lines = [`#[version = ${VERSION}]`];
  readonly constants: TensorBytes[] = [];
  private readonly constantTexts = new Map<TensorBytes, string>();
  private readonly globals = new Namer<string>();
  private locals = new Namer<Local>();
  private typeParams = new Namer<TypeParameter>();
  /** An instance has no spelling of its own: its uses name the generic function. */
  private readonly instances = new Map<Atom, Atom>();

  constructor(private readonly module: Module) {
    for (const name of module.functions.keys()) if (/^\w+(\/\w+)*$/.test(name)) this.globals.exact(name, name);
  }

  private line(depth: number, text: string): void {
    this.lines.push("  ".repeat(Math.min(depth, DEEPEST_INDENT)) + text);
  }

  private readonly type = (type: Type): string =>
    printType(type, (param) => {
      const hint = this.module.types.has(param.name) ? `${param.name}_` : param.name;
      return this.typeParams.of(param, hint);
    });

  private generics(params: readonly TypeParameter[]): string {
    return params.length > 0 ? `[${params.map(this.type).join(", ")}]` : "";
  }

  private readonly atom = (atom: Atom): string => {
    if (atom.kind === "global") return `@${this.globals.of(atom.name, atom.name)}`;
    if (atom.kind === "local") {
      const generic = this.instances.get(atom);
      if (generic) return this.atom(generic);
      const name = this.locals.of(atom, atom.name);
      return printVariable(name);
    }
    const text =
      this.constantTexts.get(atom.value) ??
      printLiteral(atom.value) ??
      `meta[${CONSTANT_KEY}][${this.constants.push(atom.value) - 1}]`;
    this.constantTexts.set(atom.value, text);
    return text;
  };

  private readonly binder = (local: Local): string =>
    local.type.kind === "unknown" ? this.atom(local) : `${this.atom(local)}: ${this.type(local.type)}`;

  private readonly pattern = (pattern: Pattern): string => {
    if (pattern.kind === "wildcard") return "_";
    if (pattern.kind === "bind") return this.atom(pattern.local);
    const fields = pattern.fields.map(this.pattern);
    return pattern.kind === "tuple" ? printTuple(fields) : printApplied(pattern.ctor, fields);
  };

  data({ name, typeParams, constructors }: DataDefinition): void {
    this.typeParams = new Namer();
    const head = `type ${name}${this.generics(typeParams)}`;
    const cases = constructors.map((ctor) => `  ${printApplied(ctor.name, ctor.fields.map(this.type))},\n`);
    this.lines.push("", `${head} {\n${cases.join("")}}`);
  }

  definition(name: string, fn: Func): void {
    this.locals = new Namer();
    this.typeParams = new Namer();
    if (name === "main") for (const param of fn.params) this.locals.exact(param, param.name);
    this.lines.push("");
    runWork(this.function(fn, `def @${this.globals.of(name, name)}`, "", 0));
  }

  private *function(fn: Func, before: string, after: string, depth: number): Work<void> {
    const head = `${this.generics(fn.typeParams)}(${fn.params.map(this.binder).join(", ")})`;
    const result = fn.resultType.kind === "unknown" ? "" : ` -> ${this.type(fn.resultType)}`;
    this.line(depth, `${before}${head}${result} {`);
    yield* descend(this.block(fn.body, depth + 1));
    this.line(depth, `}${after}`);
  }

  private *block(block: Block, depth: number): Work<void> {
    const last = tailOf(block);
    // A function keeps its name, since it may call itself.
    const tail = last?.term.kind === "lambda" || last?.term.kind === "instantiate" ? undefined : last;
    for (const binding of block.bindings) {
      const { local, term } = binding;
      if (term.kind === "instantiate") this.instances.set(local, term.generic);
      else if (binding === tail) yield* this.term(term, "", "", depth);
      else
        yield* this.term(term, `let ${term.kind === "lambda" ? this.atom(local) : this.binder(local)} = `, ";", depth);
    }
    if (!tail) this.line(depth, this.atom(block.result));
  }

  private *term(term: Term, before: string, after: string, depth: number): Work<void> {
    if (term.kind === "lambda") yield* this.function(term.fn, `${before}fn`, after, depth);
    else if (term.kind === "if") {
      this.line(depth, `${before}if (${this.atom(term.condition)}) {`);
      yield* descend(this.block(term.ifTrue, depth + 1));
      this.line(depth, "} else {");
      yield* descend(this.block(term.ifFalse, depth + 1));
      this.line(depth, `}${after}`);
    } else if (term.kind === "match") {
      this.line(depth, `${before}match${term.partial ? "?" : ""} (${this.atom(term.subject)}) {`);
      for (const { pattern, body } of term.clauses) {
        this.line(depth + 1, `${this.pattern(pattern)} => {`);
        yield* descend(this.block(body, depth + 2));
        this.line(depth + 1, "},");
      }
      this.line(depth, `}${after}`);
    } else this.line(depth, `${before}${this.flat(term)}${after}`);
  }

  private flat(term: Exclude<Term, { kind: "lambda" | "if" | "match" }>): string {
    switch (term.kind) {
      case "local":
      case "global":
      case "constant":
        return this.atom(term);
      case "instantiate":
        return this.atom(term.generic);
      case "op": {
        const attrs = Object.entries(term.attrs).map(([name, value]) => `${name}=${printAttribute(value)}`);
        return `${term.op}(${[...term.args.map(this.atom), ...attrs].join(", ")})`;
      }
      case "call":
        return `${this.atom(term.callee)}(${term.args.map(this.atom).join(", ")})`;
      case "tuple":
        return printTuple(term.fields.map(this.atom));
      case "project":
        return `${this.atom(term.tuple)}.${term.index}`;
      case "construct":
        return printApplied(term.ctor, term.fields.map(this.atom));
      case "ref":
        return `ref(${this.atom(term.value)})`;
      case "refRead":
        return `ref_read(${this.atom(term.cell)})`;
      case "refWrite":
        return `ref_write(${this.atom(term.cell)}, ${this.atom(term.value)})`;
      case "grad":
        return `grad(${this.atom(term.fn)})`;
    }
  }
}

/** Text that `parseModule` reads back as the same program, with every constant exact. */
export function printModule(module: Module, { metadata = true }: PrintOptions = {}): string {
  const printer = new Printer(module);
  for (const definition of module.types.values()) printer.data(definition);
  for (const [name, fn] of module.functions) printer.definition(name, fn);
  if (metadata && printer.constants.length > 0) printer.lines.push("", printMetadata(printer.constants));
  return `${printer.lines.join("\n")}\n`;
}

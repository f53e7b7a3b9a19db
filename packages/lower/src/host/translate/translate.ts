// Turns Relay functions into procedures. Each local gets a meaning at compile time, so tuples, constants and known
// functions cost nothing until they are stored or passed to code that cannot know them.
import {
  type Atom,
  type Binding,
  type Block,
  type Clause,
  descend,
  type Expr,
  eq,
  FALSE,
  type Func,
  type FunctionType,
  freeLocals,
  type Local,
  type Pattern,
  printDim,
  refuse,
  runWork,
  type Span,
  select,
  type TensorType,
  TRUE,
  type Type,
  tupleType,
  typeOfFunc,
  type Variable,
  variable,
  type Work,
} from "@residua/ir-core";
import type { Instruction, Procedure } from "../flow.js";
import { extentOffset, int32, loadAt, typesOf, zeroOf } from "../records.js";
import { slotsOf } from "../types.js";
import type { Context } from "./context.js";
import { assemble, type Closure, fieldsOf, type Meaning, tupleOf } from "./meaning.js";
import { OperatorCall } from "./operators.js";
import { patternTest } from "./patterns.js";
import { Scope, Tensors } from "./scope.js";

/** A captured closure with more captures than this is held by its record, or a chain of them would grow quadratically. */
const MOST_CAPTURES_TO_SPREAD = 16;

/** Rebuilds a captured value inside the function that captured it. */
type Restore = (inner: Translator, params: Variable[]) => Meaning;

export class Translator {
  scope: Scope = new Scope(new Tensors());
  private readonly meanings = new Map<Local, Meaning>();

  constructor(private readonly context: Context) {}

  /** Names each `?` of a tensor that has just arrived, and checks its other extents. */
  private measure(tensor: Variable, { shape }: TensorType, span: Span | undefined): void {
    const extents = shape.map((dim, axis) => {
      const name = `%${tensor.name}.shape[${axis}]`;
      const value = loadAt("index", tensor, extentOffset(axis));
      if (dim !== "?") {
        const reason = `expected ${printDim(dim)} on axis ${axis} of %${tensor.name}`;
        this.scope.emit({
          kind: "check",
          condition: eq(value, dim),
          reason,
          span,
          details: new Map([[name, value]]),
          received: true,
        });
        return dim;
      }
      const size = this.context.freshSize(name);
      this.scope.emit({ kind: "size", size, value });
      return size;
    });
    this.scope.tensors.shapes.set(tensor, extents);
  }

  /** A value of `type` in new variables, which `define` gives their values. */
  receive(name: string, type: Type, span: Span | undefined, define: (results: Variable[]) => void): Meaning {
    const results = slotsOf(type).map((slot) => variable(name, slot));
    define(results);
    let next = 0;
    return assemble(type, (leaf) => {
      const holder = results[next++]!;
      if (this.context.checksExtents && leaf.kind === "tensor") this.measure(holder, leaf, span);
      return holder;
    });
  }

  private receiveParam(name: string, type: Type, span: Span | undefined, params: Variable[]): Meaning {
    return this.receive(name, type, span, (results) => {
      for (const result of results) params.push(result);
    });
  }

  private closure(procedure: Procedure, type: Type, captures: readonly Expr[]): Closure {
    const code = { key: this.context.keyOf(type), procedure, captures: typesOf(captures) };
    return { kind: "closure", procedure, captures, record: this.scope.construct("closure", code, captures) };
  }

  private procedure(name: string, fn: Func, enter: (inner: Translator, params: Variable[]) => void): Procedure {
    const translate = () => {
      const inner = new Translator(this.context);
      const params: Variable[] = [];
      enter(inner, params);
      const body = inner.body(fn, (param) => inner.receiveParam(param.name, param.type, fn.span, params));
      return this.context.optimise(procedure, { params, body });
    };
    const procedure: Procedure = {
      name: `${name}_${this.context.count(name)}`,
      results: slotsOf(fn.resultType),
      translate,
    };
    return procedure;
  }

  private meaningOf(atom: Atom): Meaning {
    if (atom.kind === "local") return this.meanings.get(atom)!;
    if (atom.kind === "constant") return this.context.constant(atom.value);
    const fn = this.context.module.functions.get(atom.name)!;
    const procedure = this.context.globals.get(atom.name) ?? this.procedure("function", fn, () => {});
    this.context.globals.set(atom.name, procedure);
    return this.closure(procedure, typeOfFunc(fn), []);
  }

  private slots(atoms: readonly Atom[]): Expr[] {
    return atoms.flatMap((atom) => this.scope.slotsOf(this.meaningOf(atom)));
  }

  /** Adds to `captures` the variables that `meaning` needs. Constants and known code need none. */
  private capture(local: Local, meaning: Meaning, type: Type, captures: Expr[]): Restore {
    if (meaning.kind === "known" || meaning.kind === "literal") return () => meaning;
    if (meaning.kind === "tuple" && type.kind === "tuple") {
      const fields = meaning.fields.map((field, i) => this.capture(local, field, type.fields[i]!, captures));
      return (inner, params) => tupleOf(fields.map((restore) => restore(inner, params)));
    }
    if (meaning.kind === "closure" && meaning.captures.length <= MOST_CAPTURES_TO_SPREAD) {
      captures.push(...meaning.captures);
      return (inner, params) => {
        const held = meaning.captures.map((captured) => variable("captured", captured.type));
        params.push(...held);
        return inner.closure(meaning.procedure, type, held);
      };
    }
    captures.push(this.scope.slotsOf(meaning)[0]!);
    return (inner, params) => inner.receiveParam(local.name, type, undefined, params);
  }

  private lambda(self: Local, fn: Func): Closure {
    const captures: Expr[] = [];
    const free = freeLocals(fn).filter((local) => local !== self);
    const restores = free.map((local) => this.capture(local, this.meaningOf(local), local.type, captures));
    const procedure: Procedure = this.procedure("lambda", fn, (inner, params) => {
      for (const [i, local] of free.entries()) inner.meanings.set(local, restores[i]!(inner, params));
      inner.meanings.set(self, inner.closure(procedure, self.type, params.slice()));
    });
    return this.closure(procedure, self.type, captures);
  }

  private call({ local, span }: Binding, callee: Atom, operands: readonly Atom[]): Meaning {
    const target = this.meaningOf(callee);
    const { context, scope } = this;
    const [procedure, leading] =
      target.kind === "closure"
        ? [target.procedure, target.captures]
        : [context.dispatchers.procedureFor(context.keyOf(callee.type), callee.type as FunctionType), [target as Expr]];
    const args = leading.concat(this.slots(operands));
    scope.close();
    return this.receive(local.name, local.type, span, (results) =>
      scope.emit({ kind: "call", callee: procedure, args, results }),
    );
  }

  private unpack(record: Expr, name: string, type: Type, span: Span | undefined): Meaning {
    return this.receive(name, type, span, (results) => this.scope.emit({ kind: "unpack", record, results }, [record]));
  }

  private bindPattern(pattern: Pattern, subject: Meaning, type: Type, span: Span | undefined): void {
    if (pattern.kind === "bind") this.meanings.set(pattern.local, subject);
    if (pattern.kind === "bind" || pattern.kind === "wildcard") return;
    const types =
      pattern.kind === "construct"
        ? this.context.findConstructor(type, pattern.ctor).fields
        : (type as Type & { kind: "tuple" }).fields;
    const parts =
      pattern.kind === "construct" ? this.unpack(subject as Expr, "field", tupleType(types), span) : subject;
    for (const [i, field] of pattern.fields.entries()) this.bindPattern(field, fieldsOf(parts)[i]!, types[i]!, span);
  }

  private *arm(work: () => Work<Meaning>): Work<Instruction[]> {
    const outer = this.scope;
    this.scope = new Scope(outer.tensors);
    const result = yield* descend(work());
    const instructions = this.scope.finish("yield", result);
    this.scope = outer;
    return instructions;
  }

  private *branch({ local, span }: Binding, selector: Expr, works: readonly (() => Work<Meaning>)[]): Work<Meaning> {
    this.scope.close();
    const arms: Instruction[][] = [];
    for (const work of works) arms.push(yield* this.arm(work));
    return this.receive(local.name, local.type, span, (results) =>
      this.scope.emit({ kind: "branch", selector, arms, results }),
    );
  }

  private *match(binding: Binding, atom: Atom, clauses: readonly Clause[], partial: boolean): Work<Meaning> {
    const subject = this.meaningOf(atom);
    const { span, local } = binding;
    const all = clauses.map(({ pattern }) => patternTest(this.context, pattern, subject, atom.type));
    const tests = all.includes(TRUE) ? all.slice(0, all.indexOf(TRUE) + 1) : all;
    const works = tests.map((_, i) => () => {
      this.bindPattern(clauses[i]!.pattern, subject, atom.type, span);
      return this.block(clauses[i]!.body);
    });
    if (works.length > 1 || (partial && tests[0] !== TRUE)) this.scope.close();
    const chosen = tests
      .slice(0, -1)
      .reduceRight(
        (later, test, i) => this.scope.let("clause", select(test, int32(i), later)),
        int32(tests.length - 1),
      );
    if (tests.length === 0 || (partial && tests.at(-1) !== TRUE)) {
      const fits = tests.reduce((earlier, test) => this.scope.let("fits", select(earlier, TRUE, test)), FALSE);
      // The prelude has no place in the source, and its partial functions all take lists apart.
      const reason = span
        ? "no clause of this match? fits the value"
        : "no clause fits: a list may be empty or too short";
      this.scope.check(fits, reason, span);
    }
    if (works.length === 1) return yield* descend(works[0]!());
    if (works.length > 0) return yield* this.branch(binding, works.length === 2 ? tests[0]! : chosen, works);
    return this.receive(local.name, local.type, span, (results) => {
      for (const result of results) this.scope.emit({ kind: "let", result, value: zeroOf(result.type) });
    });
  }

  private straight(binding: Binding): Meaning {
    const { local, term, span } = binding;
    const { context, scope } = this;
    switch (term.kind) {
      case "local":
      case "global":
      case "constant":
        return this.meaningOf(term);
      case "op": {
        const args = term.args.map((arg) => ({ meaning: this.meaningOf(arg), type: arg.type }));
        return new OperatorCall(context, scope, binding, term.op).run(args, term.attrs);
      }
      case "call":
        return this.call(binding, term.callee, term.args);
      case "tuple":
        return tupleOf(term.fields.map((field) => this.meaningOf(field)));
      case "project":
        return fieldsOf(this.meaningOf(term.tuple))[term.index]!;
      case "construct":
        return scope.construct(local.name, context.findConstructor(local.type, term.ctor).tag, this.slots(term.fields));
      case "lambda":
        return this.lambda(local, term.fn);
      case "ref":
        return scope.construct(local.name, 0, this.slots([term.value]));
      case "refRead": {
        const cell = this.meaningOf(term.cell) as Expr;
        return scope.written(context.keyOf(term.cell.type), cell) ?? this.unpack(cell, local.name, local.type, span);
      }
      case "refWrite":
        scope.write(context.keyOf(term.cell.type), this.meaningOf(term.cell) as Expr, this.meaningOf(term.value));
        return tupleOf([]);
      default:
        return refuse(`${term.kind} must be expanded before lowering`, span);
    }
  }

  private *block({ bindings, result }: Block): Work<Meaning> {
    for (const binding of bindings) {
      const { term } = binding;
      let meaning: Meaning;
      if (term.kind === "if") {
        const works = [() => this.block(term.ifTrue), () => this.block(term.ifFalse)];
        meaning = yield* this.branch(binding, this.slots([term.condition])[0]!, works);
      } else if (term.kind === "match") meaning = yield* this.match(binding, term.subject, term.clauses, term.partial);
      else meaning = this.straight(binding);
      this.meanings.set(binding.local, meaning);
    }
    return this.meaningOf(result);
  }

  /** The instructions of `fn`, where `argument` gives each parameter its meaning. */
  body(fn: Func, argument: (param: Local) => Meaning): Instruction[] {
    for (const param of fn.params) this.meanings.set(param, argument(param));
    const result = runWork(this.block(fn.body));
    return this.scope.finish("return", result);
  }
}

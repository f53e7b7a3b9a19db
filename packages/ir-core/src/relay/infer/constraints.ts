import { attempt, orRefuse, refuse, type Span } from "../../diagnostic.js";
import { descend, runWork, type Work } from "../../trampoline.js";
import type {
  Atom,
  Binding,
  Block,
  Constructor,
  DataDefinition,
  Func,
  Local,
  Module,
  Pattern,
  Term,
  TypeRules,
} from "../module.js";
import { printType } from "../text/print-type.js";
import { isAtom, tailOf } from "../traverse.js";
import { tensorType } from "../type.js";
import { calleesFirst } from "./call-order.js";
import { Deferred, type Generic } from "./deferred.js";
import { uncoveredCase } from "./exhaustive.js";
import { type CompoundNode, compound, currentType, find, freshVariable, type Node, toNode } from "./nodes.js";
import { type Complaint, Solver } from "./solver.js";

/** One use of a polymorphic function. */
export interface Instance {
  readonly typeArgs: readonly Node[];
  readonly node: Node;
}

const BOOL = tensorType("bool");
const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const describe = (node: Node) => printType(currentType(node));

function nameOf(callee: Atom): string {
  if (callee.kind === "global") return `@${callee.name}`;
  return callee.kind === "local" && callee.name !== "t" ? `%${callee.name}` : "this function";
}

/** Walks a module once, and states what each term needs of its operands' types. */
export class Constraints {
  readonly solver: Solver;
  readonly locals = new Map<Local, Node>();
  readonly signatures = new Map<Func, CompoundNode>();
  /** The locals that stand for a polymorphic function: the one bound to it, and any bound to just its name. */
  readonly generics = new Map<Local, Generic>();
  /** The instances that each binding's operands and each block's result need, in the order of `atomsOf`. */
  readonly instances = new Map<Binding | Block, Instance[]>();
  /** What an operator gives, where its local is annotated and so may have another type. */
  readonly operatorResults = new Map<Local, Node>();
  private readonly deferred: Deferred;
  private readonly constructors = new Map<string, { readonly owner: DataDefinition; readonly ctor: Constructor }>();
  /** Where the walk is, for refusals that come with no place. */
  private span: Span | undefined;

  constructor(
    private readonly module: Module,
    rules: TypeRules,
  ) {
    this.solver = new Solver(rules);
    this.deferred = new Deferred(this.solver, rules);
    for (const owner of module.types.values())
      for (const ctor of owner.constructors) this.constructors.set(ctor.name, { owner, ctor });
  }

  solve(): void {
    const outcome = attempt(() => {
      for (const fn of this.module.functions.values()) this.declare(fn);
      for (const fn of calleesFirst(this.module)) runWork(this.body(fn));
      this.deferred.finish();
    });
    // A clash widens a type, which can only confuse what follows: it is the error to report.
    const clash = this.solver.firstClash();
    if (clash) refuse(clash.message, clash.span);
    orRefuse(outcome, this.span);
  }

  private declare(fn: Func): CompoundNode {
    const params = fn.params.map((param) => toNode(param.type));
    for (const [i, param] of fn.params.entries()) this.locals.set(param, params[i]!);
    const signature = compound("function", [...params, toNode(fn.resultType)]);
    this.signatures.set(fn, signature);
    return signature;
  }

  private body(fn: Func): Work<void> {
    const result = this.signatures.get(fn)!.parts.at(-1)!;
    return this.block(
      fn.body,
      result,
      fn.span,
      (found, expected) => `the function must return ${expected}, but its body gives ${found}`,
    );
  }

  private *block(block: Block, result: Node, around: Span | undefined, complaint: Complaint): Work<void> {
    for (const binding of block.bindings) {
      const { term, span } = binding;
      this.span = span;
      if (term.kind === "lambda") yield* this.lambda(binding, term.fn);
      else if (term.kind === "if" || term.kind === "match") yield* this.branches(binding, term);
      else if (isAtom(term) && this.genericOf(term)) this.bindGeneric(binding, this.genericOf(term)!);
      else this.bind(binding, this.term(term, binding));
      this.solver.settle();
    }
    this.span = tailOf(block)?.span ?? around;
    this.solver.flow(this.use(block.result, block), result, this.span, complaint);
    this.solver.settle();
  }

  genericOf(atom: Atom): Generic | undefined {
    if (atom.kind !== "global") return atom.kind === "local" ? this.generics.get(atom) : undefined;
    const fn = this.module.functions.get(atom.name) ?? refuse(`@${atom.name} is not defined`);
    return fn.typeParams.length > 0 ? { typeParams: fn.typeParams, signature: this.signatures.get(fn)! } : undefined;
  }

  private instantiate(generic: Generic): Instance {
    const typeArgs = generic.typeParams.map(freshVariable);
    return { typeArgs, node: this.deferred.instance(generic, typeArgs, this.span) };
  }

  private use(atom: Atom, user: Binding | Block): Node {
    const generic = this.genericOf(atom);
    if (generic) {
      const instance = this.instantiate(generic);
      if (!this.instances.get(user)?.push(instance)) this.instances.set(user, [instance]);
      return instance.node;
    }
    if (atom.kind === "constant") return toNode(atom.type);
    if (atom.kind === "global") return this.signatures.get(this.module.functions.get(atom.name)!)!;
    return this.locals.get(atom) ?? refuse(`%${atom.name} is not in scope`);
  }

  /** The type of `local`, given that of its value. */
  private annotated(local: Local, value: Node): Node {
    if (local.type.kind === "unknown") return value;
    const declared = toNode(local.type);
    this.solver.flow(
      value,
      declared,
      this.span,
      (found, expected) => `%${local.name} is declared as ${expected}, but its value has type ${found}`,
    );
    return declared;
  }

  private bind({ local, term }: Binding, value: Node): void {
    if (term.kind === "op" && local.type.kind !== "unknown") this.operatorResults.set(local, value);
    this.locals.set(local, this.annotated(local, value));
  }

  private bindGeneric({ local }: Binding, generic: Generic): void {
    this.generics.set(local, generic);
    if (local.type.kind !== "unknown") this.annotated(local, this.instantiate(generic).node);
  }

  private *lambda(binding: Binding, fn: Func): Work<void> {
    const signature = this.declare(fn);
    if (fn.typeParams.length > 0) this.bindGeneric(binding, { typeParams: fn.typeParams, signature });
    else this.bind(binding, signature);
    yield* descend(this.body(fn));
  }

  private *branches(binding: Binding, term: Extract<Term, { kind: "if" | "match" }>): Work<void> {
    const { local, span } = binding;
    const result = toNode(local.type);
    const differs: Complaint = (found, expected) =>
      `this branch gives ${found}, but ${local.type.kind === "unknown" ? "an earlier one gives" : `%${local.name} is declared as`} ${expected}`;
    if (term.kind === "if") {
      this.solver.flow(
        this.use(term.condition, binding),
        toNode(BOOL),
        span,
        (found) => `a condition must be a bool of rank 0, not ${found}`,
      );
      yield* descend(this.block(term.ifTrue, result, span, differs));
      yield* descend(this.block(term.ifFalse, result, span, differs));
    } else {
      const subject = this.use(term.subject, binding);
      const patterns = term.clauses.map(({ pattern }) => pattern);
      for (const pattern of patterns) this.pattern(pattern, subject);
      const missing = term.partial
        ? undefined
        : uncoveredCase(patterns, (ctor) => this.lookup(ctor).owner.constructors);
      if (missing) refuse(`no clause covers ${missing}; add one, or write match? to fail at run time`, span);
      for (const { body } of term.clauses) yield* descend(this.block(body, result, span, differs));
    }
    this.locals.set(local, result);
  }

  /** The parts of `node`, which must be a `kind` with `arity` of them. */
  private partsOf(node: Node, kind: CompoundNode["kind"], arity: number, name = ""): readonly Node[] | undefined {
    const unknown = find(node);
    if (unknown.kind === "variable")
      this.solver.link(unknown, compound(kind, Array.from({ length: arity }, freshVariable), name));
    const found = find(node);
    return found.kind === kind && found.name === name && found.parts.length === arity ? found.parts : undefined;
  }

  private lookup(ctor: string): { owner: DataDefinition; ctor: Constructor } {
    return this.constructors.get(ctor) ?? refuse(`there is no constructor ${ctor}`);
  }

  /** The types of the `given` fields of a constructor, in a value of type `data`. */
  private fieldsOf(name: string, given: number, data: Node): Node[] | undefined {
    const { owner, ctor } = this.lookup(name);
    if (given !== ctor.fields.length) refuse(`${name} takes ${count(ctor.fields.length, "field")}, not ${given}`);
    const args = this.partsOf(data, "data", owner.typeParams.length, owner.name);
    const substitution = args && new Map(owner.typeParams.map((param, i) => [param, args[i]!]));
    return substitution && ctor.fields.map((field) => toNode(field, substitution));
  }

  private pattern(pattern: Pattern, subject: Node): void {
    if (pattern.kind === "bind") this.locals.set(pattern.local, this.annotated(pattern.local, subject));
    if (!("fields" in pattern)) return;
    const arity = pattern.fields.length;
    const fields =
      pattern.kind === "tuple" ? this.partsOf(subject, "tuple", arity) : this.fieldsOf(pattern.ctor, arity, subject);
    const what =
      pattern.kind === "tuple" ? `a tuple pattern of ${count(arity, "field")}` : `the pattern ${pattern.ctor}`;
    if (!fields) refuse(`${what} cannot match a value of type ${describe(subject)}`);
    for (const [i, field] of pattern.fields.entries()) this.pattern(field, fields[i]!);
  }

  private pass(args: readonly Node[], params: readonly Node[], noun: string, callee: string): void {
    for (const [i, arg] of args.entries())
      this.solver.flow(
        arg,
        params[i]!,
        this.span,
        (found, expected) => `${noun} ${i + 1} of ${callee} must be ${expected}, not ${found}`,
      );
  }

  private call(atom: Atom, callee: Node, args: readonly Node[]): Node {
    const parts = this.partsOf(callee, "function", args.length + 1);
    if (!parts) {
      const found = find(callee);
      if (found.kind !== "function") refuse(`only a function can be called, not a value of type ${describe(found)}`);
      refuse(`${nameOf(atom)} takes ${count(found.parts.length - 1, "argument")}, not ${args.length}`);
    }
    this.pass(args, parts, "argument", nameOf(atom));
    return parts.at(-1)!;
  }

  private contentOf(cell: Node): Node {
    return this.partsOf(cell, "ref", 1)?.[0] ?? refuse(`expected a cell, found a value of type ${describe(cell)}`);
  }

  private term(term: Exclude<Term, { kind: "lambda" | "if" | "match" }>, binding: Binding): Node {
    const { deferred, solver, span } = this;
    const use = (atom: Atom) => this.use(atom, binding);
    switch (term.kind) {
      case "local":
      case "global":
      case "constant":
        return use(term);
      case "op":
        return deferred.operator(term.op, term.args.map(use), term.attrs, span);
      case "call":
        return this.call(term.callee, use(term.callee), term.args.map(use));
      case "instantiate": {
        const generic = this.genericOf(term.generic);
        if (generic?.typeParams.length !== term.typeArgs.length)
          refuse(`${nameOf(term.generic)} does not take ${count(term.typeArgs.length, "type argument")}`);
        return deferred.instance(
          generic,
          term.typeArgs.map((arg) => toNode(arg)),
          span,
        );
      }
      case "tuple":
        return compound("tuple", term.fields.map(use));
      case "project":
        return deferred.projection(use(term.tuple), term.index, span);
      case "construct": {
        const data = freshVariable();
        this.pass(term.fields.map(use), this.fieldsOf(term.ctor, term.fields.length, data)!, "field", term.ctor);
        return data;
      }
      case "ref":
      case "refWrite": {
        const cell = term.kind === "ref" ? freshVariable() : use(term.cell);
        solver.flow(
          use(term.value),
          this.contentOf(cell),
          span,
          (found, expected) => `the cell holds ${expected}, not ${found}`,
        );
        return term.kind === "ref" ? cell : compound("tuple", []);
      }
      case "refRead":
        return this.contentOf(use(term.cell));
      case "grad":
        return deferred.gradient(use(term.fn), span);
    }
  }
}

import { attempt, orRefuse, refuse, type Span } from "../../diagnostic.js";
import { descend, runWork, type Work } from "../../trampoline.js";
import { globalAtom, local as makeLocal } from "../build.js";
import type { Atom, Binding, Block, Clause, Func, Global, Local, Module, Pattern, Term } from "../module.js";
import { printType } from "../text/print-type.js";
import { isAtom, mapAtoms } from "../traverse.js";
import { type FunctionType, mapType, type Type, type TypeParameter, UNIT } from "../type.js";
import { typeEquals } from "../type-equals.js";
import type { Constraints } from "./constraints.js";
import { assemble, checkTypeLimits, currentType, find, type Node } from "./nodes.js";

interface Solved {
  readonly type: Type;
  readonly size: number;
  readonly depth: number;
  readonly free: readonly TypeParameter[];
}

const NONE: readonly TypeParameter[] = [];

/** Rebuilds a module with its solved types. A type that nothing decides, such as that of an unused `Nil`'s items, is `()`. */
export class Annotator {
  private readonly solved = new Map<Node, Solved>();
  private readonly renamed = new Map<Local, Atom>();
  private readonly globals = new Map<string, Global>();
  private readonly typeParams = new Set<TypeParameter>();
  private span: Span | undefined;

  constructor(
    private readonly module: Module,
    private readonly constraints: Constraints,
  ) {}

  run(): Module {
    const { types, functions } = this.module;
    const typed = attempt(() => {
      this.checkEntry();
      return new Map([...functions].map(([name, fn]) => [name, runWork(this.function(fn))]));
    });
    return { types, functions: orRefuse(typed, this.span) };
  }

  private checkEntry(): void {
    const main = this.module.functions.get("main");
    for (const param of main?.params ?? [])
      currentType(this.constraints.locals.get(param)!, (leaf) => {
        if (leaf.kind === "variable")
          refuse(`cannot infer the type of %${param.name}; annotate the parameters of @main`, main!.span);
      });
  }

  private solve(node: Node, level = 0): Solved {
    const found = find(node);
    if (found.kind === "variable") return { type: UNIT, size: 1, depth: 0, free: NONE };
    if (found.kind === "tensor") return { type: found.type, size: 1, depth: 0, free: NONE };
    if (found.kind === "parameter") return { type: found, size: 1, depth: 0, free: [found] };
    const known = this.solved.get(found);
    if (known) return known;
    checkTypeLimits(0, level);
    const parts = found.parts.map((part) => this.solve(part, level + 1));
    const solved = {
      type: assemble(
        found,
        parts.map((part) => part.type),
      ),
      size: parts.reduce((size, part) => size + part.size, 1),
      depth: parts.reduce((depth, part) => Math.max(depth, part.depth + 1), 0),
      free: parts.some((part) => part.free.length > 0) ? [...new Set(parts.flatMap((part) => part.free))] : NONE,
    };
    checkTypeLimits(solved.size, solved.depth);
    this.solved.set(found, solved);
    return solved;
  }

  private type(node: Node): Type {
    const { type, free } = this.solve(node);
    for (const param of free)
      if (!this.typeParams.has(param))
        refuse(
          `a value of type ${printType(type)} leaves the function that declares ${param.name}; only a function with type parameters of its own can take it`,
        );
    return type;
  }

  private signature(fn: Func): FunctionType {
    return { ...(this.solve(this.constraints.signatures.get(fn)!).type as FunctionType), typeParams: fn.typeParams };
  }

  private declare(local: Local, type = this.type(this.constraints.locals.get(local)!)): Local {
    const typed = makeLocal(local.name, type);
    this.renamed.set(local, typed);
    return typed;
  }

  /** The counterpart in the typed module. */
  atom(atom: Atom): Atom {
    if (atom.kind !== "global") return atom.kind === "local" ? this.renamed.get(atom)! : atom;
    const typed =
      this.globals.get(atom.name) ?? globalAtom(atom.name, this.signature(this.module.functions.get(atom.name)!));
    this.globals.set(atom.name, typed);
    return typed;
  }

  /** Retypes the atoms of `user` in order, binding an instance for each that is polymorphic. */
  private operands(user: Binding | Block, bindings: Binding[]): (atom: Atom) => Atom {
    const instances = this.constraints.instances.get(user);
    let next = 0;
    return (atom) => {
      if (!instances || !this.constraints.genericOf(atom)) return this.atom(atom);
      const { typeArgs, node } = instances[next++]!;
      const local = makeLocal(atom.kind === "constant" ? "t" : atom.name, this.type(node));
      const term: Term = {
        kind: "instantiate",
        generic: this.atom(atom),
        typeArgs: typeArgs.map((arg) => this.type(arg)),
      };
      bindings.push({ local, term, span: this.span });
      return local;
    };
  }

  private *function(fn: Func): Work<Func> {
    this.span = fn.span;
    for (const param of fn.typeParams) this.typeParams.add(param);
    const params = fn.params.map((param) => this.declare(param));
    const resultType = this.type(this.constraints.signatures.get(fn)!.parts.at(-1)!);
    const body = yield* descend(this.block(fn.body));
    for (const param of fn.typeParams) this.typeParams.delete(param);
    return { typeParams: fn.typeParams, params, resultType, body, span: fn.span };
  }

  private pattern(pattern: Pattern): Pattern {
    if (pattern.kind === "bind") return { kind: "bind", local: this.declare(pattern.local) };
    return pattern.kind === "wildcard"
      ? pattern
      : { ...pattern, fields: pattern.fields.map((field) => this.pattern(field)) };
  }

  private *block(block: Block): Work<Block> {
    const bindings: Binding[] = [];
    for (const binding of block.bindings) {
      const { span } = binding;
      this.span = span;
      const isGeneric = this.constraints.generics.has(binding.local);
      if (isGeneric && isAtom(binding.term)) {
        this.renamed.set(binding.local, this.atom(binding.term));
        continue;
      }
      let term = mapAtoms(binding.term, this.operands(binding, bindings));
      const local = this.declare(
        binding.local,
        isGeneric && term.kind === "lambda" ? this.signature(term.fn) : undefined,
      );
      if (term.kind === "lambda") term = { kind: "lambda", fn: yield* this.function(term.fn) };
      else if (term.kind === "if")
        term = {
          ...term,
          ifTrue: yield* descend(this.block(term.ifTrue)),
          ifFalse: yield* descend(this.block(term.ifFalse)),
        };
      else if (term.kind === "match") {
        const clauses: Clause[] = [];
        for (const { pattern, body } of term.clauses)
          clauses.push({ pattern: this.pattern(pattern), body: yield* descend(this.block(body)) });
        term = { ...term, clauses };
      } else if (term.kind === "grad") this.checkDifferentiable(term.fn.type as FunctionType);
      else if (term.kind === "op") term = this.exactly(binding.local, local.type, term, bindings);
      bindings.push({ local, term, span });
    }
    return { bindings, result: this.operands(block, bindings)(block.result) };
  }

  /** An operator's local has exactly the operator's type. An annotation that only fits it gets a binding of its own. */
  private exactly(annotated: Local, declared: Type, term: Term, bindings: Binding[]): Term {
    const result = this.constraints.operatorResults.get(annotated);
    if (!result || typeEquals(this.type(result), declared)) return term;
    const local = makeLocal("t", this.type(result));
    bindings.push({ local, term, span: this.span });
    return local;
  }

  private checkDifferentiable({ params, result }: FunctionType): void {
    const pending = [...params, result];
    const entered = new Set<string>();
    for (const type of pending) {
      if (type.kind === "function" || type.kind === "ref")
        refuse(`grad needs a function of tensors, tuples and data, but this one takes or returns ${printType(type)}`);
      mapType(type, (inner) => {
        pending.push(inner);
        return inner;
      });
      if (type.kind !== "data" || entered.has(type.name)) continue;
      entered.add(type.name);
      for (const { fields } of this.module.types.get(type.name)!.constructors)
        for (const field of fields) pending.push(field);
    }
  }
}

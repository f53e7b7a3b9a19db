// Which functions can each value hold? This is inclusion-based control-flow analysis. A place (a local, a function's
// result, a constructor's field, the content of all cells) has one node for each function in its type, tuples
// flattened. Every move of a value is an edge, and a function that arrives at a callee adds the edges of that call.
import {
  type Atom,
  type Binding,
  blocksOf,
  type Func,
  type Global,
  globalAtom,
  isAtom,
  type Local,
  type Pattern,
  type Type,
  typesFit,
} from "@residua/ir-core";
import { bindingsOf } from "../program/bindings.js";
import type { Draft } from "../program/draft.js";
import { fieldTypes } from "../program/emitter.js";
import { remembered } from "../remembered.js";

/** A global, or the local that a lambda or a `grad` is bound to. */
export type Callable = Global | Local;

interface Node {
  readonly values: Set<Callable>;
  readonly listeners: ((value: Callable) => void)[];
}

const CELLS = "ref";

const functionsIn = (type: Type): number =>
  type.kind === "function" ? 1 : fieldTypes(type).reduce((count, field) => count + functionsIn(field), 0);

export class ClosureFlow {
  private readonly places = new Map<Local | Func | string, Node[]>();
  private readonly globals = new Map<string, Global>();
  private readonly bodies = new Map<Callable, Func>();
  private readonly pending: (() => void)[] = [];

  constructor(private readonly draft: Draft) {
    for (const fn of draft.functions.values()) {
      this.flow(this.nodes(fn.body.result), this.place(fn, fn.resultType));
      for (const binding of bindingsOf(fn)) this.constrain(binding);
    }
    for (const step of this.pending) step();
  }

  /** The one callable that stands for all mentions of a global. */
  global({ name }: Global): Global {
    return remembered(this.globals, name, () => {
      const callable = globalAtom(name, this.draft.global(name).type);
      this.bodies.set(callable, this.draft.functions.get(name)!);
      return callable;
    });
  }

  callees(atom: Atom): Callable[] {
    return [...this.nodes(atom)[0]!.values].filter((callable) => typesFit(callable.type, atom.type));
  }

  private place(key: Local | Func | string, type: Type): Node[] {
    const count = functionsIn(type);
    if (count === 0) return [];
    const nodes = remembered(this.places, key, () => []);
    while (nodes.length < count) nodes.push({ values: new Set(), listeners: [] });
    return nodes.slice(0, count);
  }

  private nodes(atom: Atom): Node[] {
    if (atom.kind === "global") return [{ values: new Set([this.global(atom)]), listeners: [] }];
    return atom.kind === "local" ? this.place(atom, atom.type) : [];
  }

  private put(node: Node, value: Callable): void {
    if (node.values.has(value)) return;
    node.values.add(value);
    for (const listener of node.listeners) this.pending.push(() => listener(value));
  }

  private listen(node: Node, listener: (value: Callable) => void): void {
    node.listeners.push(listener);
    for (const value of node.values) this.pending.push(() => listener(value));
  }

  private flow(from: readonly Node[], to: readonly Node[]): void {
    for (const [i, node] of from.entries()) this.listen(node, (value) => to[i] && this.put(to[i], value));
  }

  private field(nodes: readonly Node[], type: Type, index: number): Node[] {
    const fields = fieldTypes(type);
    const start = fields.slice(0, index).reduce((count, field) => count + functionsIn(field), 0);
    return nodes.slice(start, start + functionsIn(fields[index]!));
  }

  private destructure(pattern: Pattern, nodes: readonly Node[], type: Type): void {
    if (pattern.kind === "bind") this.flow(nodes, this.nodes(pattern.local));
    else if (pattern.kind === "tuple")
      for (const [i, field] of fieldTypes(type).entries())
        this.destructure(pattern.fields[i]!, this.field(nodes, type, i), field);
    else if (pattern.kind === "construct")
      for (const [i, field] of this.draft.fieldsOf(type, pattern.ctor).entries())
        this.destructure(pattern.fields[i]!, this.place(`${pattern.ctor}.${i}`, field), field);
  }

  private constrain({ local, term }: Binding): void {
    const result = this.nodes(local);
    if (isAtom(term)) this.flow(this.nodes(term), result);
    else if (term.kind === "tuple") {
      const fields = term.fields.flatMap((field) => this.nodes(field));
      this.flow(fields, result);
    } else if (term.kind === "project" && result.length > 0)
      this.flow(this.field(this.nodes(term.tuple), term.tuple.type, term.index), result);
    else if (term.kind === "construct")
      for (const [i, field] of term.fields.entries())
        this.flow(this.nodes(field), this.place(`${term.ctor}.${i}`, field.type));
    else if (term.kind === "ref" || term.kind === "refWrite")
      this.flow(this.nodes(term.value), this.place(CELLS, term.value.type));
    else if (term.kind === "refRead") this.flow(this.place(CELLS, local.type), result);
    else if (term.kind === "grad") this.put(result[0]!, local);
    else if (term.kind === "lambda") {
      this.bodies.set(local, term.fn);
      this.flow(this.nodes(term.fn.body.result), this.place(term.fn, term.fn.resultType));
      this.put(result[0]!, local);
    } else if (term.kind === "call")
      this.listen(this.nodes(term.callee)[0]!, (callable) => {
        // A gradient has no body here, and neither takes nor gives a function.
        const fn = this.bodies.get(callable);
        if (!fn || !typesFit(callable.type, term.callee.type)) return;
        for (const [i, arg] of term.args.entries()) this.flow(this.nodes(arg), this.nodes(fn.params[i]!));
        this.flow(this.place(fn, fn.resultType), result);
      });
    else for (const arm of blocksOf(term)) this.flow(this.nodes(arm.result), result);
    if (term.kind === "match")
      for (const { pattern } of term.clauses) this.destructure(pattern, this.nodes(term.subject), term.subject.type);
  }
}

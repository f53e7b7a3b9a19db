import {
  type Atom,
  type Binding,
  type Block,
  descend,
  type Func,
  isAtom,
  type Local,
  type Pattern,
  runWork,
  type Type,
  type Work,
} from "@residua/ir-core";
import { bindingsOf, calleeOf, isBranch } from "../program/bindings.js";
import type { Draft } from "../program/draft.js";
import { fieldTypes } from "../program/emitter.js";
import type { Leaves } from "./leaves.js";
import { armsOf } from "./paths.js";

/**
 * Which leaves may depend on a differentiated argument. Only those get adjoints, and a binding with no such operand
 * runs as it is. Each function is analysed once for all its calls, and all cells count as one.
 */
export class Activity {
  /** Whether an active value is ever stored in a cell. */
  throughCells = false;
  /** The globals that are called with something active. */
  private readonly callees = new Set<string>();
  private readonly params = new Set<Atom>();
  private readonly handedOn = new Set<Local>();
  private readonly flags = new Map<Local, boolean[]>();
  private readonly bindings = new Set<Binding>();
  private readonly stale = new Set<Func>();

  constructor(
    private readonly draft: Draft,
    private readonly leaves: Leaves,
    private readonly root: Func,
    sources: readonly Local[],
  ) {
    for (const source of sources) this.markAll(source);
    this.stale.add(root);
    for (const fn of this.stale) {
      this.stale.delete(fn);
      const hadCells = this.throughCells;
      runWork(this.visit(fn.body));
      if (hadCells === this.throughCells) continue;
      this.stale.add(root);
      for (const name of this.callees) this.stale.add(draft.functions.get(name)!);
    }
  }

  /** One flag for each leaf. */
  of(atom: Atom): readonly boolean[] {
    return (atom.kind === "local" && this.flags.get(atom)) || this.leaves.of(atom.type).map(() => false);
  }

  /** Whether the backward pass may have work to do for `binding`. */
  includes(binding: Binding): boolean {
    return this.bindings.has(binding);
  }

  /** Whether the backward pass of `binding` is needed even if its result has no adjoint. */
  touchesCells({ local, term }: Binding): boolean {
    if (!this.throughCells) return false;
    if (term.kind !== "call") return isBranch(term);
    return [local, ...term.args].some(({ type }) => this.leaves.holdsCell(type));
  }

  /** Whether some call fills `param` with a parameter of the caller, as mutually recursive functions do with weights. */
  isHandedOn(param: Local): boolean {
    return this.handedOn.has(param);
  }

  /** Whether an active value can be computed and then passed over. A branch that ends a recursion does not count. */
  makesChoices(): boolean {
    const chooses = (fn: Func, name?: string) => {
      const bindings = bindingsOf(fn).filter((binding) => this.includes(binding));
      const recurses = bindings.some(({ term }) => term.kind === "call" && calleeOf(term) === name);
      return bindings.some(({ local, term }) =>
        term.kind === "op" ? term.op === "where" : armsOf(term).length > 1 && !(recurses && local === fn.body.result),
      );
    };
    return chooses(this.root) || [...this.callees].some((name) => chooses(this.draft.functions.get(name)!, name));
  }

  private isActive(atom: Atom): boolean {
    return atom.kind === "local" && this.flags.has(atom);
  }

  /** Returns whether anything is new. */
  private mark(local: Local, flags: readonly boolean[]): boolean {
    const before = this.of(local);
    if (!flags.some((flag, i) => flag && !before[i])) return false;
    this.flags.set(
      local,
      before.map((flag, i) => flag || flags[i]!),
    );
    return true;
  }

  private markAll(local: Local): void {
    const flags = this.leaves.of(local.type).map(() => true);
    this.mark(local, flags);
  }

  private destructure(pattern: Pattern, flags: readonly boolean[], type: Type): void {
    if (pattern.kind === "bind") this.mark(pattern.local, flags);
    else if (pattern.kind === "tuple")
      for (const [i, field] of fieldTypes(type).entries())
        this.destructure(pattern.fields[i]!, this.leaves.slice(flags, type, i), field);
    else if (pattern.kind === "construct" && flags[0])
      for (const [i, field] of this.draft.fieldsOf(type, pattern.ctor).entries()) {
        const all = this.leaves.of(field).map(() => true);
        this.destructure(pattern.fields[i]!, all, field);
      }
  }

  private *visit(block: Block): Work<void> {
    for (const binding of block.bindings) {
      const { local, term } = binding;
      for (const { destructure, body } of armsOf(term)) {
        if (destructure) this.destructure(destructure.pattern, this.of(destructure.subject), destructure.subject.type);
        yield* descend(this.visit(body));
        this.mark(local, this.of(body.result));
      }
      if (this.propagate(binding) || this.isActive(local) || this.touchesCells(binding)) this.bindings.add(binding);
    }
  }

  /** Returns whether the binding uses a cell that has an adjoint. */
  private propagate(binding: Binding): boolean {
    const { local, term } = binding;
    const anyActive = (atoms: readonly Atom[]) => atoms.some((atom) => this.isActive(atom));
    if (isAtom(term)) this.mark(local, this.of(term));
    else if (term.kind === "tuple") {
      const flags = term.fields.flatMap((field) => this.of(field));
      this.mark(local, flags);
    } else if (term.kind === "project" && this.isActive(term.tuple))
      this.mark(local, this.leaves.slice(this.of(term.tuple), term.tuple.type, term.index));
    else if (term.kind === "op" ? anyActive(term.args) : term.kind === "construct" && anyActive(term.fields))
      this.markAll(local);
    else if (term.kind === "call" && (anyActive(term.args) || this.touchesCells(binding))) {
      this.enter(calleeOf(term)!, term.args);
      this.markAll(local);
    } else if (term.kind === "ref" || term.kind === "refWrite") {
      this.throughCells ||= this.isActive(term.value);
      return this.throughCells && this.leaves.of(term.value.type).length > 0;
    } else if (term.kind === "refRead" && this.throughCells) this.markAll(local);
    return false;
  }

  private enter(name: string, args: readonly Atom[]): void {
    const fn = this.draft.functions.get(name)!;
    if (!this.callees.has(name)) this.stale.add(fn);
    this.callees.add(name);
    for (const [i, param] of fn.params.entries()) {
      this.params.add(param);
      if (this.params.has(args[i]!)) this.handedOn.add(param);
      if (this.mark(param, this.of(args[i]!))) this.stale.add(fn);
    }
  }
}

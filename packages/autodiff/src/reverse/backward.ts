// The backward pass over one straight run of steps. It walks them last to first, and keeps for each local the atoms
// that hold its adjoint so far, so adjoints are plain values: no cell and no closure is made. A zero adjoint is no
// atom at all. The code mentions the locals of the forward pass as they are; those that it mentions are what the
// tape must keep, and the pattern that opens the record binds them again.
import {
  type Atom,
  type Binding,
  descend,
  isAtom,
  type Local,
  local,
  localsOf,
  type Pattern,
  type Term,
  type Type,
  tupleType,
  type Work,
} from "@residua/ir-core";
import { calleeOf } from "../program/bindings.js";
import { constructorPattern, Emitter, fieldTypes } from "../program/emitter.js";
import type { Adjoint, Primal } from "./adjoint-values.js";
import type { Context, Tapes } from "./context.js";
import { armsOf, type Step, stepsOf } from "./paths.js";

const isZero = (adjoint: Adjoint): boolean => adjoint.every((leaf) => leaf === undefined);

export class Sweep {
  readonly out: Emitter = new Emitter();
  /** What this run has changed. The rest is as in `outer`. */
  private readonly adjoints = new Map<Local, (Atom | undefined)[]>();
  private readonly needed: Set<Atom>;

  /** @param outer The run that holds the branch that this one is an arm of. */
  constructor(
    private readonly context: Context,
    private readonly tapes: Tapes,
    private readonly outer?: Sweep,
  ) {
    this.needed = outer?.needed ?? new Set();
  }

  adjointOf(value: Local): Adjoint {
    for (let sweep: Sweep | undefined = this; sweep; sweep = sweep.outer) {
      const adjoint = sweep.adjoints.get(value);
      if (adjoint) return adjoint;
    }
    return [];
  }

  /** Adds to the adjoint of one leaf, if that leaf is active. */
  add(value: Atom, leaf: number, adjoint: Atom | undefined): void {
    if (!adjoint || !this.isActive(value, leaf)) return;
    const { leaves, values } = this.context;
    const before = this.adjointOf(value)[leaf];
    this.set(value, leaf, before ? values.add(this.out, leaves.of(value.type)[leaf]!.type, before, adjoint) : adjoint);
  }

  addAll(value: Atom, adjoint: Adjoint, firstLeaf = 0): void {
    for (const [i, part] of adjoint.entries()) this.add(value, firstLeaf + i, part);
  }

  /** Removes the adjoint of one leaf, to be handed on as an atom even where it is zero. */
  release(value: Atom, leaf: number): Atom {
    const adjoint = value.kind === "local" ? this.adjointOf(value)[leaf] : undefined;
    if (!adjoint) return this.context.values.zero(this.out, value.type, leaf, () => this.primal(value));
    this.set(value as Local, leaf, undefined);
    return adjoint;
  }

  /** Which of the locals that `steps` bind, or of `params`, the backward code mentions. */
  saved(steps: readonly Step[], params: readonly Local[] = []): Local[] {
    const bound = steps.flatMap((step) => {
      if ("pattern" in step) return localsOf(step.pattern);
      const tape = this.tapes.get(step);
      return tape ? [step.local, tape.local] : [step.local];
    });
    return [...params, ...bound].filter((candidate) => this.needed.delete(candidate));
  }

  *run(steps: readonly Step[]): Work<void> {
    const { activity } = this.context;
    for (const step of steps.toReversed()) {
      if ("pattern" in step) {
        const { subject, pattern } = step;
        this.addAll(
          subject,
          this.ofPattern(pattern, subject.type, () => this.primal(subject)),
        );
      } else if (activity.includes(step)) {
        this.out.span = step.span;
        const adjoint = this.finish(step.local);
        const { kind } = step.term;
        if (kind === "ref" || kind === "refWrite") this.store(step);
        else if (isZero(adjoint) && !activity.touchesCells(step)) continue;
        else if (kind === "if" || kind === "match") yield* this.branch(step, adjoint);
        else this.binding(step, adjoint);
      }
    }
  }

  private isActive(value: Atom, leaf: number): value is Local {
    return this.context.activity.of(value)[leaf] === true;
  }

  private set(value: Local, leaf: number, adjoint: Atom | undefined): void {
    const own = this.adjoints.get(value) ?? [...this.adjointOf(value)];
    own[leaf] = adjoint;
    this.adjoints.set(value, own);
  }

  /** The whole adjoint of a local, at the place where it is bound. */
  private finish(value: Local): Adjoint {
    const adjoint = this.adjointOf(value);
    this.adjoints.delete(value);
    return this.context.leaves.of(value.type).map((_, leaf) => adjoint[leaf]);
  }

  private primal(value: Atom): Atom {
    this.needed.add(value);
    return value;
  }

  private addEach(values: readonly Atom[], adjoint: Adjoint): void {
    let next = 0;
    for (const value of values)
      for (const leaf of this.context.leaves.of(value.type).keys()) this.add(value, leaf, adjoint[next++]);
  }

  private binding(binding: Binding, adjoint: Adjoint): void {
    const { leaves, values } = this.context;
    const { term } = binding;
    if (isAtom(term)) this.addAll(term, adjoint);
    else if (term.kind === "tuple") this.addEach(term.fields, adjoint);
    else if (term.kind === "project") this.addAll(term.tuple, adjoint, leaves.startOf(term.tuple.type, term.index));
    else if (term.kind === "op") this.operator(binding, term.args, adjoint);
    else if (term.kind === "call") this.call(binding, term.args, adjoint);
    else if (term.kind === "refRead") this.read(binding.local, term.cell, adjoint);
    else if (term.kind === "construct") {
      const primals = term.fields.map((field) => () => this.primal(field));
      const holder = values.holder(binding.local.type, term.ctor);
      this.addEach(term.fields, values.unwrap(this.out, holder, adjoint[0]!, primals));
    }
  }

  private operator(binding: Binding, args: readonly Atom[], adjoint: Adjoint): void {
    const { operators, activity, masked } = this.context;
    const call = { binding, adjoint, masked, primal: (value: Atom) => this.primal(value) };
    for (const [operand, arg] of args.entries()) {
      const leaves = activity.of(arg).flatMap((active, leaf) => (active ? [leaf] : []));
      if (leaves.length === 0) continue;
      const { plan, operands } = operators.plan(call, operand, leaves);
      if (plan.form === "zero") continue;
      const leaf = leaves[0]!;
      if (plan.form === "seed") this.add(arg, leaf, operands(this.out).at(-1));
      else if (plan.form === "sparse" && this.adjointOf(arg as Local)[leaf]) {
        const onto = operands(this.out, this.release(arg, leaf));
        this.add(arg, leaf, operators.bind(this.out, "adjoint", onto, { ...plan.attrs, onto: true }));
      } else {
        const result = operators.bind(this.out, "adjoint", operands(this.out), plan.attrs);
        for (const [i, each] of leaves.entries())
          this.add(arg, each, leaves.length === 1 ? result : this.out.project(result, i));
      }
    }
  }

  private call(binding: Binding, args: readonly Atom[], adjoint: Adjoint): void {
    const { values, halvesOf } = this.context;
    const { backward, fixed, leaves, tape: type } = halvesOf(calleeOf(binding.term)!);
    const tape = this.tapes.get(binding) ?? { local: local("tape", type), records: [] };
    this.tapes.set(binding, tape);
    const results = this.out.call(backward, [
      this.primal(tape.local),
      ...fixed.map((param) => this.primal(args[param]!)),
      ...values.complete(this.out, binding.local.type, adjoint, () => this.primal(binding.local)),
      ...leaves.filter(({ threaded }) => threaded).map(({ param, leaf }) => this.release(args[param]!, leaf)),
    ]);
    for (const [i, { param, leaf }] of leaves.entries()) this.add(args[param]!, leaf, this.out.project(results, i));
  }

  /** Each arm starts from the adjoints as they are here, and gives back those that any arm changes. */
  private *branch(binding: Binding, adjoint: Adjoint): Work<void> {
    const tape = this.context.draft.openType("Branch");
    const arms = [];
    const changed = new Map<Local, Set<number>>();
    for (const arm of armsOf(binding.term)) {
      const sweep = new Sweep(this.context, this.tapes, this);
      sweep.addAll(arm.body.result, adjoint);
      yield* descend(sweep.run(stepsOf(arm)));
      const saved = sweep.saved(stepsOf(arm));
      const ctor = tape.add(
        "Arm",
        saved.map(({ type }) => type),
      );
      arms.push({ sweep, ctor, saved });
      for (const [value, after] of sweep.adjoints) {
        const before = this.adjointOf(value);
        for (const [leaf, part] of after.entries())
          if (part !== before[leaf]) changed.set(value, (changed.get(value) ?? new Set<number>()).add(leaf));
      }
    }
    const slots = [...changed].flatMap(([value, leaves]) => [...leaves].map((leaf) => ({ value, leaf })));
    const clauses = arms.map(({ sweep, ctor, saved }) => ({
      pattern: constructorPattern(ctor, saved),
      body: sweep.out.finish(sweep.out.tuple(slots.map(({ value, leaf }) => sweep.release(value, leaf)))),
    }));
    const record = local("tape", tape.type);
    this.tapes.set(binding, { local: record, records: arms });
    const type = tupleType(slots.map(({ value, leaf }) => this.context.values.leafTypes(value.type)[leaf]!));
    const results = this.out.match(this.primal(record), clauses, type);
    for (const [i, { value, leaf }] of slots.entries()) this.set(value, leaf, this.out.project(results, i));
  }

  /** The adjoint of a matched value, from those of the locals that its pattern binds. */
  private ofPattern(pattern: Pattern, type: Type, primal: Primal): Adjoint {
    const { draft, leaves, values } = this.context;
    if (pattern.kind === "bind") return this.finish(pattern.local);
    if (pattern.kind === "wildcard" || leaves.of(type).length === 0) return leaves.of(type).map(() => undefined);
    if (pattern.kind === "tuple")
      return fieldTypes(type).flatMap((field, i) =>
        this.ofPattern(pattern.fields[i]!, field, (out) => out.project(primal(out), i)),
      );
    const fields = draft.fieldsOf(type, pattern.ctor).map((field, i, all) => {
      const fetch: Primal = (out) => {
        const locals = all.map((each) => local("field", each));
        return out.match(primal(out), [out.clause(pattern.ctor, locals, () => locals[i]!)], field, true);
      };
      return { field, fetch, adjoint: this.ofPattern(pattern.fields[i]!, field, fetch) };
    });
    if (fields.every(({ adjoint }) => isZero(adjoint))) return [undefined];
    const parts = fields.flatMap(({ field, fetch, adjoint }) => values.complete(this.out, field, adjoint, fetch));
    return [values.wrap(this.out, values.holder(type, pattern.ctor), parts)];
  }

  private shadowContent(cell: Atom, content: Atom): Atom[] {
    const shadows = this.context.shadows();
    const wrapped = shadows.read(this.out, this.primal(cell));
    return this.context.values.unwrap(this.out, shadows.holder(cell), wrapped, [() => this.primal(content)]);
  }

  private read(content: Local, cell: Atom, adjoint: Adjoint): void {
    const { leaves, values, shadows } = this.context;
    const sums = this.shadowContent(cell, content).map((before, leaf) =>
      adjoint[leaf] ? values.add(this.out, leaves.of(content.type)[leaf]!.type, before, adjoint[leaf]) : before,
    );
    shadows().write(this.out, cell, values.wrap(this.out, shadows().holder(cell), sums));
  }

  /** What was stored gets all that later reads left in the shadow, and what it replaced gets none of it. */
  private store(binding: Binding): void {
    const term = binding.term as Extract<Term, { kind: "ref" | "refWrite" }>;
    const cell = term.kind === "ref" ? binding.local : term.cell;
    this.addAll(term.value, this.shadowContent(cell, term.value));
    this.context.shadows().clear(this.out, cell);
  }
}

// Everything is dead until the result of an entry needs it. One walk over the module states what follows from what
// ("if this call is kept and that parameter is used, this argument is used"), and the facts spread along those links,
// so the analysis is linear however the functions call each other. A write counts as an effect only if something can
// read its cell, and a `match?` always does, since it can fail. Not ending is no effect.
import {
  type Atom,
  type Binding,
  type Block,
  type Func,
  type Local,
  type Module,
  type Pattern,
  type Term,
  typeOfFunc,
} from "@residua/ir-core";
import { dataTypesIn } from "./data-types.js";
import { connect, type Demand, demandAll, demandOf, type FieldDemand } from "./demand.js";
import { Fact } from "./facts.js";

/** A value that code gives or receives. */
export interface Slot {
  readonly used: Fact;
  readonly demand: Demand;
}

export interface FunctionFacts {
  readonly fn: Func;
  readonly reached: Fact;
  /** Callers that the analysis cannot see rely on its type. */
  readonly exposed: Fact;
  readonly hasEffect: Fact;
  readonly result: Slot;
}

/** A block to walk, with the facts of the code around it. */
interface Place {
  readonly block: Block;
  readonly reached: Fact;
  readonly hasEffect: Fact;
  readonly result: Slot;
}

export class Liveness {
  private readonly slots = new Map<Local, Slot>();
  /** Of the bindings that may stay for their effects alone. */
  private readonly kept = new Map<Local, Fact>();
  private readonly functions = new Map<string, FunctionFacts>();
  private readonly fields = new Map<string, readonly Fact[]>();
  private readonly places: Place[] = [];
  private readonly always = new Fact();
  /** A `grad` reads every field of the values that pass through it. */
  private readonly hasGradient = new Fact();

  constructor(
    private readonly module: Module,
    entries: readonly string[],
  ) {
    this.always.establish();
    const visible = dataTypesIn(
      module,
      entries.map((name) => typeOfFunc(module.functions.get(name)!)),
    );
    for (const { name, typeParams, constructors } of module.types.values())
      for (const ctor of constructors) {
        const facts = ctor.fields.map(() => new Fact());
        for (const fact of facts)
          (visible.has(name) || typeParams.length > 0 ? this.always : this.hasGradient).implies(fact);
        this.fields.set(ctor.name, facts);
      }
    for (const name of entries) this.functionFacts(name).exposed.establish();
    for (const place of this.places) this.walk(place);
  }

  slot(local: Local): Slot {
    let slot = this.slots.get(local);
    if (!slot) {
      slot = { used: new Fact(), demand: demandOf(local.type) };
      this.slots.set(local, slot);
    }
    return slot;
  }

  isKept(local: Local): boolean {
    return (this.kept.get(local) ?? this.slot(local).used).holds;
  }

  isFieldKept(ctor: string, index: number): boolean {
    return this.fields.get(ctor)![index]!.holds;
  }

  isReached(name: string): boolean {
    return this.functions.get(name)?.reached.holds ?? false;
  }

  functionFacts(name: string): FunctionFacts {
    let facts = this.functions.get(name);
    if (!facts) {
      facts = this.enter(this.module.functions.get(name)!, new Fact());
      this.functions.set(name, facts);
    }
    return facts;
  }

  private enter(fn: Func, exposed: Fact): FunctionFacts {
    const result = { used: new Fact(), demand: demandOf(fn.resultType) };
    const facts = { fn, reached: new Fact(), exposed, hasEffect: new Fact(), result };
    exposed.implies(facts.reached);
    for (const slot of [result, ...fn.params.map((param) => this.slot(param))]) {
      exposed.implies(slot.used);
      demandAll(slot.demand, exposed);
    }
    this.places.push({ block: fn.body, ...facts });
    return facts;
  }

  private demand(atom: Atom): Demand {
    return atom.kind === "local" ? this.slot(atom).demand : undefined;
  }

  private use(atom: Atom, condition: Fact): void {
    if (atom.kind === "local") condition.implies(this.slot(atom).used);
    else if (atom.kind === "global") condition.implies(this.functionFacts(atom.name).exposed);
  }

  private useAll(atom: Atom, condition: Fact): void {
    this.use(atom, condition);
    demandAll(this.demand(atom), condition);
  }

  private flow(atom: Atom, condition: Fact, demand: Demand): void {
    this.use(atom, condition);
    connect(this.demand(atom), demand);
  }

  private walk(place: Place): void {
    const { block, result } = place;
    this.flow(block.result, result.used, result.demand);
    const overwritten = new Set<Atom>();
    for (let i = block.bindings.length - 1; i >= 0; i--) {
      const binding = block.bindings[i]!;
      const { term } = binding;
      if (term.kind === "refWrite") {
        const seen = overwritten.has(term.cell) ? new Fact() : (this.demand(term.cell) as Fact);
        overwritten.add(term.cell);
        const kept = this.effect(binding.local, seen, place);
        this.use(term.cell, kept);
        this.useAll(term.value, kept);
      } else {
        if (["call", "if", "match", "refRead"].includes(term.kind) && overwritten.size > 0) overwritten.clear();
        this.binding(binding, place);
      }
    }
  }

  /** Whether a binding that has an effect where `hasEffect` holds is kept. */
  private effect(local: Local, hasEffect: Fact, place: Place): Fact {
    const kept = new Fact();
    this.kept.set(local, kept);
    this.slot(local).used.implies(kept);
    hasEffect.and(place.reached).implies(kept);
    hasEffect.implies(place.hasEffect);
    return kept;
  }

  private binding({ local, term }: Binding, place: Place): void {
    const slot = this.slot(local);
    const { used, demand } = slot;
    switch (term.kind) {
      case "local":
      case "global":
      case "constant":
        this.flow(term, used, demand);
        break;
      case "tuple":
        for (const [i, field] of (demand as readonly FieldDemand[]).entries())
          this.flow(term.fields[i]!, used.and(field.kept), field.demand);
        break;
      case "project": {
        const field = (this.demand(term.tuple) as readonly FieldDemand[])[term.index]!;
        this.use(term.tuple, used);
        used.implies(field.kept);
        connect(field.demand, demand);
        break;
      }
      case "op":
        for (const arg of term.args) this.useAll(arg, used);
        demandAll(demand, this.always);
        break;
      case "construct":
        for (const [i, kept] of this.fields.get(term.ctor)!.entries()) this.useAll(term.fields[i]!, used.and(kept));
        break;
      case "call":
        this.call(local, term, place);
        break;
      case "if":
      case "match":
        this.branch(local, term, place);
        break;
      case "lambda":
        this.enter(term.fn, used);
        break;
      case "ref":
        this.useAll(term.value, used);
        break;
      case "refRead":
        this.useAll(term.cell, used);
        demandAll(demand, this.always);
        break;
      case "grad":
        used.implies(this.hasGradient);
        this.use(term.fn, used);
        break;
      case "instantiate":
        this.use(term.generic, used);
    }
  }

  private call(local: Local, { callee, args }: Extract<Term, { kind: "call" }>, place: Place): void {
    const { used, demand } = this.slot(local);
    if (callee.kind !== "global") {
      const kept = this.effect(local, this.always, place);
      for (const atom of [callee, ...args]) this.useAll(atom, kept);
      demandAll(demand, this.always);
      return;
    }
    const { fn, reached, hasEffect, result } = this.functionFacts(callee.name);
    const kept = this.effect(local, hasEffect, place);
    kept.implies(reached);
    used.implies(result.used);
    connect(result.demand, demand);
    for (const [i, arg] of args.entries()) {
      const param = this.slot(fn.params[i]!);
      this.flow(arg, kept.and(param.used), param.demand);
    }
  }

  private branch(local: Local, term: Extract<Term, { kind: "if" | "match" }>, place: Place): void {
    const hasEffect = new Fact();
    const kept = this.effect(local, hasEffect, place);
    const enter = (block: Block) =>
      this.places.push({ block, reached: place.reached, hasEffect, result: this.slot(local) });
    if (term.kind === "if") {
      this.use(term.condition, kept);
      enter(term.ifTrue);
      enter(term.ifFalse);
      return;
    }
    if (term.partial) hasEffect.establish();
    this.useAll(term.subject, kept);
    for (const { pattern, body } of term.clauses) {
      this.pattern(pattern);
      enter(body);
    }
  }

  private pattern(pattern: Pattern): void {
    if (pattern.kind === "bind") demandAll(this.demand(pattern.local), this.always);
    if (pattern.kind === "bind" || pattern.kind === "wildcard") return;
    for (const [i, field] of pattern.fields.entries()) {
      this.pattern(field);
      if (pattern.kind === "tuple" || field.kind === "wildcard") continue;
      (field.kind === "bind" ? this.slot(field.local).used : this.always).implies(this.fields.get(pattern.ctor)![i]!);
    }
  }
}

import {
  type Atom,
  type Binding,
  type Block,
  blocksOf,
  type DataDefinition,
  descend,
  type Func,
  functionType,
  globalAtom,
  type Local,
  local,
  type Module,
  mapAtoms,
  type Pattern,
  runWork,
  type Term,
  type Type,
  tailOf,
  tupleType,
  UNIT,
  type Work,
  withBlocks,
} from "@residua/ir-core";
import { entriesOf } from "../entries.js";
import { dataTypesIn } from "./data-types.js";
import type { Demand, FieldDemand } from "./demand.js";
import { Liveness, type Slot } from "./liveness.js";

const isUnit = (type: Type) => type.kind === "tuple" && type.fields.length === 0;

function prunedType(type: Type, demand: Demand): Type {
  if (type.kind !== "tuple") return type;
  const fields = (demand as readonly FieldDemand[]).flatMap((field, i) =>
    field.kept.holds ? [prunedType(type.fields[i]!, field.demand)] : [],
  );
  return fields.length === type.fields.length && fields.every((field, i) => field === type.fields[i])
    ? type
    : tupleType(fields);
}

const slotType = (type: Type, { used, demand }: Slot): Type => (used.holds ? prunedType(type, demand) : UNIT);

/** Rewrites code without what `Liveness` found dead. A result that nothing uses becomes `()`. */
class Pruner {
  readonly typesInUse = new Set<Type>();
  private readonly retyped = new Map<Local, Local>();
  private readonly positions = new Map<Demand, readonly number[]>();

  constructor(private readonly live: Liveness) {}

  *func(fn: Func, result?: Slot): Work<Func> {
    const params = this.usedParams(fn).map((param) => this.binder(param));
    const resultType = result ? slotType(fn.resultType, result) : fn.resultType;
    this.typesInUse.add(resultType);
    return { ...fn, params, resultType, body: yield* descend(this.block(fn.body, result?.used.holds ?? true)) };
  }

  private usedParams(fn: Func): Local[] {
    return fn.params.filter((param) => this.live.slot(param).used.holds);
  }

  private typeOf(bound: Local): Type {
    return prunedType(bound.type, this.live.slot(bound).demand);
  }

  private binder(bound: Local, type = this.typeOf(bound)): Local {
    if (type.kind !== "tensor") this.typesInUse.add(type);
    if (type === bound.type) return bound;
    const replacement = local(bound.name, type);
    this.retyped.set(bound, replacement);
    return replacement;
  }

  private readonly atom = (atom: Atom): Atom => (atom.kind === "local" && this.retyped.get(atom)) || atom;

  private *block(block: Block, isResultUsed: boolean): Work<Block> {
    const bindings: Binding[] = [];
    for (const binding of block.bindings) {
      if (!this.live.isKept(binding.local)) continue;
      bindings.push(blocksOf(binding.term).length > 0 ? yield* this.nested(binding) : this.flat(binding));
    }
    if (isResultUsed) return { bindings, result: this.atom(block.result) };
    // A call that was in tail position stays there.
    const last = bindings.at(-1);
    if (last && tailOf(block) && isUnit(last.local.type)) return { bindings, result: last.local };
    const unit = local("t", UNIT);
    bindings.push({ local: unit, term: { kind: "tuple", fields: [] } });
    return { bindings, result: unit };
  }

  private *nested({ local: bound, term, span }: Binding): Work<Binding> {
    if (term.kind === "lambda")
      return { local: this.binder(bound), term: { kind: "lambda", fn: yield* this.func(term.fn) }, span };
    const slot = this.live.slot(bound);
    let head = mapAtoms(term, this.atom);
    if (head.kind === "match")
      head = { ...head, clauses: head.clauses.map(({ pattern, body }) => ({ pattern: this.pattern(pattern), body })) };
    const blocks: Block[] = [];
    for (const block of blocksOf(term)) blocks.push(yield* descend(this.block(block, slot.used.holds)));
    return { local: this.binder(bound, slotType(bound.type, slot)), term: withBlocks(head, blocks), span };
  }

  private flat(binding: Binding): Binding {
    const { local: bound, term, span } = binding;
    if (term.kind !== "call" || term.callee.kind !== "global")
      return { local: this.binder(bound), term: mapAtoms(this.withoutDeadFields(binding), this.atom), span };
    const { fn, result } = this.live.functionFacts(term.callee.name);
    const paramTypes = this.usedParams(fn).map((param) => this.typeOf(param));
    const callee = globalAtom(term.callee.name, functionType(paramTypes, slotType(fn.resultType, result)));
    const args = term.args.filter((_, i) => this.live.slot(fn.params[i]!).used.holds).map(this.atom);
    return { local: this.binder(bound, slotType(bound.type, result)), term: { kind: "call", callee, args }, span };
  }

  private withoutDeadFields({ local: bound, term }: Binding): Term {
    if (term.kind === "construct")
      return { ...term, fields: term.fields.filter((_, i) => this.live.isFieldKept(term.ctor, i)) };
    if (term.kind === "project") return { ...term, index: this.positionsIn(term.tuple as Local)[term.index]! };
    if (term.kind !== "tuple") return term;
    const demand = this.live.slot(bound).demand as readonly FieldDemand[];
    return { ...term, fields: term.fields.filter((_, i) => demand[i]!.kept.holds) };
  }

  /** Where each field of a tuple lies once the dead ones are gone. */
  private positionsIn(tuple: Local): readonly number[] {
    const demand = this.live.slot(tuple).demand as readonly FieldDemand[];
    if (!this.positions.has(demand)) {
      let next = 0;
      this.positions.set(
        demand,
        demand.map(({ kept }) => (kept.holds ? next++ : next)),
      );
    }
    return this.positions.get(demand)!;
  }

  private pattern(pattern: Pattern): Pattern {
    if (pattern.kind === "wildcard") return pattern;
    if (pattern.kind === "bind") return this.live.slot(pattern.local).used.holds ? pattern : { kind: "wildcard" };
    const fields = pattern.fields.filter((_, i) => pattern.kind === "tuple" || this.live.isFieldKept(pattern.ctor, i));
    return { ...pattern, fields: fields.map((field) => this.pattern(field)) };
  }
}

function prunedDefinition(definition: DataDefinition, live: Liveness): DataDefinition {
  if (definition.typeParams.length > 0) return definition;
  const constructors = definition.constructors.map(({ name, fields }) => ({
    name,
    fields: fields.filter((_, i) => live.isFieldKept(name, i)),
  }));
  return { ...definition, constructors };
}

/**
 * Removes the bindings, functions, parameters, results, fields, cells and writes that `@main` does not need. A write
 * that can be read and a `match?` that can fail both stay. A call that has neither goes, even if it would never end.
 */
export function removeDeadCode(module: Module): Module {
  const live = new Liveness(module, entriesOf(module));
  const pruner = new Pruner(live);
  const functions = new Map<string, Func>();
  for (const [name, fn] of module.functions)
    if (live.isReached(name)) functions.set(name, runWork(pruner.func(fn, live.functionFacts(name).result)));
  const types = new Map([...module.types].map(([name, definition]) => [name, prunedDefinition(definition, live)]));
  const inUse = dataTypesIn({ types, functions }, pruner.typesInUse);
  return { ...module, functions, types: new Map([...types].filter(([name]) => inUse.has(name))) };
}

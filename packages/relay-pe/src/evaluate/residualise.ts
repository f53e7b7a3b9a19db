// Turns a value into an atom of the residual program, the first time that it escapes. A constructor, closure or cell
// is made in the block where the source program made it, so it is made once however many branches need it.
import { type Atom, BlockBuilder, descend, type Local, runWork, type Term, UNIT, type Work } from "@residua/ir-core";
import { identityOf } from "./call.js";
import { type Emitter, isInScope } from "./emitter.js";
import { type Cell, type Compound, type Dynamic, holdsCell, isCompound, type Partial, type Scope } from "./partial.js";
import type { Source } from "./skeleton.js";
import type { Specialiser } from "./specialise.js";

/** The dynamic tuple that `parts` were taken from, if they are all of its fields in order. */
function originalTuple(parts: readonly Partial[]): Dynamic | undefined {
  const tuple = parts[0]?.kind === "dynamic" ? parts[0].fieldOf?.tuple : undefined;
  if (tuple?.type.kind !== "tuple" || tuple.type.fields.length !== parts.length) return undefined;
  const isField = (part: Partial, i: number) =>
    part.kind === "dynamic" && part.fieldOf?.tuple === tuple && part.fieldOf.index === i;
  return parts.every(isField) ? tuple : undefined;
}

/** Data that is larger than this is worth passing to a function that would else build it again at each call. */
const HEAVY = 16;
/** A `grad` cannot be expanded inside its own function, so each level of a recursion through one gets a copy. */
const MOST_NESTED_GRADIENTS = 16;

export class Residualiser {
  /** The origins of heavy values that were built in a function that got them through its skeleton. */
  readonly rebuilt = new Set<Local>();
  /** Cells that were made with their first content, and have yet to get their present one. */
  private readonly stale: Cell[] = [];

  constructor(
    private readonly emitter: Emitter,
    private readonly specialiser: Specialiser,
  ) {}

  atom(value: Partial): Atom {
    if ("atom" in value) return value.atom;
    const { emitter } = this;
    const atom = runWork(this.build(value, emitter.scope));
    for (let cell = this.stale.pop(); cell; cell = this.stale.pop()) {
      const content = runWork(this.build(cell.content, cell.home));
      emitter.emit({ kind: "refWrite", cell: cell.real!.atom, value: content }, UNIT, "t", undefined, cell.home);
    }
    return atom;
  }

  source({ value, path }: Source): Atom {
    return this.atom(path.reduce((tuple, index) => this.emitter.field(tuple, index), value));
  }

  /** The atom must be visible in `scope`. */
  private *build(value: Partial, scope: Scope): Work<Atom> {
    if ("atom" in value) return value.atom;
    if (value.kind === "cell") return yield* this.cell(value);
    if (isInScope(value.residual) && value.residual.place!.scope.depth <= scope.depth) return value.residual.atom;
    const home = value.home?.open && value.home.depth < scope.depth ? value.home : scope;
    const original = value.kind === "tuple" ? originalTuple(value.parts) : undefined;
    if (original) return original.atom;
    const isInherited = value.stamp <= (this.specialiser.current?.root?.mark.time ?? 0);
    if (isInherited && value.origin && value.weight > HEAVY) this.rebuilt.add(value.origin);
    const term = value.kind === "closure" ? yield* this.closure(value, home) : yield* this.data(value, home);
    if (term.kind === "global") return term;
    value.residual = this.emitter.emit(term, value.type, value.code?.name.slice(1), undefined, home);
    return value.residual.atom;
  }

  private *all(values: readonly Partial[], scope: Scope): Work<Atom[]> {
    const atoms: Atom[] = [];
    for (const value of values) atoms.push("atom" in value ? value.atom : yield* descend(this.build(value, scope)));
    return atoms;
  }

  private *data({ ctor, parts }: Compound, scope: Scope): Work<Term> {
    const fields = yield* this.all(parts, scope);
    return ctor === undefined ? { kind: "tuple", fields } : { kind: "construct", ctor, fields };
  }

  /** A lambda that passes what it captures to a specialisation of its code. That body is evaluated later. */
  private *closure(closure: Compound, scope: Scope): Work<Term> {
    const { fn } = closure.code!;
    const params = fn.params.map(({ name, type }) => this.emitter.parameter(name, type));
    const call = { callee: closure, args: params };
    const ancestor = this.specialiser.ancestor(identityOf(call))?.call;
    const staysApart = closure.isDifferentiated && (this.specialiser.current?.depth ?? 0) < MOST_NESTED_GRADIENTS;
    const calls = ancestor?.callee.code === closure.code && !staysApart ? [call, ancestor!] : [call];
    // A closure that exists at run time is passed on, or each link of a chain would get a copy of all before it.
    const isOpaque = (value: Partial) => value !== closure && isCompound(value) && isInScope(value.residual);
    const { callee, skeleton } = this.specialiser.request(calls, { isOpaque });
    if (skeleton.holes.length === params.length) return callee.atom;
    const args = yield* this.all(
      skeleton.holes.map(({ sources }) => sources[0]!.value),
      scope,
    );
    const body = new BlockBuilder();
    const result = body.bind({ kind: "call", callee: callee.atom, args }, fn.resultType, fn.span);
    return { kind: "lambda", fn: { ...fn, params: params.map(({ atom }) => atom), body: body.finish(result) } };
  }

  private *cell(cell: Cell): Work<Atom> {
    if (isInScope(cell.real)) return cell.real.atom;
    const { content, home, initial } = cell;
    // A newer content may hold the cell itself. The first one is older than the cell, so it cannot.
    const first = content.stamp > cell.stamp && holdsCell(content) ? initial : content;
    const value = yield* descend(this.build(first, home));
    cell.real = this.emitter.emit({ kind: "ref", value }, cell.type, cell.name, undefined, home);
    cell.real.held = { value: content, scope: home, time: this.emitter.clock.now };
    if (first !== content) this.stale.push(cell);
    return cell.real.atom;
  }
}

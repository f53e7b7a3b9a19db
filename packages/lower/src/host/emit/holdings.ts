import type { Expr, StatementBuilder, Variable } from "@residua/ir-core";
import { alignUp, IMMORTAL, RECORD, type Stretch } from "@residua/runtime";
import { isRecord } from "../flow.js";
import { extentOffset, int32, loadAt, storeAt } from "../records.js";
import type { Arena } from "./arena.js";
import type { Heap } from "./heap.js";

/** The bytes before the elements of a tensor on the heap. */
export const tensorHeadBytes = (rank: number): number => alignUp(extentOffset(rank));

export function describeTensor(code: StatementBuilder, record: Expr, elements: Expr, shape: readonly Expr[]): void {
  storeAt(code, record, RECORD.elements, elements);
  for (const [axis, extent] of shape.entries()) storeAt(code, record, extentOffset(axis), extent);
}

/**
 * Who owns what in one procedure. Each block owns one reference to each record that it defines, or that is handed to
 * it because nothing uses the record after its branch. A last use passes that reference on, and any other adds one.
 */
export class Holdings {
  owned = new Set<Variable>();
  /** Records that are never freed, so that references to them need no counting. */
  readonly immortal = new Set<Expr>();
  /** Tensors at fixed places. They have no record, unless `@main` returns them. */
  readonly planned = new Map<Variable, { readonly elements: Expr; readonly stretch: Stretch }>();

  constructor(
    private readonly code: StatementBuilder,
    private readonly heap: Heap,
    readonly arena: Arena,
  ) {}

  declare(variable: Variable, value: Expr): void {
    this.code.emit({ kind: "let", variable, value, mutable: false });
  }

  /** Declares a record in fixed memory. Writing it again on every run saves a step to set the program up. */
  declareImmortal(variable: Variable, place: Expr): void {
    this.declare(variable, place);
    storeAt(this.code, variable, RECORD.count, int32(IMMORTAL));
    this.immortal.add(variable);
  }

  own(variables: readonly Variable[]): void {
    for (const variable of variables) if (isRecord(variable)) this.owned.add(variable);
  }

  elementsOf(tensor: Variable): Expr {
    return this.planned.get(tensor)?.elements ?? this.code.let(tensor.name, loadAt("address", tensor, RECORD.elements));
  }

  /** Gives up those of `variables` that the block owns. */
  release(variables: Iterable<Variable>): void {
    for (const variable of variables) {
      if (!this.owned.delete(variable)) continue;
      const place = this.planned.get(variable);
      if (place) this.arena.free(place.stretch);
      else this.heap.release(this.code, variable);
    }
  }

  /** Makes a reference for each of `values`, moving the block's own where this is the `last` use. */
  handOver(values: readonly Expr[], last: readonly Variable[]): void {
    const needed = new Map<Expr, number>();
    for (const value of values)
      if (isRecord(value) && !this.immortal.has(value)) needed.set(value, (needed.get(value) ?? 0) + 1);
    for (const variable of last)
      if (needed.has(variable) && this.owned.delete(variable)) needed.set(variable, needed.get(variable)! - 1);
    for (const [record, times] of needed) this.heap.retain(this.code, record, times);
  }
}

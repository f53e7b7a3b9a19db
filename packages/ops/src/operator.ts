import type { Attributes, Expr, Tensor } from "@residua/ir-core";

/** A thing, or a tuple of such. */
export type Nested<A> = A | readonly Nested<A>[];
export type Operand = Nested<Tensor>;

/** Records what must hold at run time, before the result's extents or elements mean anything. It may read tensors of rank 0. */
export type Require = (condition: Expr, message: string) => void;

export interface Operator {
  readonly name: string;
  /** For the manual: the names of its operands, and its attributes with their defaults. */
  describe?(): { readonly operands: readonly string[]; readonly attributes: readonly string[] };
  /** Builds the result over `operands`. It calls `refuse` on what is wrong for every size. */
  apply(operands: readonly Operand[], attrs: Attributes, require: Require): Operand;
}

export class OperatorTable {
  private readonly operators: ReadonlyMap<string, Operator>;

  constructor(operators: Iterable<Operator>) {
    this.operators = new Map(Array.from(operators, (operator) => [operator.name, operator]));
  }

  lookup(name: string): Operator | undefined {
    return this.operators.get(name);
  }

  names(): Iterable<string> {
    return this.operators.keys();
  }

  /** A new table, in which `operators` replace any of the same name. */
  extend(operators: readonly Operator[]): OperatorTable {
    return new OperatorTable([...this.operators.values(), ...operators]);
  }
}

export const isTuple = <A>(nested: Nested<A>): nested is readonly Nested<A>[] => Array.isArray(nested);

export function mapNested<A, B>(nested: Nested<A>, f: (leaf: A) => B): Nested<B> {
  return isTuple(nested) ? nested.map((field) => mapNested(field, f)) : f(nested);
}

export function leavesOf<A>(nested: Nested<A>): A[] {
  if (!isTuple(nested)) return [nested];
  // Operands are rarely nested, and `flatMap` is slow.
  return nested.some(isTuple) ? nested.flatMap((field) => leavesOf(field)) : (nested.slice() as A[]);
}

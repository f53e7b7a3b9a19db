// Relay is always in A-normal form: operands are atoms and bindings are flat lists, so depth follows nesting and not
// length. The parser leaves types unknown, inference fills them in, and every later pass keeps them right.
import type * as E from "fp-ts/lib/Either.js";
import type { Diagnostic, Span } from "../diagnostic.js";
import type { Expr } from "../scalar/expr.js";
import type { TensorBytes } from "../tensor-value.js";
import type { Type, TypeParameter } from "./type.js";

/** Equal only to itself, and bound in one place. The name is a hint, except on a parameter of `@main`. */
export interface Local {
  readonly kind: "local";
  readonly name: string;
  readonly type: Type;
}

export interface Global {
  readonly kind: "global";
  readonly name: string;
  readonly type: Type;
}

export interface Constant {
  readonly kind: "constant";
  readonly value: TensorBytes;
  readonly type: Type;
}

export type Atom = Local | Global | Constant;

/** `null` is `None`. An integer is a `bigint` only where it is not safe as a number. An `Expr` is a symbolic dimension. */
export type AttributeValue = number | bigint | boolean | string | null | Expr | readonly AttributeValue[];
export type Attributes = Readonly<Record<string, AttributeValue>>;

export type Pattern =
  | { readonly kind: "wildcard" }
  | { readonly kind: "bind"; readonly local: Local }
  | { readonly kind: "tuple"; readonly fields: readonly Pattern[] }
  | { readonly kind: "construct"; readonly ctor: string; readonly fields: readonly Pattern[] };

export interface Clause {
  readonly pattern: Pattern;
  readonly body: Block;
}

/** The right side of a binding. Its type is that of the local that it is bound to. */
export type Term =
  | Atom
  | { readonly kind: "op"; readonly op: string; readonly args: readonly Atom[]; readonly attrs: Attributes }
  | { readonly kind: "call"; readonly callee: Atom; readonly args: readonly Atom[] }
  /** Inference puts one before each use of a polymorphic function. It has no spelling in the text. */
  | { readonly kind: "instantiate"; readonly generic: Atom; readonly typeArgs: readonly Type[] }
  | { readonly kind: "tuple"; readonly fields: readonly Atom[] }
  | { readonly kind: "project"; readonly tuple: Atom; readonly index: number }
  | { readonly kind: "construct"; readonly ctor: string; readonly fields: readonly Atom[] }
  | { readonly kind: "if"; readonly condition: Atom; readonly ifTrue: Block; readonly ifFalse: Block }
  /** A `partial` match (`match?`) fails at run time where no clause fits. */
  | { readonly kind: "match"; readonly subject: Atom; readonly clauses: readonly Clause[]; readonly partial: boolean }
  /** The function may use the local that it is bound to. */
  | { readonly kind: "lambda"; readonly fn: Func }
  | { readonly kind: "ref"; readonly value: Atom }
  | { readonly kind: "refRead"; readonly cell: Atom }
  | { readonly kind: "refWrite"; readonly cell: Atom; readonly value: Atom }
  | { readonly kind: "grad"; readonly fn: Atom };

export interface Binding {
  readonly local: Local;
  readonly term: Term;
  readonly span?: Span | undefined;
}

/** The last binding is in tail position when its local is the result. */
export interface Block {
  readonly bindings: readonly Binding[];
  readonly result: Atom;
}

export interface Func {
  readonly typeParams: readonly TypeParameter[];
  readonly params: readonly Local[];
  readonly resultType: Type;
  readonly body: Block;
  readonly span?: Span | undefined;
}

export interface Constructor {
  readonly name: string;
  readonly fields: readonly Type[];
}

export interface DataDefinition {
  readonly name: string;
  readonly typeParams: readonly TypeParameter[];
  readonly constructors: readonly Constructor[];
}

/** It holds all that it uses, the prelude's definitions included. Names carry no `@`. */
export interface Module {
  readonly types: ReadonlyMap<string, DataDefinition>;
  readonly functions: ReadonlyMap<string, Func>;
}

/** What type inference needs from the packages above it. */
export interface TypeRules {
  readonly operatorNames: () => Iterable<string>;
  /** The type of a call of an operator. No argument type holds an unknown. */
  readonly resultType: (op: string, args: readonly Type[], attrs: Attributes) => E.Either<Diagnostic, Type>;
  /** Whether two dimensions are equal for all sizes. */
  readonly sameDim: (a: Expr, b: Expr) => boolean;
}

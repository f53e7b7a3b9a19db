// A program as it was written, with its local names resolved. `normalise.ts` turns it into A-normal form.
import type { Span } from "../../diagnostic.js";
import type { Atom, Attributes, Constant, DataDefinition, Term } from "../module.js";
import type { Type, TypeParameter } from "../type.js";
import type { Cursor, TextSpan } from "./cursor.js";
import type { Metadata } from "./metadata.js";

/** What the parts of the parser share while they read one text. */
export interface Reader {
  readonly cursor: Cursor;
  readonly metadata: Metadata;
  /** The type parameters in scope, innermost last. */
  readonly typeParams: TypeParameter[];
  /** Where each data type was named. It can be checked only once the whole module is read. */
  readonly typeSpans: Map<Type, Span>;
  /** The first use of each named dimension. */
  readonly sizeSpans: Map<string, Span>;
}

export interface Binder {
  readonly name: string;
  readonly type: Type;
  readonly span: TextSpan | undefined;
}

/** The body of a function, a branch or a clause, or the right side of a graph binding. */
export interface Scope {
  readonly body: Syntax;
  readonly nested: readonly Scope[];
  /** The graph nodes that it names outside its nested scopes. */
  readonly uses: readonly GraphNode[];
}

export interface GraphNode {
  /** Greater than that of every node that this one uses. */
  readonly order: number;
  readonly scope: Scope;
}

export type PatternSyntax =
  | { readonly kind: "wildcard" }
  | { readonly kind: "bind"; readonly binder: Binder }
  | { readonly kind: "tuple"; readonly fields: readonly PatternSyntax[] }
  | {
      readonly kind: "construct";
      readonly name: string;
      readonly fields: readonly PatternSyntax[];
      readonly span: TextSpan;
    };

export interface FunctionSyntax {
  readonly kind: "lambda";
  readonly typeParams: readonly TypeParameter[];
  readonly params: readonly Binder[];
  readonly resultType: Type;
  readonly body: Scope;
  readonly span: TextSpan;
}

export interface Let {
  readonly binder: Binder;
  readonly value: Syntax;
}

/** A constructor or an operator. It has no `args` where it is not called. */
export interface Named {
  readonly kind: "named";
  readonly name: string;
  readonly args: readonly Syntax[] | undefined;
  readonly attrs: Attributes;
  readonly span: TextSpan;
}

export interface ClauseSyntax {
  readonly pattern: PatternSyntax;
  readonly body: Scope;
}

export type Syntax =
  | Constant
  | Named
  | FunctionSyntax
  | { readonly kind: "variable"; readonly binder: Binder; readonly span: TextSpan }
  | { readonly kind: "global"; readonly name: string; readonly span: TextSpan }
  | { readonly kind: "graph"; readonly node: GraphNode; readonly span: TextSpan }
  | { readonly kind: "sequence"; readonly lets: readonly Let[]; readonly result: Syntax }
  /** Any term that only evaluates its operands in order. */
  | {
      readonly kind: "strict";
      readonly operands: readonly Syntax[];
      readonly build: (atoms: readonly Atom[]) => Term;
      readonly span: TextSpan;
    }
  | {
      readonly kind: "if";
      readonly condition: Syntax;
      readonly ifTrue: Scope;
      readonly ifFalse: Scope;
      readonly span: TextSpan;
    }
  | {
      readonly kind: "match";
      readonly subject: Syntax;
      readonly clauses: readonly ClauseSyntax[];
      readonly partial: boolean;
      readonly span: TextSpan;
    };

export interface ModuleSyntax {
  readonly reader: Reader;
  readonly functions: ReadonlyMap<string, FunctionSyntax>;
  readonly types: ReadonlyMap<string, DataDefinition>;
  readonly constructors: ReadonlyMap<string, { readonly arity: number; readonly span: TextSpan }>;
}

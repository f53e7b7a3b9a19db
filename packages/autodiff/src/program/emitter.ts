import {
  type Atom,
  type Attributes,
  type Block,
  BlockBuilder,
  type Clause,
  type Func,
  type FunctionType,
  type Local,
  type Pattern,
  type Span,
  type Term,
  type Type,
  tupleType,
} from "@residua/ir-core";

export const fieldTypes = (type: Type): readonly Type[] => (type.kind === "tuple" ? type.fields : []);

export const typesOf = (atoms: readonly Atom[]): Type[] => atoms.map((atom) => atom.type);

export const constructorPattern = (ctor: string, fields: readonly Local[]): Pattern => ({
  kind: "construct",
  ctor,
  fields: fields.map((field) => ({ kind: "bind", local: field })),
});

export function func(params: readonly Local[], body: Block, span?: Span): Func {
  return { typeParams: [], params, resultType: body.result.type, body, span };
}

/** Writes one block, and works out the type of each binding that follows from its operands. */
export class Emitter extends BlockBuilder {
  /** @param span The source that new bindings are blamed on. */
  constructor(public span?: Span) {
    super();
  }

  emit(term: Term, type: Type, name?: string): Local {
    return this.bind(term, type, this.span, name);
  }

  /** Binds a local that exists already. */
  define(local: Local, term: Term): Local {
    this.bindings.push({ local, term, span: this.span });
    return local;
  }

  tuple(fields: readonly Atom[]): Local {
    return this.emit({ kind: "tuple", fields }, tupleType(typesOf(fields)));
  }

  project(tuple: Atom, index: number): Local {
    return this.emit({ kind: "project", tuple, index }, fieldTypes(tuple.type)[index]!);
  }

  fields(tuple: Atom): Local[] {
    return fieldTypes(tuple.type).map((_, index) => this.project(tuple, index));
  }

  follow(tuple: Atom, path: readonly number[]): Atom {
    return path.reduce<Atom>((outer, index) => this.project(outer, index), tuple);
  }

  op(op: string, args: readonly Atom[], attrs: Attributes, type: Type): Local {
    return this.emit({ kind: "op", op, args, attrs }, type, "d");
  }

  call(callee: Atom, args: readonly Atom[]): Local {
    return this.emit({ kind: "call", callee, args }, (callee.type as FunctionType).result);
  }

  construct(ctor: string, fields: readonly Atom[], type: Type): Local {
    return this.emit({ kind: "construct", ctor, fields }, type);
  }

  /** A `partial` match leaves out constructors that cannot occur. It has no clause where the code before it must fail. */
  match(subject: Atom, clauses: readonly Clause[], type: Type, partial = clauses.length === 0): Local {
    return this.emit({ kind: "match", subject, clauses, partial }, type);
  }

  /** A block to nest in this one. */
  block(write: (out: Emitter) => Atom): Block {
    const out = new Emitter(this.span);
    return out.finish(write(out));
  }

  clause(ctor: string, fields: readonly Local[], write: (out: Emitter) => Atom): Clause {
    return { pattern: constructorPattern(ctor, fields), body: this.block(write) };
  }
}

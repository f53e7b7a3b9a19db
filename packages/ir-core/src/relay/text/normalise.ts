import { refuse } from "../../diagnostic.js";
import { descend, runWork, type Work } from "../../trampoline.js";
import { globalAtom, local } from "../build.js";
import type { Atom, Block, Clause, Func, Local, Pattern, Term } from "../module.js";
import { isAtom } from "../traverse.js";
import { UNKNOWN } from "../type.js";
import type { TextSpan } from "./cursor.js";
import type { Linker, Origin } from "./linker.js";
import { type Place, placeScopes } from "./placement.js";
import type { Binder, FunctionSyntax, GraphNode, Let, Named, PatternSyntax, Scope, Syntax } from "./syntax.js";

/** Told of each place in the text that names a value. */
export type OnMention = (span: TextSpan, atom: Atom) => void;

/** A term that has not been given a name yet, and where it was written. */
type Unnamed = readonly [term: Term, span?: TextSpan | undefined];

/** Puts one definition into A-normal form, in the order of evaluation. */
export class Normaliser {
  private readonly places: Map<Scope | GraphNode, Place>;
  private readonly bound = new Map<Binder, { readonly local: Local; readonly place: Place }>();
  private readonly evaluated = new Map<GraphNode, Atom>();
  private readonly unfinished = new Set<Binder>();

  constructor(
    private readonly definition: FunctionSyntax,
    private readonly origin: Origin,
    private readonly linker: Linker,
    private readonly onMention: OnMention | undefined,
  ) {
    this.places = placeScopes(definition.body, definition.span);
  }

  run(): Func {
    return runWork(this.function(this.definition));
  }

  /** The prelude is in no file that the user could look at. */
  private visible(span: TextSpan | undefined): TextSpan | undefined {
    return this.origin === "module" ? span : undefined;
  }

  private mention<A extends Atom>(span: TextSpan | undefined, atom: A): A {
    if (span && this.origin === "module") this.onMention?.(span, atom);
    return atom;
  }

  private declare(binder: Binder, place: Place): Local {
    const declared = local(binder.name, this.linker.type(binder.type, this.origin));
    this.bound.set(binder, { local: declared, place });
    return this.mention(binder.span, declared);
  }

  private *function({ typeParams, params, resultType, body, span }: FunctionSyntax): Work<Func> {
    return {
      typeParams,
      params: params.map((param) => this.declare(param, this.places.get(body)!)),
      resultType: this.linker.type(resultType, this.origin),
      body: yield* this.block(body),
      span: this.visible(span),
    };
  }

  private *block(scope: Scope): Work<Block> {
    const place = this.places.get(scope)!;
    const result = this.leaf(scope.body, place) ?? (yield* descend(this.atom(scope.body, place)));
    return { bindings: place.bindings, result };
  }

  /** The atom for syntax that has nothing left to evaluate. */
  private leaf(syntax: Syntax, place: Place): Atom | undefined {
    if (syntax.kind === "constant") return syntax;
    if (syntax.kind === "global")
      return this.mention(syntax.span, globalAtom(this.linker.global(syntax.name, this.origin, syntax.span), UNKNOWN));
    if (syntax.kind !== "variable") return undefined;
    const { binder, span } = syntax;
    const found = this.bound.get(binder);
    if (found?.place.holds(place)) return this.mention(span, found.local);
    if (this.unfinished.has(binder))
      refuse(`%${binder.name} is used in its own definition, which only a fn may do; choose a new name`, span);
    return refuse(`this graph binding is also used where %${binder.name} is not in scope`, span);
  }

  private *atom(syntax: Syntax, place: Place): Work<Atom> {
    const [term, span] = yield* this.term(syntax, place);
    if (isAtom(term)) return term;
    const named = local("t", UNKNOWN);
    place.bindings.push({ local: named, term, span: this.visible(span) });
    return this.mention(span, named);
  }

  private *atoms(operands: readonly Syntax[], place: Place): Work<Atom[]> {
    const atoms: Atom[] = [];
    for (const operand of operands)
      atoms.push(this.leaf(operand, place) ?? (yield* descend(this.atom(operand, place))));
    return atoms;
  }

  private *term(syntax: Syntax, place: Place): Work<Unnamed> {
    switch (syntax.kind) {
      case "constant":
      case "global":
      case "variable":
        return [this.leaf(syntax, place)!];
      case "graph": {
        const { node } = syntax;
        const atom = this.evaluated.get(node) ?? (yield* descend(this.atom(node.scope.body, this.places.get(node)!)));
        this.evaluated.set(node, atom);
        return [this.mention(syntax.span, atom)];
      }
      case "sequence":
        for (const binding of syntax.lets) yield* descend(this.let(binding, place));
        return yield* descend(this.term(syntax.result, place));
      case "strict":
        return [syntax.build(yield* this.atoms(syntax.operands, place)), syntax.span];
      case "named":
        return [this.named(syntax, yield* this.atoms(syntax.args ?? [], place)), syntax.span];
      case "lambda":
        return [{ kind: "lambda", fn: yield* this.function(syntax) }, syntax.span];
      case "if": {
        const [condition] = yield* this.atoms([syntax.condition], place);
        const ifTrue = yield* this.block(syntax.ifTrue);
        return [{ kind: "if", condition: condition!, ifTrue, ifFalse: yield* this.block(syntax.ifFalse) }, syntax.span];
      }
      case "match": {
        const [subject] = yield* this.atoms([syntax.subject], place);
        const clauses: Clause[] = [];
        for (const { pattern, body } of syntax.clauses)
          clauses.push({ pattern: this.pattern(pattern, this.places.get(body)!), body: yield* this.block(body) });
        return [{ kind: "match", subject: subject!, clauses, partial: syntax.partial }, syntax.span];
      }
    }
  }

  private *let({ binder, value }: Let, place: Place): Work<void> {
    const early = value.kind === "lambda" ? this.declare(binder, this.places.get(value.body)!) : undefined;
    this.unfinished.add(binder);
    const [term, span] = yield* this.term(value, place);
    this.unfinished.delete(binder);
    if (early) this.bound.set(binder, { local: early, place });
    const declared = this.mention(span, early ?? this.declare(binder, place));
    place.bindings.push({ local: declared, term, span: this.visible(span ?? binder.span) });
  }

  private named({ name, args, attrs, span }: Named, atoms: readonly Atom[]): Term {
    const ctor = this.linker.ctor(name, this.origin, span.line);
    if (!ctor) {
      if (/^[A-Z]/.test(name)) this.linker.unknownConstructor(name, span);
      if (args) return { kind: "op", op: name, args: atoms, attrs };
      refuse(
        `${name} is not a value: a variable is written %${name}, a global @${name}, and an operator is called, as in fn(%x) { ${name}(%x) }`,
        span,
      );
    }
    if (args || ctor.arity === 0) return { kind: "construct", ctor: ctor.name, fields: atoms };
    const params = Array.from({ length: ctor.arity }, () => local("field", UNKNOWN));
    const result = local("t", UNKNOWN);
    const term: Term = { kind: "construct", ctor: ctor.name, fields: params };
    const body = { bindings: [{ local: result, term, span: this.visible(span) }], result };
    return { kind: "lambda", fn: { typeParams: [], params, resultType: UNKNOWN, body, span: this.visible(span) } };
  }

  private pattern(syntax: PatternSyntax, place: Place): Pattern {
    if (syntax.kind === "wildcard") return syntax;
    if (syntax.kind === "bind") return { kind: "bind", local: this.declare(syntax.binder, place) };
    const fields = syntax.fields.map((field) => this.pattern(field, place));
    if (syntax.kind === "tuple") return { kind: "tuple", fields };
    const { name, span } = syntax;
    const ctor = this.linker.ctor(name, this.origin, Infinity) ?? this.linker.unknownConstructor(name, span);
    if (fields.length !== ctor.arity)
      refuse(
        `${name} has ${ctor.arity} field${ctor.arity === 1 ? "" : "s"}, and this pattern has ${fields.length}`,
        span,
      );
    return { kind: "construct", ctor: ctor.name, fields };
  }
}

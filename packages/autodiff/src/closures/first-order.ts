// Makes a module first order, so that reverse mode meets only data and calls of globals. Each lambda becomes a global
// that takes what it captures before its own parameters. Where the callee is plain to see, the call passes those
// directly. Elsewhere a function value is a constructor that holds them, and a call is a match on the functions that
// can arrive there. `grad(f)` is treated as a lambda that captures `f` and calls the gradient of whatever `f` is;
// those gradients are left as requests for reverse mode to fill.
import {
  type Atom,
  type Binding,
  type FunctionType,
  freeLocals,
  functionType,
  type Global,
  globalAtom,
  type Local,
  local,
  mapType,
  type Span,
  type Term,
  type Type,
  tupleType,
} from "@residua/ir-core";
import { bindingsOf } from "../program/bindings.js";
import type { Draft, OpenType } from "../program/draft.js";
import { constructorPattern, Emitter, func, typesOf } from "../program/emitter.js";
import { Rewriter } from "../program/rewriter.js";
import { remembered } from "../remembered.js";
import { type Callable, ClosureFlow } from "./flow.js";
import { GradientUses } from "./wanted.js";

/** A global that is called and not yet defined: the gradient of `target` in its last parameters. */
export interface GradientRequest {
  readonly name: string;
  readonly target: string;
  /** One flag for each of those parameters. Any value of the right type will do for a gradient that is not wanted. */
  readonly wanted: readonly boolean[];
  readonly span: Span | undefined;
}

interface Lifted {
  readonly name: string;
  readonly captures: readonly Local[];
  readonly type: FunctionType;
}

class Conversion {
  readonly requests = new Map<string, GradientRequest>();
  readonly flow: ClosureFlow;
  private readonly lifted = new Map<Callable, Lifted>();
  private readonly constructors = new Map<Callable, string>();
  private closures: OpenType | undefined;

  constructor(private readonly draft: Draft) {
    this.flow = new ClosureFlow(draft);
  }

  run(): void {
    const { draft } = this;
    const originals = [...draft.functions];
    const uses = new GradientUses(draft.functions.values());
    const definitions = originals
      .flatMap(([, fn]) => bindingsOf(fn))
      .filter(({ term }) => term.kind === "lambda" || term.kind === "grad");
    for (const definition of definitions) this.lift(definition);
    draft.retype(draft.types.values(), (type) => this.type(type));
    const converted = originals.map(([name, fn]) => [name, new Converter(this).copy(fn)] as const);
    for (const { local: bound, term, span } of definitions) {
      const { name, captures, type } = this.lifted.get(bound)!;
      if (term.kind === "lambda")
        converted.push([name, new Converter(this).copy({ ...term.fn, params: [...captures, ...term.fn.params] })]);
      if (term.kind !== "grad") continue;
      const params = type.params.map((param) => local("x", param));
      const body = new Emitter(span).block((out) =>
        out.emit({ kind: "call", callee: term.fn, args: params }, type.result),
      );
      const wanted = params.map((_, index) => uses.isWanted(bound, index));
      const gradientOf = (callee: Callable) => this.gradient(callee, wanted, span);
      converted.push([name, new Converter(this, gradientOf).copy(func([...captures, ...params], body, span))]);
    }
    for (const [name, fn] of converted) draft.functions.set(name, fn);
  }

  /** A function that is mentioned by the local it is bound to is not captured: what it captures is. */
  private lift({ local: bound, term }: Binding): void {
    const free: readonly Atom[] = term.kind === "lambda" ? freeLocals(term.fn) : term.kind === "grad" ? [term.fn] : [];
    const captures = free.flatMap((atom) =>
      atom.kind !== "local" || atom === bound ? [] : (this.lifted.get(atom)?.captures ?? [atom]),
    );
    const name = this.draft.freshName(term.kind === "grad" ? "gradient" : bound.name);
    this.lifted.set(bound, { name, captures: [...new Set(captures)], type: bound.type as FunctionType });
  }

  /** The function that `atom` is, where that is plain to see. */
  known(atom: Atom): Callable | undefined {
    if (atom.kind === "global") return this.flow.global(atom);
    return atom.kind === "local" && this.lifted.has(atom) ? atom : undefined;
  }

  liftedOf(callable: Callable): Lifted {
    return this.lifted.get(callable) ?? { name: callable.name, captures: [], type: callable.type as FunctionType };
  }

  type(type: Type): Type {
    return type.kind === "function" ? this.closureType().type : mapType(type, (inner) => this.type(inner));
  }

  private closureType(): OpenType {
    this.closures ??= this.draft.openType("Closure");
    return this.closures;
  }

  constructorOf(callable: Callable): string {
    const { name, captures } = this.liftedOf(callable);
    const fields = () => captures.map((captured) => this.type(captured.type));
    return remembered(this.constructors, callable, () => this.closureType().add(`${name}_closure`, fields()));
  }

  code(callable: Callable): Global {
    const { name, captures, type } = this.liftedOf(callable);
    const params = [...typesOf(captures), ...type.params].map((param) => this.type(param));
    return globalAtom(name, functionType(params, this.type(type.result)));
  }

  private gradient(callable: Callable, wanted: readonly boolean[], span: Span | undefined): Global {
    const { name: target, type } = this.code(callable);
    const { params, result } = type as FunctionType;
    const { name } = remembered(this.requests, `${target} ${wanted}`, () => ({
      name: this.draft.freshName(`${target}_gradient`),
      target,
      wanted,
      span,
    }));
    const gradients = tupleType(params.slice(params.length - wanted.length));
    return globalAtom(name, functionType(params, tupleType([result, gradients])));
  }
}

class Converter extends Rewriter {
  /** @param codeOf The global to call for each callee. */
  constructor(
    private readonly conversion: Conversion,
    private readonly codeOf = (callee: Callable): Global => conversion.code(callee),
  ) {
    super((type) => conversion.type(type));
  }

  private captured(callable: Callable): Atom[] {
    return this.conversion.liftedOf(callable).captures.map((captured) => super.atom(captured));
  }

  override atom(atom: Atom): Atom {
    const known = this.conversion.known(atom);
    if (!known) return super.atom(atom);
    return this.out.construct(this.conversion.constructorOf(known), this.captured(known), this.type(atom.type));
  }

  protected override straight(binding: Binding): Term | undefined {
    const { term } = binding;
    if (term.kind === "lambda" || term.kind === "grad") return undefined;
    if (term.kind !== "call") return super.straight(binding);
    const { conversion } = this;
    const args = term.args.map((arg) => this.atom(arg));
    const known = conversion.known(term.callee);
    if (known) return { kind: "call", callee: this.codeOf(known), args: [...this.captured(known), ...args] };
    const clauses = conversion.flow.callees(term.callee).map((callee) => {
      const fields = conversion.liftedOf(callee).captures.map(({ name, type }) => local(name, this.type(type)));
      return {
        pattern: constructorPattern(conversion.constructorOf(callee), fields),
        body: this.out.block((arm) => arm.call(this.codeOf(callee), [...fields, ...args])),
      };
    });
    return { kind: "match", subject: this.atom(term.callee), clauses, partial: true };
  }
}

/** Removes every lambda and `grad` from `draft`, and returns the gradients that it now calls. */
export function makeFirstOrder(draft: Draft): GradientRequest[] {
  const conversion = new Conversion(draft);
  conversion.run();
  return [...conversion.requests.values()];
}

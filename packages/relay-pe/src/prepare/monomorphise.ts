// Each generic function is copied once for each list of type arguments that it is used with. A global's copy is a new
// global. A local function's copy goes where it is first used, since all that it captures is still in scope there.
import {
  type Atom,
  attempt,
  type Binding,
  type Block,
  Copier,
  type Diagnostic,
  type Func,
  globalAtom,
  type Local,
  type Module,
  Names,
  printType,
  refuse,
  runWork,
  type Span,
  someTerm,
  substituteTypes,
  type Type,
  type Work,
} from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";

/** A function whose recursive calls use ever larger types passes both of these limits, and no other does. */
const MANY_COPIES = 8;
const LONG_TYPES = 4_000;
/** Generic functions that each use the next at two types would double the program at each step. */
const MOST_COPIES = 10_000;

interface Generic {
  readonly name: string;
  readonly fn: Func;
  /** What copied the code around a local function. */
  readonly outer?: InstanceCopier;
  /** The copies that are in scope, by their type arguments. */
  readonly copies: Map<string, Atom>;
}

function keyOf(generic: Generic, typeArgs: readonly Type[], span: Span | undefined): string {
  const key = typeArgs.map((arg) => printType(arg)).join();
  if (key.length > LONG_TYPES && generic.copies.size > MANY_COPIES)
    refuse(`${generic.name} calls itself at ever larger types, so it would need endless copies`, span);
  return key;
}

class Instances {
  readonly pending: { readonly name: string; readonly fn: Func; readonly typeArgs: readonly Type[] }[] = [];
  private readonly generics = new Map<string, Generic>();
  private readonly names: Names;
  private readonly counts = new Map<Func, number>();

  constructor(module: Module) {
    for (const [name, fn] of module.functions) {
      if (fn.typeParams.length > 0) this.generics.set(name, { name: `@${name}`, fn, copies: new Map() });
      else this.pending.push({ name, fn, typeArgs: [] });
    }
    this.names = new Names(this.pending.reverse().map(({ name }) => name));
  }

  countCopy({ name, fn }: Generic, span: Span | undefined): void {
    const count = (this.counts.get(fn) ?? 0) + 1;
    if (count > MOST_COPIES) refuse(`${name} would need more than ${MOST_COPIES} copies, one for each type`, span);
    this.counts.set(fn, count);
  }

  request(name: string, typeArgs: readonly Type[], type: Type, span: Span | undefined): Atom {
    const generic = this.generics.get(name)!;
    const key = keyOf(generic, typeArgs, span);
    if (!generic.copies.has(key)) {
      this.countCopy(generic, span);
      const copy = globalAtom(this.names.fresh(name), type);
      generic.copies.set(key, copy);
      this.pending.push({ name: copy.name, fn: generic.fn, typeArgs });
    }
    return generic.copies.get(key)!;
  }
}

class InstanceCopier extends Copier {
  private readonly generics = new Map<Local, Generic>();
  private readonly aliases = new Map<Local, Atom>();
  private readonly inScope: { readonly generic: Generic; readonly key: string }[] = [];

  constructor(
    private readonly instances: Instances,
    private readonly source: Func,
    typeArgs: readonly Type[],
    private readonly around?: InstanceCopier,
  ) {
    super((type) => {
      const own = substituteTypes(type, source.typeParams, typeArgs);
      return around ? around.type(own) : own;
    }, around);
  }

  instance(): Work<Func> {
    return this.func({ ...this.source, typeParams: [] });
  }

  override atom(atom: Atom): Atom {
    return (atom.kind === "local" && this.aliases.get(atom)) || super.atom(atom);
  }

  private generic(name: Local): Generic | undefined {
    return this.generics.get(name) ?? this.around?.generic(name);
  }

  protected override *block(block: Block): Work<Block> {
    const before = this.inScope.length;
    const copy = yield* super.block(block);
    for (const { generic, key } of this.inScope.splice(before)) generic.copies.delete(key);
    return copy;
  }

  protected override *binding(binding: Binding): Work<Binding | undefined> {
    const { local, term, span } = binding;
    if (term.kind === "lambda" && term.fn.typeParams.length > 0) {
      this.generics.set(local, { name: `%${local.name}`, fn: term.fn, outer: this, copies: new Map() });
      return undefined;
    }
    if (term.kind !== "instantiate") return yield* super.binding(binding);
    const typeArgs = term.typeArgs.map((arg) => this.type(arg));
    if (term.generic.kind === "global") {
      this.aliases.set(local, this.instances.request(term.generic.name, typeArgs, this.type(local.type), span));
      return undefined;
    }
    const generic = this.generic(term.generic as Local);
    if (!generic) refuse("a generic function must be used by the name that its def or let gives it", span);
    const key = keyOf(generic, typeArgs, span);
    const known = generic.copies.get(key);
    if (known) {
      this.aliases.set(local, known);
      return undefined;
    }
    this.instances.countCopy(generic, span);
    const copy = this.binder(local);
    generic.copies.set(key, copy);
    this.inScope.push({ generic, key });
    const fn = yield* new InstanceCopier(this.instances, generic.fn, typeArgs, generic.outer).instance();
    return { local: copy, term: { kind: "lambda", fn }, span };
  }
}

const hasGenerics = (fn: Func): boolean =>
  fn.typeParams.length > 0 || someTerm(fn.body, (term) => term.kind === "lambda" && term.fn.typeParams.length > 0);

/** Leaves no generic function and no `instantiate`. Data types keep their parameters. */
export function monomorphise(module: Module): E.Either<Diagnostic, Module> {
  return attempt(() => {
    if (![...module.functions.values()].some(hasGenerics)) return module;
    const main = module.functions.get("main");
    if (main?.typeParams.length) refuse("@main cannot have type parameters", main.span);
    const instances = new Instances(module);
    const functions = new Map<string, Func>();
    // Depth first, so that types that grow without end reach the limit before their copies multiply.
    for (let next = instances.pending.pop(); next; next = instances.pending.pop())
      functions.set(next.name, runWork(new InstanceCopier(instances, next.fn, next.typeArgs).instance()));
    return { ...module, functions };
  });
}

import type * as E from "fp-ts/lib/Either.js";
import { attempt, type Diagnostic, orRefuse, refuse, type Span } from "../diagnostic.js";
import { descend, runWork, type Work } from "../trampoline.js";
import { typeOfFunc } from "./build.js";
import { inferTypes } from "./infer/infer.js";
import type { Atom, Block, Func, Local, Module, TypeRules } from "./module.js";
import { printType } from "./text/print-type.js";
import { atomsOf, blocksOf, localsOf } from "./traverse.js";
import { mapType, type Type, tensorType } from "./type.js";
import { typesFit } from "./type-equals.js";

/** What inference takes for granted, or would quietly mend. */
function checkForm(name: string, definition: Func, module: Module, rules: TypeRules, bound: Set<Local>): void {
  const inScope = new Set<Local>();
  let span: Span | undefined;
  const fail = (message: string): never => refuse(`in @${name}: ${message}`, span);
  const known = (type: Type): Type => (type.kind === "unknown" ? fail("a type is unknown") : mapType(type, known));

  const declare = (local: Local) => {
    if (bound.has(local)) fail(`%${local.name} is bound twice`);
    known(local.type);
    bound.add(local);
    inScope.add(local);
  };

  const use = (atom: Atom, instantiated = false) => {
    if (atom.kind === "local" && !inScope.has(atom)) fail(`%${atom.name} is not in scope`);
    if (atom.kind !== "local") {
      const actual =
        atom.kind === "constant"
          ? tensorType(atom.value.dtype, atom.value.shape)
          : typeOfFunc(module.functions.get(atom.name) ?? fail(`@${atom.name} is not defined`));
      if (!typesFit(atom.type, actual, rules.sameDim))
        fail(`a ${atom.kind} of type ${printType(actual)} is marked ${printType(atom.type)}`);
    }
    if (atom.type.kind === "function" && atom.type.typeParams.length > 0 && !instantiated)
      fail("a polymorphic function is used with no instance");
  };

  function* visit({ bindings, result }: Block, entering: readonly Local[]): Work<void> {
    entering.forEach(declare);
    for (const binding of bindings) {
      const { local, term } = binding;
      span = binding.span;
      for (const atom of atomsOf(term)) use(atom, term.kind === "instantiate");
      if (term.kind === "lambda") {
        declare(local);
        known(term.fn.resultType);
      }
      for (const [i, nested] of blocksOf(term).entries()) {
        const locals =
          term.kind === "match" ? localsOf(term.clauses[i]!.pattern) : term.kind === "lambda" ? term.fn.params : [];
        yield* descend(visit(nested, locals));
      }
      if (term.kind !== "lambda") declare(local);
    }
    use(result);
    for (const local of entering) inScope.delete(local);
    for (const { local } of bindings) inScope.delete(local);
  }

  known(definition.resultType);
  runWork(visit(definition.body, definition.params));
}

/** Gives a typed module back if every local is bound once and used in scope, and every type is known and right. */
export const checkModule = (module: Module, rules: TypeRules): E.Either<Diagnostic, Module> =>
  attempt(() => {
    const bound = new Set<Local>();
    for (const [name, definition] of module.functions) checkForm(name, definition, module, rules, bound);
    orRefuse(inferTypes(module, rules));
    return module;
  });

import { expandGradients } from "@residua/autodiff";
import { type Diagnostic, type Module, someTerm } from "@residua/ir-core";
import type { OperatorTable } from "@residua/ops";
import { monomorphise, partiallyEvaluate, removeDeadCode } from "@residua/relay-pe";
import { sinkIntoBranches } from "@residua/tir-passes";
import * as E from "fp-ts/lib/Either.js";
import type { CompileOptions } from "./options.js";

export interface Pass {
  readonly name: string;
  readonly run: (module: Module) => E.Either<Diagnostic, Module>;
}

const hasGradients = (module: Module): boolean =>
  [...module.functions.values()].some(({ body }) => someTerm(body, (term) => term.kind === "grad"));

/** From a typed module to the residual one, which has no generic function and no `grad`. */
export function relayPasses(module: Module, operators: OperatorTable, options: CompileOptions): Pass[] {
  const { target, partialEvaluation = true, explain } = options;
  const specialise: Pass = { name: "monomorphise", run: monomorphise };
  const evaluate: Pass = {
    name: "partially evaluate",
    run: (input) => partiallyEvaluate(input, { operators, explain }),
  };
  const differentiate: Pass = { name: "expand gradients", run: (input) => expandGradients(input, operators) };
  const prune: Pass = { name: "remove dead code", run: (input) => E.right(removeDeadCode(input)) };
  const sink: Pass = { name: "sink into branches", run: (input) => E.right(sinkIntoBranches(input)) };
  // Where one helper serves nested uses of `grad`, only evaluation tells them apart.
  const differentiatePlainly: Pass = {
    name: differentiate.name,
    run: (input) => E.orElse(() => E.flatMap(evaluate.run(input), differentiate.run))(differentiate.run(input)),
  };

  const differentiates = hasGradients(module);
  if (target === "interp") return differentiates ? [specialise, differentiatePlainly] : [];
  if (!partialEvaluation) return differentiates ? [specialise, differentiatePlainly] : [specialise];
  if (!differentiates) return [specialise, evaluate, prune, sink];
  return [
    specialise,
    evaluate, // exposes the function under each grad
    differentiate,
    evaluate, // removes the tape wherever control flow is static
    prune,
    sink, // last, when every reader of a value is known
  ];
}

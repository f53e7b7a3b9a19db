// Reverse mode over Relay. The module is first made first order, which leaves a request for each function under a
// `grad`. Requests are then filled innermost first: once a gradient is ordinary code with a tape of its own, an
// enclosing `grad` differentiates it as it would any other, so the two never confuse their variables.
import { attempt, type Diagnostic, type Module, orRefuse, refuse } from "@residua/ir-core";
import type { OperatorTable } from "@residua/ops";
import type * as E from "fp-ts/lib/Either.js";
import { type GradientRequest, makeFirstOrder } from "../closures/first-order.js";
import { bindingsOf, calleeOf } from "../program/bindings.js";
import { Draft } from "../program/draft.js";
import { remembered } from "../remembered.js";
import { AdjointValues } from "./adjoint-values.js";
import { writeGradient } from "./gradient.js";
import { Leaves } from "./leaves.js";
import { OperatorAdjoints } from "./operator-adjoints.js";
import { Shadows } from "./shadows.js";

/** The globals from which a call of one of `requests` can be reached. */
function waitingOn(draft: Draft, requests: readonly GradientRequest[]): Set<string> {
  const callers = new Map<string | undefined, string[]>();
  for (const [name, fn] of draft.functions)
    for (const { term } of bindingsOf(fn))
      if (term.kind === "call") remembered(callers, calleeOf(term), () => []).push(name);
  const waiting = new Set(requests.map(({ name }) => name));
  for (const name of waiting) for (const caller of callers.get(name) ?? []) waiting.add(caller);
  return waiting;
}

function fill(draft: Draft, operators: OperatorAdjoints, requests: readonly GradientRequest[]): void {
  const leaves = new Leaves(draft);
  const values = new AdjointValues(draft, leaves, (out, op, args) => operators.bind(out, op, args));
  let made: Shadows | undefined;
  const shadows = () => {
    made ??= new Shadows(draft, values);
    return made;
  };
  for (const request of requests)
    orRefuse(
      attempt(() => writeGradient({ draft, leaves, values, operators, shadows }, request)),
      request.span,
    );
  made?.pairCells();
}

function expand(module: Module, table: OperatorTable): Module {
  const functions = [...module.functions.values()];
  const bindings = functions.flatMap(bindingsOf);
  const grad = bindings.find(({ term }) => term.kind === "grad");
  if (!grad) return module;
  if (functions.some((fn) => fn.typeParams.length > 0) || bindings.some(({ term }) => term.kind === "instantiate"))
    refuse("grad needs a module with no polymorphic functions: monomorphise it first", grad.span);
  const draft = new Draft(module);
  const operators = new OperatorAdjoints(table);
  let requests = makeFirstOrder(draft);
  while (requests.length > 0) {
    const waiting = waitingOn(draft, requests);
    const ready = requests.filter(({ target }) => !waiting.has(target));
    if (ready.length === 0)
      refuse(
        "this grad may differentiate a function that runs the same grad again: the order of a derivative must be known at compile time",
        requests[0]!.span,
      );
    fill(draft, operators, ready);
    requests = requests.filter(({ target }) => waiting.has(target));
  }
  return draft.finish();
}

/** Replaces every `grad` in a typed, monomorphic module by ordinary code. A module with none is returned as it is. */
export function expandGradients(module: Module, operators: OperatorTable): E.Either<Diagnostic, Module> {
  return attempt(() => expand(module, operators));
}

import {
  attempt,
  type Diagnostic,
  type Func,
  forEachBlock,
  globalsIn,
  type Local,
  type Module,
  orRefuse,
  runWork,
} from "@residua/ir-core";
import { type OperatorTable, typeRules } from "@residua/ops";
import type * as E from "fp-ts/lib/Either.js";
import { inlineSingleCalls } from "../clean/inline.js";
import { promoteCells } from "../clean/promote-cells.js";
import { entriesOf } from "../entries.js";
import { monomorphise } from "../prepare/monomorphise.js";
import { type Budgets, DEFAULT_BUDGETS, recursionLimit, totalLimit } from "./budgets.js";
import { CallEvaluator } from "./calls.js";
import { Emitter } from "./emitter.js";
import { Evaluator } from "./evaluator.js";
import { OperatorEvaluator } from "./operators.js";
import type { Compound, Dynamic, Partial as PartialValue } from "./partial.js";
import { Residualiser } from "./residualise.js";
import { fill } from "./skeleton.js";
import { Specialiser } from "./specialise.js";
import { Store } from "./store.js";
import { type Trace, TraceRecorder } from "./trace.js";
import { UnfoldingPolicy } from "./unfolding.js";

export interface PartialEvaluationOptions {
  readonly operators: OperatorTable;
  readonly budgets?: Partial<Budgets> | undefined;
  /** Receives the tree of calls, with their stamps and why each was or was not unfolded. */
  readonly explain?: ((trace: Trace) => void) | undefined;
}

function sizeOf(module: Module): number {
  let size = 0;
  for (const { body } of module.functions.values())
    forEachBlock(body, ({ bindings }) => {
      size += bindings.length + 1;
    });
  return size;
}

/**
 * Evaluates the entries, and then each specialisation that the code so far refers to. If some of those turn out to
 * need static data at run time, it starts again with that data `opaque`, so that it is built once and passed along.
 */
function evaluateModule(module: Module, options: PartialEvaluationOptions, opaque?: ReadonlySet<Local>): Module {
  const budgets = { ...DEFAULT_BUDGETS, ...options.budgets };
  const entries = entriesOf(module);
  const size = sizeOf(module);
  const rules = typeRules(options.operators);
  const trace = options.explain && new TraceRecorder();
  const emitter = new Emitter();
  const specialiser = new Specialiser(entries, budgets.versions);
  const residualiser = new Residualiser(emitter, specialiser);
  const store = new Store(emitter, residualiser);
  const shared = { emitter, residualiser, store };
  const calls: CallEvaluator = new CallEvaluator({
    ...shared,
    specialiser,
    trace,
    policy: new UnfoldingPolicy(emitter, specialiser, budgets, recursionLimit(budgets, size)),
    totalLimit: totalLimit(budgets, size),
    body: (closure, args) => evaluator.body(closure, args),
  });
  const evaluator = new Evaluator({
    ...shared,
    module,
    rules,
    opaque: opaque ?? new Set(),
    operators: new OperatorEvaluator(emitter, residualiser, options.operators, rules),
    call: (callee, args, binding) => calls.call(callee, args, binding),
  });

  const residualFunction = (name: string): Func => {
    emitter.beginFunction();
    trace?.beginFunction(name);
    specialiser.current = specialiser.byName.get(name);
    const skeleton = specialiser.current?.skeleton;
    const declared = skeleton?.holes ?? module.functions.get(name)!.params;
    const params: Dynamic[] = declared.map((param) => emitter.parameter(param.name, param.type));
    const [callee, ...args]: PartialValue[] = skeleton
      ? fill(emitter.clock, skeleton, params)
      : [evaluator.global(name), ...params];
    const result = residualiser.atom(runWork(calls.rootCall({ callee: callee as Compound, args }))!);
    const body = { bindings: emitter.scope.bindings, result };
    return { ...(callee as Compound).code!.fn, params: params.map(({ atom }) => atom), body };
  };

  const functions = new Map<string, Func>();
  const needed = new Set(entries);
  for (const name of needed) {
    const fn = residualFunction(name);
    functions.set(name, fn);
    if (specialiser.byName.size > 0) for (const used of globalsIn(fn.body)) needed.add(used);
  }
  if (!opaque && residualiser.rebuilt.size > 0) return evaluateModule(module, options, residualiser.rebuilt);
  if (trace) options.explain?.({ functions: trace.functions });
  return inlineSingleCalls({ ...module, functions });
}

/**
 * Does at compile time all that does not depend on the parameters of `@main`, and always ends. It takes a typed
 * module and gives a typed, monomorphic one with the same results and effects. `removeDeadCode` should follow it.
 */
export function partiallyEvaluate(module: Module, options: PartialEvaluationOptions): E.Either<Diagnostic, Module> {
  return attempt(() => {
    const residual = evaluateModule(orRefuse(monomorphise(module)), options);
    const promoted = promoteCells(residual);
    return promoted === residual ? residual : evaluateModule(promoted, { ...options, explain: undefined });
  });
}

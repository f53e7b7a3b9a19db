// Holds each functional pass to the interpreter, and gradients to finite differences.
import { expandGradients, withAdjoints } from "@residua/autodiff";
import {
  checkModule,
  type Diagnostic,
  inferTypes,
  type Module,
  parseModule,
  printModule,
  type TensorValue,
  tensorOfElements,
} from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import {
  type Budgets,
  bindConstants,
  interpret,
  monomorphise,
  partiallyEvaluate,
  removeDeadCode,
  type Value,
} from "@residua/relay-pe";
import * as E from "fp-ts/lib/Either.js";
import type { Choices } from "./choices.js";
import { difference, type Outcome, type Result } from "./compare.js";
import type { Sample } from "./sample.js";

type Run = Sample["runs"][number];

const operators = withAdjoints(OPERATORS);
const rules = typeRules(operators);
const MAX_STEPS = 20_000;

/** Something that the product got wrong. `stage` stays the same while a program is shrunk. */
export class Fault extends Error {
  constructor(
    readonly stage: string,
    detail: string,
  ) {
    super(`${stage}: ${detail}`);
  }
}

function accepted<A>(stage: string, result: E.Either<Diagnostic, A>): A {
  if (E.isLeft(result)) throw new Fault(stage, `${result.left.message} ${JSON.stringify(result.left.span ?? "")}`);
  return result.right;
}

export const load = (stage: string, source: string): Module =>
  accepted(stage, inferTypes(accepted(stage, parseModule(source)), rules));

function outcomeOf(module: Module, run: Run, maxSteps: number): Outcome {
  const args = module.functions.get("main")!.params.map(({ name }) => run[name]!);
  const result = interpret(module, args, { operators, maxSteps });
  return E.isLeft(result) ? { refusal: result.left.message } : { value: result.right as Result };
}

export interface Reference {
  readonly typed: Module;
  /** With its gradients expanded, and nothing else done. */
  readonly plain: Module;
  readonly outcomes: readonly Outcome[];
}

/** What the interpreter makes of a sample, unless that takes too long or its gradients are refused as they stand. */
export function referenceOf(sample: Sample): Reference | undefined {
  const typed = load("reading", sample.source);
  const expanded = sample.source.includes("grad(")
    ? expandGradients(accepted("monomorphising", monomorphise(typed)), operators)
    : E.right(typed);
  if (E.isLeft(expanded)) return undefined;
  const plain = expanded.right;
  accepted("typing the expanded gradients", checkModule(plain, rules));
  const outcomes = sample.runs.map((run) => outcomeOf(plain, run, MAX_STEPS));
  const isEndless = (outcome: Outcome) => "refusal" in outcome && outcome.refusal.includes("did not end");
  return outcomes.some(isEndless) ? undefined : { typed, plain, outcomes };
}

/** Small budgets reach the paths that large programs take. */
function anyBudgets(choices: Choices): Partial<Budgets> {
  if (!choices.chance(0.5)) return { freeSteps: 2_000, steps: 4_000 };
  const [freeSteps, steps, size] = [choices.pick([200, 10, 0]), choices.pick([400, 20, 0]), choices.pick([200, 8, 0])];
  return { freeSteps, steps, size, versions: choices.pick([256, 2, 0]) };
}

export function checkResidual(sample: Sample, { typed, outcomes }: Reference, choices: Choices): void {
  const options = { operators, budgets: anyBudgets(choices) };
  const checked = (stage: string, module: Module) => {
    accepted(stage, checkModule(module, rules));
    for (const [i, run] of sample.runs.entries()) {
      const found = difference(outcomeOf(module, run, 10 * MAX_STEPS), outcomes[i]!, sample.tolerance);
      if (found) throw new Fault(stage, `run ${i}, ${JSON.stringify(options.budgets)}: ${found}`);
    }
    return module;
  };
  const pass = (stage: string, result: E.Either<Diagnostic, Module>) => checked(stage, accepted(stage, result));
  const constants = new Map<string, Value>(sample.constants.map((name) => [name, sample.runs[0]![name]!]));
  let module = accepted("binding constants", bindConstants(typed, constants));
  if (sample.source.includes("grad(")) {
    const expanded = expandGradients(
      removeDeadCode(accepted("exposing gradients", partiallyEvaluate(module, options))),
      operators,
    );
    module = pass("expanding gradients", expanded);
  } else if (choices.chance(0.2)) module = checked("removing dead code alone", removeDeadCode(module));
  module = checked(
    "removing dead code",
    removeDeadCode(pass("partial evaluation", partiallyEvaluate(module, options))),
  );
  if (choices.chance(0.2)) checked("reading the residual back", load("reading the residual back", printModule(module)));
}

const STEP = 1e-6;

export function checkSlopes({ differentiated = [], runs }: Sample, { plain }: Reference): void {
  const run = runs[0]!;
  const scalar = (value: unknown) => (value as TensorValue).data[0] as number;
  const resultAt = (name: string, shift: number) => {
    const outcome = outcomeOf(
      plain,
      { ...run, [name]: tensorOfElements("float64", [], [scalar(run[name]) + shift]) },
      MAX_STEPS,
    );
    return "value" in outcome ? (outcome.value as readonly [Result, readonly Result[]]) : undefined;
  };
  for (const [i, name] of differentiated.entries()) {
    const here = resultAt(name, 0);
    if (!here) return;
    const estimate = (step: number) =>
      (scalar(resultAt(name, step)![0]) - scalar(resultAt(name, -step)![0])) / (2 * step);
    const [slope, fine, coarse] = [scalar(here[1][i]), estimate(STEP), estimate(4 * STEP)];
    if (!(Math.abs(slope - fine) <= 1e-5 * (1 + Math.abs(fine)) + 4 * Math.abs(fine - coarse)))
      throw new Fault("finite differences", `the slope in %${name} is ${slope}, expected about ${fine}`);
  }
}

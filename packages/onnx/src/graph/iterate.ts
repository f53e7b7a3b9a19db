// Every loop of the importer becomes one tail-recursive Relay function. The body is converted with the shapes that the
// state starts with, and again with `?` for each extent that a step changed, until nothing changes. What the steps
// emit is written in place into a tensor, which is allocated once where the number of steps is known, and else doubles.
import {
  BlockBuilder,
  constantOf,
  type Expr,
  functionType,
  type Local,
  local,
  max,
  refuse,
  tensorType,
  tupleType,
} from "@residua/ir-core";
import { simplified } from "@residua/ops";
import { choose } from "./branch.js";
import type { Graph } from "./graph.js";
import {
  type Form,
  formOf,
  type Item,
  itemOfAtom,
  joinForms,
  packItems,
  type TensorForm,
  typeOfForm,
  unpackItems,
} from "./items.js";
import { constantScalar, runTimeIntegerOf } from "./known.js";
import { VARYING } from "./origin.js";
import { concatenate, stack, type Value } from "./value.js";

export interface Loop<State extends readonly Item[]> {
  /** At most this many steps. */
  readonly steps?: Expr | undefined;
  /** Whether to take the first step. Each step says whether to take another. */
  readonly proceed?: Value | undefined;
  /** A loop of no more steps than this is spelled out, so its state may change rank. The default is 1. */
  readonly unrollsUpTo?: number;
  readonly state: State;
  readonly body: (step: Value, state: State) => Outcome<State>;
}

interface Outcome<State> {
  readonly state: State;
  /** From a step, one tensor for each output. From the loop, those of all steps, stacked. */
  readonly outputs?: readonly Value[];
  readonly proceed?: Value | undefined;
}

const isAlways = (proceed: Value | undefined) => !proceed || constantScalar(proceed) === 1;

interface Body {
  readonly block: BlockBuilder;
  readonly counter: Local;
  readonly step: Value;
  readonly params: readonly Local[];
  readonly state: readonly Item[];
  readonly forms: readonly Form[];
  readonly outcome: Outcome<readonly Item[]>;
}

function convertBody<State extends readonly Item[]>(graph: Graph, loop: Loop<State>, visible: number): Body {
  let forms = loop.state.map((item) => formOf(item));
  for (;;) {
    const [block, counter] = [new BlockBuilder(), local("step", tensorType("int32"))];
    const params = forms.map((form) => local("state", typeOfForm(form)));
    const step = graph.valueOf(counter, "int32", [], VARYING);
    const state = params.map((param, i) => itemOfAtom(graph, param, forms[i]!));
    const outcome = graph.within(block, () => loop.body(step, state as readonly Item[] as State));
    const joined = forms.map((form, i) => joinForms(form, formOf(outcome.state[i]!, visible)));
    if (joined.every((form, i) => form === forms[i])) return { block, counter, step, params, state, forms, outcome };
    forms = joined;
  }
}

/** Where the tensors that the steps emit for one output are kept. */
function collector(graph: Graph, emitted: Value, steps: Expr | undefined, visible: number) {
  const element = formOf(emitted, visible) as TensorForm;
  const isSized = steps !== undefined && !element.dims.includes("?");
  const form: TensorForm = { ...element, dims: [isSized ? steps : "?", ...element.dims] };
  const param = local("outputs", typeOfForm(form));
  const buffer = itemOfAtom(graph, param, form) as Value;
  const shape = form.dims.map((dim) => (dim === "?" ? 0 : dim));
  const withRoom = (step: Value, row: Value) =>
    choose(
      step.lt(buffer.extent(0)),
      () => buffer,
      () =>
        choose(
          step.eq(0),
          () => row,
          () => concatenate([buffer, buffer], 0),
        ),
    );
  return {
    form,
    param,
    buffer,
    empty: graph.full(form.dtype, shape, 0),
    append(step: Value): Value {
      const row = emitted.unsqueeze(0);
      return (isSized ? buffer : withRoom(step, row)).op("dynamic_update", { axis: 0 }, row, step);
    },
    finish: (all: Value, taken: Value) =>
      isSized ? all : all.part(0, 0, runTimeIntegerOf(taken, "the number of steps")),
  };
}

type Result<State> = Required<Pick<Outcome<State>, "state" | "outputs">>;

/** The steps one after another, where there are few and each is known to be taken. */
function unrolled<State extends readonly Item[]>(
  graph: Graph,
  loop: Loop<State>,
  steps: number,
): Result<State> | undefined {
  if (steps < 1 || steps > (loop.unrollsUpTo ?? 1)) return undefined;
  const outcomes: Outcome<State>[] = [];
  for (let step = 0; step < steps; step++) {
    const { proceed, state } = outcomes.at(-1) ?? loop;
    if (!isAlways(proceed)) return undefined;
    outcomes.push(loop.body(graph.scalar("int32", step), state));
  }
  const { state, outputs = [] } = outcomes.at(-1)!;
  return {
    state,
    outputs: outputs.map((_, i) =>
      stack(
        outcomes.map((outcome) => outcome.outputs![i]!),
        0,
      ),
    ),
  };
}

export function iterate<State extends readonly Item[]>(graph: Graph, loop: Loop<State>): Result<State> {
  const steps = loop.steps && simplified(max(loop.steps, 0));
  const spelledOut = steps && unrolled(graph, loop, constantOf(steps) ?? 0);
  if (spelledOut) return spelledOut;

  const visible = graph.perValue.count;
  const { block, counter, step, params, state, forms, outcome } = convertBody(graph, loop, visible);
  const isCounted = isAlways(loop.proceed) && isAlways(outcome.proceed);
  if (isCounted && !steps) refuse("the loop never ends: it has no trip count, and its condition is always true");
  const collectors = (outcome.outputs ?? []).map((output) =>
    collector(graph, output, isCounted ? steps : undefined, visible),
  );
  const flag = local("proceed", tensorType("bool"));
  const allParams = [counter, ...params, ...collectors.map(({ param }) => param), ...(isCounted ? [] : [flag])];
  const resultForms = [formOf(step), ...forms, ...collectors.map(({ form }) => form)];
  const resultType = tupleType(resultForms.map(typeOfForm));
  const paramTypes = allParams.map((param) => param.type);
  const self = local("loop", functionType(paramTypes, resultType));
  const call = (items: readonly Item[], proceed: Value | undefined) => {
    const flags = isCounted ? [] : [graph.atomOf(proceed ?? graph.scalar("bool", 1))];
    return graph.bind(
      { kind: "call", callee: self, args: [...packItems(graph, items, resultForms), ...flags] },
      resultType,
    );
  };

  const body = graph.nested(() => {
    const tests = [
      ...(steps ? [step.lt(steps)] : []),
      ...(isCounted ? [] : [graph.valueOf(flag, "bool", [], VARYING)]),
    ];
    const condition = graph.atomOf(tests.reduce((a, b) => a.and(b)));
    const next = () => [step.add(1), ...outcome.state, ...collectors.map((each) => each.append(step))];
    const ifTrue = graph.nested(() => call(next(), outcome.proceed), block);
    const last = [step, ...state, ...collectors.map(({ buffer }) => buffer)];
    const ifFalse = graph.nested(() => graph.tuple(packItems(graph, last, resultForms)));
    return graph.bind({ kind: "if", condition, ifTrue, ifFalse }, resultType);
  });
  graph.bindAs(self, { kind: "lambda", fn: { typeParams: [], params: allParams, resultType, body } });
  const first = [graph.scalar("int32", 0), ...loop.state, ...collectors.map(({ empty }) => empty)];
  const [taken, ...results] = unpackItems(graph, call(first, loop.proceed), resultForms);
  return {
    state: results.slice(0, forms.length) as readonly Item[] as State,
    outputs: collectors.map((each, i) => each.finish(results[forms.length + i] as Value, taken as Value)),
  };
}

/** What `row` gives at each of `count` steps, stacked. */
export const tabulate = (graph: Graph, count: Expr, row: (step: Value) => Value): Value =>
  iterate(graph, { steps: count, state: [], body: (step) => ({ state: [], outputs: [row(step)] }) }).outputs[0]!;

/** The state after `steps` steps. */
export const repeat = <State extends readonly Item[]>(
  graph: Graph,
  steps: Expr,
  state: State,
  next: (step: Value, state: State) => State,
): State => iterate(graph, { steps, state, body: (step, before) => ({ state: next(step, before) }) }).state;

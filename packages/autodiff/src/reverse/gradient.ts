import { type Func, local, runWork } from "@residua/ir-core";
import type { GradientRequest } from "../closures/first-order.js";
import { bindingsOf, calleeOf } from "../program/bindings.js";
import { Emitter, func } from "../program/emitter.js";
import { Rewriter } from "../program/rewriter.js";
import { remembered } from "../remembered.js";
import { Activity } from "./activity.js";
import { Sweep } from "./backward.js";
import type { Context, Tapes } from "./context.js";
import { record } from "./forward.js";
import { SplitFunction } from "./halves.js";

/** What all the gradients of one order share. */
export type Toolkit = Omit<Context, "activity" | "masked" | "halvesOf">;

/** Defines the global that `request` names. Its forward and backward passes are one block, with no tape between them. */
export function writeGradient(toolkit: Toolkit, { name, target, wanted, span }: GradientRequest): void {
  const { draft, leaves, values } = toolkit;
  const original = draft.functions.get(target)!;
  const params = original.params.map((param) => local(param.name, param.type));
  const call = new Emitter(span).block((out) => out.call(draft.global(target), params));
  const differentiated = ({ params }: Func) => params.slice(params.length - wanted.length);
  const recurses = bindingsOf(original).some(({ term }) => calleeOf(term) === target);
  const root = recurses ? func(params, call, span) : new Rewriter().copy(original);

  const sources = differentiated(root).filter((_, i) => wanted[i]);
  const activity = new Activity(draft, leaves, root, sources);
  const splits = new Map<string, SplitFunction>();
  const context: Context = {
    ...toolkit,
    activity,
    masked: activity.makesChoices(),
    halvesOf: (callee) => remembered(splits, callee, () => new SplitFunction(context, callee)).halves,
  };

  const tapes: Tapes = new Map();
  const sweep = new Sweep(context, tapes);
  const { bindings, result } = root.body;
  sweep.out.span = span;
  sweep.addAll(result, values.ones(sweep.out, result));
  runWork(sweep.run(bindings));
  const gradients = differentiated(root).map((param, i) =>
    wanted[i] ? values.gradient(sweep.out, param, sweep.adjointOf(param)) : param,
  );
  const pair = sweep.out.tuple([result, sweep.out.tuple(gradients)]);

  const forward = new Emitter(span);
  runWork(record(context, tapes, bindings, forward));
  const body = { bindings: forward.bindings.concat(sweep.out.bindings), result: pair };
  draft.functions.set(name, new Rewriter().copy(func(root.params, body, span)));
  for (const split of splits.values()) split.write();
}

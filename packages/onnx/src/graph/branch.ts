import { type Atom, attempt, BlockBuilder, type Diagnostic, orRefuse, refuse, tupleType } from "@residua/ir-core";
import * as E from "fp-ts/lib/Either.js";
import type { Graph } from "./graph.js";
import { type Form, formOf, type Item, joinForms, packItems, typeOfForm, unpackItems } from "./items.js";
import { demandSettled } from "./origin.js";
import { relayDim, withoutPrefix } from "./per-value.js";
import { literalElements } from "./symbolic.js";
import type { Value } from "./value.js";

/** Results that a run never gets to use, because it stops at the first with the branch's fault. */
function failingResults(graph: Graph, forms: readonly Form[], fault: Diagnostic): Atom[] {
  graph.span = fault.span;
  return forms.map((form) => {
    if (form.kind !== "tensor") refuse(fault.message, fault.span);
    const shape = form.dims.map(relayDim).map((dim) => (dim === "?" ? 0 : dim));
    const args = [graph.atomOf(graph.full(form.dtype, shape, 0)), graph.atomOf(graph.scalar("bool", 0))];
    return graph.bind(
      { kind: "op", op: "assert", args, attrs: { message: withoutPrefix(fault.message) } },
      args[0]!.type,
    );
  });
}

/**
 * The results of one of two branches. Models often hold a branch that fits only other shapes than those at hand, so one
 * that cannot be typed is refused only by a run that takes it.
 */
export function branch(
  condition: Value,
  ifTrue: () => readonly Item[],
  ifFalse: () => readonly Item[],
): readonly Item[] {
  const { graph } = condition;
  const known = literalElements(condition);
  if (known) return known.bytes[0] ? ifTrue() : ifFalse();

  const visible = graph.perValue.count;
  const arms = [ifTrue, ifFalse].map((build) => {
    const block = new BlockBuilder();
    return { block, results: attempt(() => graph.within(block, build)) };
  });
  const sound = arms.flatMap(({ results }) => (E.isRight(results) ? [results.right] : []));
  const [first = orRefuse(arms[0]!.results), second = first] = sound;
  if (first.length !== second.length) refuse(`one branch gives ${first.length} results, the other ${second.length}`);
  const joined = attempt(() => first.map((item, i) => joinForms(formOf(item, visible), formOf(second[i]!, visible))));
  if (E.isLeft(joined) && !condition.parts.origin.varies) demandSettled(condition.parts.origin, "the rank of a result");

  const forms = orRefuse(joined);
  const [thenBlock, elseBlock] = arms.map(({ block, results }) =>
    E.isRight(results)
      ? graph.nested(() => graph.tuple(packItems(graph, results.right, forms)), block)
      : graph.nested(() => graph.tuple(failingResults(graph, forms, results.left))),
  );
  const term = { kind: "if", condition: graph.atomOf(condition), ifTrue: thenBlock!, ifFalse: elseBlock! } as const;
  return unpackItems(graph, graph.bind(term, tupleType(forms.map(typeOfForm))), forms);
}

export const choose = (condition: Value, ifTrue: () => Value, ifFalse: () => Value): Value =>
  branch(
    condition,
    () => [ifTrue()],
    () => [ifFalse()],
  )[0] as Value;

import { DTYPES, type DType, isFloat, printType } from "@residua/ir-core";
import type { Choices } from "../choices.js";
import { tupleText } from "../control/sorts.js";
import type { Sample } from "../sample.js";
import { ELEMENTWISE } from "./elementwise.js";
import { Graph, type GraphStyle, type Node } from "./graph.js";
import { LAYERS } from "./layers.js";
import { MOVEMENT } from "./movement.js";
import { REDUCTIONS } from "./reductions.js";
import { type Recipe, Step } from "./step.js";

const CALLS = [...ELEMENTWISE, ...MOVEMENT, ...REDUCTIONS];
const NETWORK = [...LAYERS, ...CALLS.map(([weight, propose]): Recipe => [weight / 20, propose])];

export interface GraphKind {
  readonly isNetwork: boolean;
  readonly differentiated: boolean;
}

function anyStyle(choices: Choices, { isNetwork, differentiated }: GraphKind): GraphStyle {
  const symbolic = choices.chance(isNetwork ? 0.15 : 0.25);
  if (isNetwork) {
    const maxElements = choices.weighted([
      [2, 300],
      [5, 1_500],
      [differentiated ? 0.5 : 2, 6_000],
    ]);
    return { dtypes: ["float32"], differentiated, maxElements, maxWork: 300 * maxElements, symbolic, specials: false };
  }
  const usual: DType[] = differentiated ? ["float32", "float64"] : ["float32", "float64", "int32"];
  const dtypes = choices.weighted<() => DType[]>([
    [6, () => ["float32"]],
    [2, () => [choices.pick(usual)]],
    [differentiated ? 0 : 4, () => [choices.pick(DTYPES), choices.pick(DTYPES)]],
  ])();
  const maxElements = choices.weighted([
    [40, 60],
    [40, 400],
    [17, 3_000],
    [3, 30_000],
  ]);
  const specials = !differentiated && choices.chance(0.2);
  return { dtypes, differentiated, maxElements, maxWork: 160 * maxElements, symbolic, specials };
}

const declare = (nodes: readonly Node[]) => nodes.map(({ name, type }) => `${name}: ${printType(type)}`).join(", ");
const names = (nodes: readonly Node[]) => nodes.map(({ name }) => name);

/** A graph of operators over awkward shapes, or its gradient. It may sit in a loop that stays. */
export function graphProgram(choices: Choices, kind: GraphKind): Sample {
  const { isNetwork, differentiated } = kind;
  const graph = new Graph(anyStyle(choices.part("style"), kind));
  const kept = new Set<Node | undefined>();
  choices.several(1, (isNetwork ? 8 : 14) >> Number(differentiated), (part) => {
    const proposal = part.weighted(isNetwork ? NETWORK : CALLS)(new Step(graph, part), part);
    const node = part.chance(0.15) ? graph.proposeUnderControl(part, proposal) : graph.propose(proposal);
    if (part.chance(0.15)) kept.add(node);
  });
  const results = graph.nodes.filter((node) => !node.role && (kept.has(node) || !graph.used.has(node)));
  const params = graph.nodes.filter((node) => node.role && graph.used.has(node));
  const constants = params.filter(({ role }) => role!.isConstant);
  const varied = params.filter(({ role }) => role!.isVaried);

  // Through a sine, so that each element has a gradient of its own.
  const seeds = results.map(({ name, type }) =>
    isFloat(type.dtype) ? `sin(${name} * cast(0.125f, dtype="${type.dtype}"))` : name,
  );
  const lines = graph.lines.join("\n");
  let body = differentiated
    ? `grad(fn(${declare(varied)}) {\n${lines}\n${tupleText(seeds)}\n})(${names(varied).join(", ")})`
    : `${lines}\n${tupleText(names(results))}`;
  const run = Object.fromEntries(params.map(({ name, value }) => [name.slice(1), value]));
  let signature = declare(params);
  if (choices.chance(0.15)) {
    const turn = `let %result = (${body});\nif (%left > 0) { %again(%left - 1) } else { %result }`;
    body = `let %again = fn(%left: int32) {\n${turn}\n};\n%again(%turns)`;
    signature = `%turns: int32, ${signature}`;
    run.turns = { dtype: "int32", shape: [], data: Int32Array.of(1) };
  }
  const scale = Math.max(1, ...graph.nodes.map((node) => node.scale));
  const relative = params.some(({ type }) => type.dtype === "float32") || lines.includes("float32") ? 3e-4 : 1e-9;
  return {
    source: `def @main(${signature}) {\n${body}\n}`,
    runs: [run],
    constants: names(constants).map((name) => name.slice(1)),
    tolerance: differentiated ? { relative, scale } : results.map(({ relative, scale }) => ({ relative, scale })),
  };
}

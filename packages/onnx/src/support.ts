// Finds all that a model needs and the importer lacks, before any of it is converted.
import { attempt, refuse } from "@residua/ir-core";
import { converterFor } from "./converters.js";
import { MAX_NESTING } from "./file/decode.js";
import { elementType } from "./file/element-types.js";
import type { StoredGraph, StoredModel, StoredNode } from "./file/model.js";
import { orderOf, spanOf, subgraphsOf } from "./order.js";
import { declaredForm } from "./signature.js";

const OPSETS = { oldest: 1, newest: 26 } as const;

/** How many nodes a model may have once its functions are expanded. */
export const MAX_NODES = 2_000_000;

/** The attributes whose value is an element type. */
const TYPE_ATTRIBUTES = new Set(["to", "dtype", "output_dtype", "output_datatype"]);

class Survey {
  /** Each lack, and the nodes that have it. */
  readonly lacks = new Map<string, StoredNode[]>();
  private readonly functionSizes = new Map<string, number | "entered">();

  constructor(private readonly model: StoredModel) {}

  note(lack: string, node?: StoredNode): void {
    const nodes = this.lacks.get(lack) ?? [];
    if (node) nodes.push(node);
    this.lacks.set(lack, nodes);
  }

  noteRefusal(check: () => unknown, node?: StoredNode): void {
    const result = attempt(check);
    if (result._tag === "Left") this.note(result.left.message.replace(/ is not supported$/, ""), node);
  }

  /** The number of nodes in `graph`, with functions expanded. */
  visit(graph: StoredGraph, opset: number | undefined, depth: number): number {
    if (depth > MAX_NESTING) refuse(`the model nests more than ${MAX_NESTING} graphs or functions`);
    let count = 0;
    for (const node of orderOf(graph).nodes) {
      count += this.model.functions.has(node.operator)
        ? this.visitFunction(node, opset, depth)
        : this.check(node, opset);
      for (const subgraph of subgraphsOf(node)) count += this.visit(subgraph, opset, depth + 1);
    }
    return count;
  }

  private visitFunction(node: StoredNode, opset: number | undefined, depth: number): number {
    const [fn, known] = [this.model.functions.get(node.operator)!, this.functionSizes.get(node.operator)];
    if (known === "entered") refuse(`the function ${node.operator} calls itself`, spanOf(node));
    if (known !== undefined) return known;
    this.functionSizes.set(node.operator, "entered");
    const count = 1 + this.visit(fn.body, fn.opsets.get("") ?? opset, depth + 1);
    this.functionSizes.set(node.operator, count);
    return count;
  }

  private check(node: StoredNode, opset = 0): number {
    if (node.domain === "" && (opset < OPSETS.oldest || opset > OPSETS.newest))
      this.note(`opset ${opset} (opsets ${OPSETS.oldest} to ${OPSETS.newest} are supported)`);
    const converter = converterFor(node.operator);
    if (!converter) this.note(`the operator ${node.operator}`, node);
    for (const { name, integers, tensor } of converter ? node.attributes : []) {
      if (!converter!.attributes.includes(name)) this.note(`the attribute ${name} of ${node.operator}`, node);
      const code = tensor?.elementType ?? (TYPE_ATTRIBUTES.has(name) ? Number(integers[0] ?? 0) : 0);
      if (code !== 0) this.noteRefusal(() => elementType(code), node);
    }
    return 1;
  }
}

export function checkSupport(model: StoredModel): void {
  const survey = new Survey(model);
  const count = survey.visit(model.graph, model.opsets.get(""), 0);
  if (count > MAX_NODES) refuse(`with its functions expanded the model has more than ${MAX_NODES} nodes`);
  const weights = new Set(model.graph.initializers.map(({ name }) => name));
  for (const { name, type } of model.graph.inputs)
    if (!weights.has(name)) survey.noteRefusal(() => declaredForm(type, () => "?"));
  const lacks = [...survey.lacks];
  if (lacks.length === 0) return;
  const described = lacks.map(([lack, nodes]) => (nodes.length > 1 ? `${lack} (${nodes.length} nodes)` : lack));
  const first = lacks.find(([, nodes]) => nodes.length > 0)?.[1][0];
  refuse(`the model needs what is not supported: ${described.join("; ")}`, first && spanOf(first));
}

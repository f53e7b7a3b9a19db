// Walks a graph, with its subgraphs and the functions that it calls, and hands each node to its converter.
import { attempt, refuse } from "@residua/ir-core";
import { converterFor } from "./converters.js";
import { elementType } from "./file/element-types.js";
import type { Attribute, StoredFunction, StoredGraph, StoredModel, StoredNode, StoredTensor } from "./file/model.js";
import { type ExternalData, tensorData } from "./file/tensor-data.js";
import type { Graph } from "./graph/graph.js";
import type { Item } from "./graph/items.js";
import { Unsettled } from "./graph/origin.js";
import type { Value } from "./graph/value.js";
import { Node, type Surroundings, typeOfValue } from "./node.js";
import { orderOf, spanOf } from "./order.js";
import { MAX_NODES } from "./support.js";

/** What all the graphs of one import share. */
export class Conversion {
  private readonly weights = new Map<StoredTensor, Value>();
  private nodesConverted = 0;

  constructor(
    readonly graph: Graph,
    readonly model: StoredModel,
    private readonly files: ExternalData,
  ) {}

  load(stored: StoredTensor): Value {
    const type = elementType(stored.elementType);
    const value =
      this.weights.get(stored) ?? this.graph.constant(tensorData(stored, this.files)).cast(type.computed).typed(type);
    this.weights.set(stored, value);
    return value;
  }

  /** The body of a loop is converted more than once, which multiplies where loops nest. */
  countNode(): void {
    if (++this.nodesConverted > MAX_NODES)
      refuse(`the model's loops nest too deeply: they take more than ${MAX_NODES} steps to type`);
  }
}

/** A result that no converter has typed has the type of the first operand that is held in the same dtype. */
function inheritType(result: Item, operands: readonly (Item | undefined)[]): Item {
  if (result.kind !== "tensor" || result.parts.elementType) return result;
  const like = operands.find((item): item is Value => item?.kind === "tensor" && item.dtype === result.dtype);
  const type = like?.parts.elementType;
  return type && type.name !== type.computed ? result.typed(typeOfValue(like)) : result;
}

/** The names of one graph. */
export class Scope implements Surroundings {
  readonly graph: Graph;
  /** An initializer is read when it is first used. An input that the caller of a function left out is `undefined`. */
  private readonly names = new Map<string, Item | StoredTensor | undefined>();

  constructor(
    private readonly conversion: Conversion,
    readonly opset: number,
    /** Those of the enclosing call of a function. */
    private readonly attributes: readonly Attribute[] = [],
    private readonly parent?: Scope,
  ) {
    this.graph = conversion.graph;
  }

  load(tensor: StoredTensor): Value {
    return this.conversion.load(tensor);
  }

  convert(subgraph: StoredGraph, args: readonly Item[]): Item[] {
    if (args.length !== subgraph.inputs.length)
      refuse(`expected a graph with ${args.length} inputs, got ${subgraph.inputs.length}`);
    const given = subgraph.inputs.map(({ name }, i) => [name, args[i]] as const);
    return new Scope(this.conversion, this.opset, this.attributes, this).run(subgraph, given);
  }

  run(graph: StoredGraph, given: Iterable<readonly [string, Item | undefined]>): Item[] {
    const { span } = this.graph;
    for (const tensor of graph.initializers) this.names.set(tensor.name, tensor);
    for (const [name, item] of given) this.names.set(name, item);
    for (const node of orderOf(graph).nodes) this.convertAt(node);
    this.graph.span = span;
    return graph.outputs.map(({ name }) => this.lookUp(name) ?? refuse(`the output "${name}" has no value`));
  }

  private lookUp(name: string): Item | undefined {
    if (name === "") return undefined;
    if (!this.names.has(name))
      return this.parent ? this.parent.lookUp(name) : refuse(`nothing defines the value "${name}"`);
    const found = this.names.get(name);
    return found && "chunks" in found ? this.load(found) : found;
  }

  private convertAt(node: StoredNode): void {
    const span = spanOf(node);
    this.graph.span = span;
    try {
      const result = attempt(() => this.convertNode(node));
      if (result._tag === "Right") return;
      const { message, span: inner } = result.left;
      refuse(inner ? message : `${node.operator}: ${message}`, inner ?? span);
    } catch (error) {
      throw error instanceof Unsettled && !error.span
        ? new Unsettled(`${node.operator}: ${error.message}`, error.needs, span)
        : error;
    }
  }

  private resolved(attribute: Attribute): Attribute[] {
    if (!attribute.reference) return [attribute];
    const actual = this.attributes.find(({ name }) => name === attribute.reference);
    return actual ? [{ ...actual, name: attribute.name }] : [];
  }

  private call(fn: StoredFunction, operands: readonly (Item | undefined)[], attributes: readonly Attribute[]): Item[] {
    const given = fn.body.inputs.map(({ name }, i) => [name, operands[i]] as const);
    return new Scope(this.conversion, fn.opsets.get("") ?? this.opset, [...attributes, ...fn.defaults]).run(
      fn.body,
      given,
    );
  }

  private convertNode(node: StoredNode): void {
    this.conversion.countNode();
    const operands = node.inputs.map((name) => this.lookUp(name));
    const attributes = node.attributes.flatMap((attribute) => this.resolved(attribute));
    const fn = this.conversion.model.functions.get(node.operator);
    const converted = fn
      ? this.call(fn, operands, attributes)
      : converterFor(node.operator)!.convert(new Node(node, operands, attributes, this));
    const results = [converted].flat();
    for (const [i, name] of node.outputs.entries())
      if (name !== "")
        this.names.set(name, inheritType(results[i] ?? refuse(`output ${i} is not supported`), operands));
  }
}

import { type Expr, int, refuse, type Scalar } from "@residua/ir-core";
import { type ElementType, elementType, elementTypeOf } from "./file/element-types.js";
import type { Attribute, StoredGraph, StoredNode, StoredTensor } from "./file/model.js";
import type { Graph } from "./graph/graph.js";
import { describeForm, formOf, type Item } from "./graph/items.js";
import { integersOf, numbersOf } from "./graph/known.js";
import type { Value } from "./graph/value.js";

/** What a node needs from the graph around it. */
export interface Surroundings {
  readonly graph: Graph;
  readonly opset: number;
  load(tensor: StoredTensor): Value;
  convert(subgraph: StoredGraph, args: readonly Item[]): Item[];
}

export interface Converter {
  /** Every attribute that it takes, in any opset. */
  readonly attributes: readonly string[];
  /** One item for each output. It may leave out those that the node does not ask for. */
  readonly convert: (node: Node) => Item | readonly (Item | undefined)[];
  /** What is refused, for the table of operators. */
  readonly limits?: string | undefined;
}

export type Converters = Readonly<Record<string, Converter>>;

/** `attributes` lists their names, with spaces between. */
export const converter = (attributes: string, convert: Converter["convert"], limits?: string): Converter => ({
  attributes: attributes === "" ? [] : attributes.split(" "),
  convert,
  limits,
});

export const typeOfValue = (value: Value): ElementType => value.parts.elementType ?? elementTypeOf(value.dtype);

export function asTensor(item: Item | undefined, what: string): Value {
  if (!item) refuse(`${what} is missing`);
  return item.kind === "tensor" ? item : refuse(`expected a tensor for ${what}, got ${describeForm(formOf(item))}`);
}

const missing = (name: string): never => refuse(`the attribute ${name} is missing`);

/** One node as its converter sees it. */
export class Node {
  readonly graph: Graph;

  constructor(
    private readonly stored: StoredNode,
    readonly items: readonly (Item | undefined)[],
    private readonly attributes: readonly Attribute[],
    private readonly surroundings: Surroundings,
    readonly opset: number = surroundings.opset,
  ) {
    this.graph = surroundings.graph;
  }

  /** The same node on other operands, for a converter that builds on another. */
  withInputs(items: readonly (Item | undefined)[], opset: number = this.opset): Node {
    return new Node(this.stored, items, this.attributes, this.surroundings, opset);
  }

  get outputCount(): number {
    return this.stored.outputs.length;
  }

  wants(output: number): boolean {
    return Boolean(this.stored.outputs[output]);
  }

  item(position: number): Item {
    return this.items[position] ?? refuse(`input ${position} is missing`);
  }

  input(position: number): Value {
    return asTensor(this.items[position], `input ${position}`);
  }

  optional(position: number): Value | undefined {
    return this.items[position] && this.input(position);
  }

  /** One or more. */
  inputs(): Value[] {
    return Array.from({ length: Math.max(this.items.length, 1) }, (_, position) => this.input(position));
  }

  attribute(name: string): Attribute | undefined {
    return this.attributes.find((attribute) => attribute.name === name);
  }

  private list<Field extends "integers" | "floats" | "texts">(
    name: string,
    field: Field,
  ): Attribute[Field] | undefined {
    const found = this.attribute(name);
    if (!found) return undefined;
    const held =
      found.integers.length + found.floats.length + found.texts.length + (found.tensor || found.graph ? 1 : 0);
    return held === found[field].length ? found[field] : refuse(`expected ${field} for the attribute ${name}`);
  }

  exactInts(name: string): readonly Scalar[] | undefined {
    return this.list(name, "integers");
  }

  ints(name: string): number[] | undefined {
    return this.exactInts(name)?.map(Number);
  }

  floats(name: string): number[] | undefined {
    return this.list(name, "floats");
  }

  texts(name: string): string[] | undefined {
    return this.list(name, "texts");
  }

  /** Some writers leave a 0 out of an attribute that is there. */
  int(name: string, fallback?: number): number {
    const values = this.ints(name);
    return values ? (values[0] ?? 0) : (fallback ?? missing(name));
  }

  float(name: string, fallback?: number): number {
    const values = this.floats(name);
    return values ? (values[0] ?? 0) : Math.fround(fallback ?? missing(name));
  }

  flag(name: string, fallback = false): boolean {
    return this.int(name, Number(fallback)) !== 0;
  }

  text(name: string): string {
    return this.texts(name)?.[0] ?? missing(name);
  }

  /** The first choice is the default. */
  choice<const A extends string>(name: string, ...choices: A[]): A {
    const given = this.texts(name)?.[0] || choices[0];
    const found = choices.find((choice) => choice === given);
    return found ?? refuse(`expected ${choices.join(" or ")} for the attribute ${name}, got "${given}"`);
  }

  elementType(name: string, fallback?: ElementType): ElementType {
    const code = this.int(name, fallback && 0);
    return code === 0 && fallback ? fallback : elementType(code);
  }

  tensor(name: string): Value | undefined {
    const stored = this.attribute(name)?.tensor;
    return stored && this.surroundings.load(stored);
  }

  subgraph(name: string): (args: readonly Item[]) => Item[] {
    const subgraph = this.attribute(name)?.graph ?? missing(name);
    return (args) => this.surroundings.convert(subgraph, args);
  }

  /** Numbers that older opsets give as an attribute and newer ones as an input. They must be the same in every run. */
  numbers(name: string, position: number): number[] | undefined {
    const input = this.optional(position);
    return input ? numbersOf(input, name) : this.ints(name);
  }

  /** Likewise, but they may depend on sizes or on data. */
  integers(name: string, position: number): Expr[] | undefined {
    const input = this.optional(position);
    return input ? integersOf(input, name) : this.exactInts(name)?.map(int);
  }

  requiredIntegers(name: string, position: number): Expr[] {
    return this.integers(name, position) ?? refuse(`the input ${name} is missing`);
  }
}

import { type DType, elementCount, isFloat } from "@residua/ir-core";
import type { Choices } from "../choices.js";
import type { Graph, Node, Proposal } from "./graph.js";

/** Finds or makes the operands of one call. */
export class Step {
  constructor(
    readonly graph: Graph,
    readonly choices: Choices,
  ) {}

  dtype(test: (dtype: DType) => boolean = () => true): DType {
    const fitting = this.graph.style.dtypes.filter(test);
    return this.choices.pick(fitting.length > 0 ? fitting : (["float32", "int32", "bool"] as const).filter(test));
  }

  /** A tensor whose rank lies in the given range. */
  tensor(least = 0, most = 6, test: (dtype: DType) => boolean = () => true, mustBeFinite = false): Node {
    const { graph, choices } = this;
    const fits = ({ value: { shape, dtype }, allFinite }: Node) =>
      shape.length >= least && shape.length <= most && test(dtype) && (allFinite || !mustBeFinite);
    const rank = Math.min(most, Math.max(least, choices.pick([1, 2, 2, 3, 3, 4, 4, 0, 5])));
    return graph.find(choices, fits) ?? this.fresh(this.dtype(test), graph.shape(choices, rank), mustBeFinite);
  }

  float(least = 0, most = 6): Node {
    return this.tensor(least, most, isFloat);
  }

  fresh(dtype: DType, shape: readonly number[], mustBeFinite = false): Node {
    const range = mustBeFinite && this.graph.style.specials ? ({ range: [0, 2] } as const) : undefined;
    return this.graph.parameter(this.choices, dtype, shape, range);
  }

  shaped(dtype: DType, shape: readonly number[], mustBeFinite = false): Node {
    const fits = ({ value, allFinite }: Node) =>
      value.dtype === dtype && `${value.shape}` === `${shape}` && (allFinite || !mustBeFinite);
    return (this.choices.chance(0.6) && this.graph.find(this.choices, fits)) || this.fresh(dtype, shape, mustBeFinite);
  }

  /** A tensor that broadcasts with `like`. */
  partner({ value: { shape, dtype: own } }: Node, dtype: DType = own): Node {
    const { choices } = this;
    if (!choices.chance(0.5)) return this.shaped(dtype, shape);
    const mayGrow = elementCount(shape) * 4 < this.graph.style.maxElements;
    const other = (extent: number) =>
      choices.chance(0.5) ? 1 : extent === 1 && mayGrow ? choices.between(1, 4) : extent;
    return this.shaped(dtype, shape.slice(choices.between(0, shape.length)).map(other));
  }

  /** Subscripts for an axis of `extent`, some of them outside it. */
  indices(shape: readonly number[], extent: number): Node {
    const dtype = this.choices.pick(["int32", "int64", "int32"] as const);
    return this.graph.parameter(this.choices, dtype, shape, {
      range: this.choices.chance(0.5) ? [-extent - 2, extent + 2] : [0, Math.max(0, extent - 1)],
    });
  }

  axis({ value }: Node): number {
    return this.choices.between(0, Math.max(0, value.shape.length - 1));
  }

  each<A>(count: number, make: (index: number) => A): A[] {
    return Array.from({ length: count }, (_, index) => make(index));
  }

  shuffled<A>(items: readonly A[]): A[] {
    const left = [...items];
    return items.map(() => left.splice(this.choices.between(0, left.length - 1), 1)[0]!);
  }

  /** `x * x + 1`, on which a logarithm, a root or a division is tame. */
  positive(x: Node): Node {
    const { graph, choices } = this;
    const square = graph.propose({ op: "multiply", operands: [x, x], rounding: "once" });
    const one = graph.parameter(choices, x.value.dtype, [], { range: [1, 1] });
    return (square && graph.propose({ op: "add", operands: [square, one], rounding: "once" })) ?? one;
  }
}

export type Recipe = readonly [weight: number, propose: (step: Step, choices: Choices) => Proposal];

export const isNumeric = (dtype: DType): boolean => dtype !== "bool";

// The forms of tensor that the rewrites of loops look for.
import {
  type Axis,
  type Compute,
  constantOf,
  type Expr,
  elementCount,
  extentsOf,
  instantiate,
  type Placeholder,
  placeholder,
  readsTensor,
  rebuilder,
  type Tensor,
  type Variable,
  variable,
} from "@residua/ir-core";
import type { Operators } from "../flow.js";
import { regionOf, tensorsOf } from "./blocks.js";

export type Read = Extract<Expr, { kind: "read" }>;

/** Each element is the sum, over `summed`, of the product of two reads. */
export interface Product {
  readonly tensor: Compute;
  readonly summed: readonly Axis[];
  readonly factors: readonly [Read, Read];
}

/** NaN, which fails every comparison, where an extent is not fixed. */
export const countOf = (extents: readonly Expr[]): number =>
  elementCount(extents.map((extent) => constantOf(extent) ?? NaN));

export const depthOf = ({ summed }: Product): number => countOf(extentsOf(summed));

const isPlainRead = (e: Expr): e is Read => e.kind === "read" && !e.indices.some(readsTensor);

export const isView = (tensor: Tensor): tensor is Compute & { readonly body: Read } =>
  tensor.kind === "compute" && isPlainRead(tensor.body);

export function productIn(tensor: Tensor): Product | undefined {
  if (tensor.kind !== "compute") return undefined;
  const { body } = tensor;
  const [summed, term] = body.kind === "reduce" && body.reducer === "sum" ? [body.axes, body.body] : [[], body];
  const isProduct = term.kind === "binary" && term.op === "mul";
  return isProduct && isPlainRead(term.a) && isPlainRead(term.b)
    ? { tensor, summed, factors: [term.a, term.b] }
    : undefined;
}

/** `tensor`, with the definition of what it merely transposes in place of the read. */
export function throughTransposition(tensor: Tensor): Tensor {
  if (!isView(tensor) || tensor.body.tensor.kind !== "compute") return tensor;
  const { tensor: source, indices } = tensor.body;
  if (!indices.every((index) => index.kind === "variable" || index.kind === "literal")) return tensor;
  return { ...tensor, body: instantiate(source.body, new Map(source.axes.map((axis, i) => [axis, indices[i]!]))) };
}

export const holderFor = (name: string, tensor: Tensor): Variable =>
  variable(name, tensor.shape.length > 0 ? "address" : tensor.dtype);

/** The placeholders that a rewrite adds, with the variables that hold them. */
export class Inputs {
  readonly holders = new Map<Placeholder, Variable>();

  add(holder: Variable, dtype: Tensor["dtype"], shape: readonly (Expr | number)[]): Placeholder {
    const input = placeholder(holder.name, dtype, shape);
    this.holders.set(input, holder);
    return input;
  }
}

/** `region` with `replacements` in place of its tensors, and each tensor that is left passed through `rewrite`. */
export function replaceTensors(
  region: Operators,
  replacements: ReadonlyMap<Tensor, Tensor>,
  inputs: Inputs,
  rewrite?: (tensor: Tensor) => Tensor,
): Operators {
  const rebuild = rebuilder(replacements, rewrite);
  const results = Array.from(region.results, ([holder, tensor]) => [holder, rebuild(tensor)] as const);
  for (const tensor of tensorsOf(region)) {
    const origin = region.origins.get(tensor);
    if (origin && !replacements.has(tensor)) region.origins.set(rebuild(tensor), origin);
  }
  return regionOf(results, inputs.holders, region);
}

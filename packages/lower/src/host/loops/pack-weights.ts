import {
  at,
  compute,
  computeOver,
  constantOf,
  mul,
  reduce,
  type Target,
  type Tensor,
  type Variable,
} from "@residua/ir-core";
import { countOf, depthOf, isView, mentions, type Product, productIn, type Read } from "./tensors.js";

const FEWEST_COLUMNS = 8;
/** A dot product of more vectors than this spends little on summing its lanes, and reads its weights in order. */
const MOST_VECTORS_IN_A_DOT = 8;

const withLast = <A>(items: readonly A[], dim: number): A[] => [...items.toSpliced(dim, 1), items[dim]!];

/** The dimension of `weights` along which a register tile would load vectors, where it is not the last in memory. */
function columnOf(product: Product, weights: Read, other: Read, target: Target): number | undefined {
  const { shape } = weights.tensor;
  const own = weights.indices.flatMap((index, dim) =>
    product.tensor.axes.includes(index as Variable) && !mentions(other, index as Variable) ? [dim] : [],
  );
  const column = own.findLast((dim) => (constantOf(shape[dim]!) ?? 0) >= FEWEST_COLUMNS);
  if (column === undefined || product.summed.length === 0) return undefined;
  const isLast = own.includes(shape.findLastIndex((extent) => constantOf(extent) !== 1));
  if (isLast && !isView(weights.tensor)) return undefined;
  const isDot = countOf(product.tensor.shape) === constantOf(shape[column]!);
  return isDot && depthOf(product) > (MOST_VECTORS_IN_A_DOT * target.vectorBytes) / 4 ? undefined : column;
}

/** Rewrites products to read a copy of their weights, in the order that suits a register tile. */
export class WeightPacker {
  readonly copies = new Set<Tensor>();
  private readonly known = new Map<Tensor, Tensor[]>();

  constructor(
    private readonly weights: ReadonlySet<Tensor>,
    private readonly target: Target,
  ) {}

  private copyOf(weights: Tensor, column: number): Tensor {
    const copies = this.known.get(weights) ?? [];
    this.known.set(weights, copies);
    copies[column] ??= compute(
      withLast(weights.shape, column),
      (...axes) => at(weights, ...axes.slice(0, -1).toSpliced(column, 0, axes.at(-1)!)),
      "packed",
    );
    this.copies.add(copies[column]);
    return copies[column];
  }

  readonly rewrite = (tensor: Tensor): Tensor => {
    const product = this.weights.has(tensor) ? undefined : productIn(tensor);
    const side = product?.factors.findIndex((factor) => this.weights.has(factor.tensor)) ?? -1;
    if (!product || side < 0) return tensor;
    const [weights, other] = [product.factors[side]!, product.factors[1 - side]!];
    const column = columnOf(product, weights, other, this.target);
    if (column === undefined) return tensor;
    const term = mul(other, at(this.copyOf(weights.tensor, column), ...withLast(weights.indices, column)));
    return computeOver(tensor.name, product.tensor.axes, tensor.shape, reduce("sum", product.summed, term));
  };
}

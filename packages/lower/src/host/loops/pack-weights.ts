import {
  add,
  at,
  byteWidth,
  compute,
  computeOver,
  constantOf,
  type Expr,
  floorDiv,
  floorMod,
  int,
  mentions,
  mul,
  reduce,
  type Target,
  type Tensor,
  type Variable,
} from "@residua/ir-core";
import { countOf, depthOf, isView, type Product, productIn, type Read } from "./tensors.js";

const FEWEST_COLUMNS = 8;
/** A dot product of more vectors than this spends little on summing its lanes, and reads its weights in order. */
const MOST_VECTORS_IN_A_DOT = 4;
/** The widths of a panel in vectors, best first, for a product of one row and of several. */
const PANELS = { row: [8, 6, 4], rows: [4, 2] };

/** The weights are cut across `column` into panels, each of which has its `width` columns last. */
interface Layout {
  readonly column: number;
  readonly width: number;
}

/** The layout in which a register tile would walk straight through `weights`, where they need a copy for that. */
function layoutOf(product: Product, weights: Read, other: Read, target: Target): Layout | undefined {
  const { shape, dtype } = weights.tensor;
  const own = weights.indices.flatMap((index, dim) =>
    product.tensor.axes.includes(index as Variable) && !mentions(other, index) ? [dim] : [],
  );
  const column = own.findLast((dim) => (constantOf(shape[dim]!) ?? 0) >= FEWEST_COLUMNS);
  if (column === undefined || product.summed.length === 0) return undefined;
  const [columns, lanes] = [constantOf(shape[column]!)!, target.vectorBytes / byteWidth(dtype)];
  const isRow = countOf(product.tensor.shape) === columns;
  const isLast = own.includes(shape.findLastIndex((extent) => constantOf(extent) !== 1)) && !isView(weights.tensor);
  if (isRow && (isLast || depthOf(product) > MOST_VECTORS_IN_A_DOT * lanes)) return undefined;
  const vectors = PANELS[isRow ? "row" : "rows"].find((count) => columns % (count * lanes) === 0);
  const width = vectors ? vectors * lanes : columns;
  return isLast && width === columns ? undefined : { column, width };
}

/** Rewrites products to read a copy of their weights, in the order that suits a register tile. */
export class WeightPacker {
  readonly copies = new Set<Tensor>();
  private readonly known = new Map<Tensor, Map<string, Tensor>>();

  constructor(
    private readonly weights: ReadonlySet<Tensor>,
    private readonly target: Target,
  ) {}

  private copyOf(weights: Tensor, { column, width }: Layout): Tensor {
    const copies = this.known.get(weights) ?? new Map<string, Tensor>();
    const shape = [floorDiv(weights.shape[column]!, width), ...weights.shape.toSpliced(column, 1), int(width)];
    const element = (panel: Variable, ...rest: Variable[]) =>
      at(weights, ...(rest as Expr[]).slice(0, -1).toSpliced(column, 0, add(mul(panel, width), rest.at(-1)!)));
    const copy = copies.get(`${column} ${width}`) ?? compute(shape, element, "packed");
    this.known.set(weights, copies.set(`${column} ${width}`, copy));
    this.copies.add(copy);
    return copy;
  }

  readonly rewrite = (tensor: Tensor): Tensor => {
    const product = this.weights.has(tensor) ? undefined : productIn(tensor);
    const side = product?.factors.findIndex((factor) => this.weights.has(factor.tensor)) ?? -1;
    if (!product || side < 0) return tensor;
    const [weights, other] = [product.factors[side]!, product.factors[1 - side]!];
    const layout = layoutOf(product, weights, other, this.target);
    if (!layout) return tensor;
    const [copy, index] = [this.copyOf(weights.tensor, layout), weights.indices[layout.column]!];
    const [panel, within] =
      constantOf(copy.shape[0]!) === 1 ? [0, index] : [floorDiv(index, layout.width), floorMod(index, layout.width)];
    const term = mul(other, at(copy, panel, ...weights.indices.toSpliced(layout.column, 1), within));
    return computeOver(tensor.name, product.tensor.axes, tensor.shape, reduce("sum", product.summed, term));
  };
}

// A recurrent cell multiplies each input by the same weights, and that product waits for no earlier turn. Computed for
// many turns at once it loads each weight once for all of them, and leaves the cache to the weights that do recur.
import {
  at,
  compute,
  computeOver,
  type Expr,
  type Placeholder,
  replaceParts,
  type Tensor,
  tensorsInOrder,
  type Variable,
  variable,
} from "@residua/ir-core";
import type { Operators } from "../flow.js";
import { regionOf, tensorsOf } from "./blocks.js";
import { dependingOn, determinedBy } from "./steadiness.js";
import { countOf, depthOf, Inputs, productIn, replaceTensors } from "./tensors.js";

const FEWEST_WEIGHTS = 256;
/** A turn that uses each weight this often fills a register tile by itself. */
const ENOUGH_REUSE = 8;
const MOST_ELEMENTS_A_TURN = 1 << 16;

/** The products of a region that depend only on steady values and on those that are known ahead of their turn. */
export class Batch {
  readonly products: readonly Tensor[];
  private readonly tensors: readonly Tensor[];
  private readonly varying: ReadonlySet<Tensor>;

  constructor(
    private readonly region: Operators,
    isSteady: (holder: Expr) => boolean,
    isKnownAhead: (holder: Expr) => boolean,
  ) {
    const tensors = tensorsOf(region);
    const varying = dependingOn(
      (tensor) => tensor.kind === "placeholder" && isKnownAhead(region.holders.get(tensor)!),
      tensors,
    );
    const determined = determinedBy((holder) => isSteady(holder) || isKnownAhead(holder), region, tensors);
    const canStack = ({ kind, shape }: Tensor) =>
      (kind === "compute" || kind === "placeholder") && countOf(shape) <= MOST_ELEMENTS_A_TURN;
    const blocked = dependingOn((tensor) => varying.has(tensor) && !canStack(tensor), tensors);
    this.products = tensors.filter((tensor) => {
      const product =
        varying.has(tensor) && determined.has(tensor) && !blocked.has(tensor) ? productIn(tensor) : undefined;
      const weights = product?.factors.find((factor) => !varying.has(factor.tensor));
      if (!product || !weights || product.summed.length === 0) return false;
      const count = countOf(weights.tensor.shape);
      return count >= FEWEST_WEIGHTS && countOf(tensor.shape) * depthOf(product) < ENOUGH_REUSE * count;
    });
    this.tensors = tensorsInOrder(this.products);
    this.varying = varying;
  }

  /** The inputs of the products that differ from turn to turn. */
  sources(): Placeholder[] {
    return this.tensors.filter((tensor) => tensor.kind === "placeholder").filter((tensor) => this.varying.has(tensor));
  }

  /** A region that gives each of `blocks` one product for `turns` turns, from the rows that `rowsOf` gives each source. */
  ahead(blocks: readonly Variable[], turns: Expr, inputs: Inputs, rowsOf: (source: Placeholder) => Tensor): Operators {
    const stacks = new Map<Tensor, Tensor>(this.sources().map((source) => [source, rowsOf(source)]));
    for (const tensor of this.tensors) {
      if (tensor.kind !== "compute" || !this.varying.has(tensor)) continue;
      const turn = variable("turn");
      const stacked = (e: Expr): Expr =>
        replaceParts(e, (part) =>
          part.kind === "read" && stacks.has(part.tensor)
            ? at(stacks.get(part.tensor)!, turn, ...part.indices.map(stacked))
            : undefined,
        );
      stacks.set(
        tensor,
        computeOver(tensor.name, [turn, ...tensor.axes], [turns, ...tensor.shape], stacked(tensor.body)),
      );
      const origin = this.region.origins.get(tensor);
      if (origin) this.region.origins.set(stacks.get(tensor)!, origin);
    }
    return regionOf(
      blocks.map((block, i) => [block, stacks.get(this.products[i]!)!]),
      inputs.holders,
      this.region,
    );
  }

  /** The region, with each product read from the row `row` of its block. */
  remainder(blocks: readonly Variable[], turns: number, row: Expr): Operators {
    const inputs = new Inputs();
    const rows = this.products.map((product, i) => {
      const block = inputs.add(blocks[i]!, product.dtype, [turns, ...product.shape]);
      return [product, compute(product.shape, (...axes) => at(block, row, ...axes))] as const;
    });
    return replaceTensors(this.region, new Map(rows), inputs);
  }
}

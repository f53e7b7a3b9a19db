import {
  add,
  compute,
  constantOf,
  div,
  type Expr,
  guarded,
  lift,
  lt,
  mul,
  read,
  type Scan,
  scan,
  sub,
  type Tensor,
} from "@residua/ir-core";
import { mayDivide } from "./quotients.js";

/** No axis is longer. */
const LONGEST_AXIS = 2 ** 30;

export function reversed(x: Tensor, axis: number): Tensor {
  const element = (...index: Expr[]) => read(x, index.with(axis, sub(sub(x.shape[axis]!, 1), index[axis]!)));
  return compute(x.shape, element, "reverse");
}

/**
 * Solves `s[i] = d[i] + x[i + 1] * s[i + 1]`. No scan does that, and dividing by running products fails at a zero.
 * So each round doubles the distance that is summed, and `link[i]` is the product of `x` over that distance.
 */
function linkedSuffixSums(x: Tensor, d: Tensor, axis: number): Tensor {
  const length = x.shape[axis]!;
  const ahead = (name: string, distance: number, value: (here: Expr[], there: Expr[]) => Expr, otherwise?: Tensor) => {
    const element = (...index: Expr[]) => {
      const place = add(index[axis]!, distance);
      return guarded(lt(place, length), value(index, index.with(axis, place)), otherwise ? read(otherwise, index) : 0);
    };
    return compute(x.shape, element, name);
  };
  let sums = d;
  let links = ahead("link", 1, (_, there) => read(x, there));
  for (let distance = 1; distance < (constantOf(length) ?? LONGEST_AXIS); distance *= 2) {
    const [s, link] = [sums, links];
    sums = ahead("suffix", distance, (here, there) => add(read(s, here), mul(read(link, here), read(s, there))), s);
    links = ahead("link", distance, (here, there) => mul(read(link, here), read(link, there)));
  }
  return sums;
}

/** The adjoint of the source of the scan `y`, from the adjoint `d` of `y`. */
export function scanAdjoint(y: Scan, d: Tensor): Tensor {
  const { source, axis } = y;
  const suffixSums = (terms: Tensor) => reversed(scan(reversed(terms, axis), axis, "sum"), axis);
  if (y.reducer === "sum") return suffixSums(d);
  const weighted = suffixSums(compute(y.shape, (...index) => mul(read(d, index), read(y, index)), "weighted"));
  const sums = linkedSuffixSums(source, d, axis);
  const element = (...index: Expr[]) => {
    const before = read(y, index.with(axis, sub(index[axis]!, 1)));
    const undivided = mul(guarded(lt(0, index[axis]!), before, lift(1, before)), read(sums, index));
    return guarded(mayDivide(y), div(read(weighted, index), read(source, index)), undivided);
  };
  return compute(y.shape, element, `d_${source.name}`);
}

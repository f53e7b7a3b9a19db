import { and, compute, div, type Expr, lt, read, reduceOver, type Tensor, unary } from "@residua/ir-core";

const isBounded = (e: Expr) => lt(unary("abs", e), Number.POSITIVE_INFINITY);

/**
 * Whether every one of `products` is far from both zero and overflow. Then dividing by a factor gives the product of
 * the others. The test has rank 0, so the slower way, which never divides, is computed only when it is needed.
 */
export function mayDivide(products: Tensor): Expr {
  const isModerate = (...index: Expr[]) =>
    and(isBounded(read(products, index)), isBounded(div(1, read(products, index))));
  return read(
    compute([], () => reduceOver("min", products.shape, isModerate), "may_divide"),
    [],
  );
}

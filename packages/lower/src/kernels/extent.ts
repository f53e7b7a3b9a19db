// Arithmetic on extents and strides, which are literals in a static model and products of sizes in a symbolic one.
import { simplify } from "@residua/arith";
import {
  binaryFunction,
  constantOf,
  type Expr,
  type ExprLike,
  exprEquals,
  floorDiv,
  floorMod,
  int,
  mul,
} from "@residua/ir-core";

interface Product {
  scale: number;
  readonly factors: Expr[];
}

function productOfParts(parts: readonly ExprLike[], into: Product = { scale: 1, factors: [] }): Product {
  for (const part of parts) {
    const known = typeof part === "number" ? part : constantOf(part);
    if (known !== undefined) into.scale *= known;
    else if (typeof part === "number") continue;
    else if (part.kind === "binary" && part.op === "mul") productOfParts([part.a, part.b], into);
    else into.factors.push(part);
  }
  return into;
}

function fromProduct({ scale, factors }: Product): Expr {
  return mul(
    factors.sort((a, b) => a.hash - b.hash).reduce((product, factor) => mul(product, factor), int(1) as Expr),
    scale,
  );
}

/** A product in a fixed order, so that equal strides are equal as expressions. */
export const times = (...parts: readonly ExprLike[]): Expr => fromProduct(productOfParts(parts));

/** The largest literal that visibly divides `e`. */
export const staticFactor = (e: Expr): number => productOfParts([e]).scale;

export function divideExactly(dividend: Expr, divisor: Expr): Expr | undefined {
  const top = productOfParts([dividend]);
  const bottom = productOfParts([divisor]);
  const cancels = bottom.factors.every((factor) => {
    const at = top.factors.findIndex((other) => exprEquals(other, factor));
    return at >= 0 && top.factors.splice(at, 1);
  });
  if (cancels && top.scale % bottom.scale === 0) return fromProduct({ ...top, scale: top.scale / bottom.scale });
  if (dividend.kind === "literal" || constantOf(simplify(floorMod(dividend, divisor))) !== 0) return undefined;
  return simplify(floorDiv(dividend, divisor));
}

export const sameExtent = (a: Expr, b: Expr): boolean => exprEquals(a, b) || exprEquals(simplify(a), simplify(b));

const TYPICAL_SIZE = 256;
const estimates = new WeakMap<Expr, number>();

/** A likely value, for choices that only affect speed. */
export function estimate(e: Expr): number {
  if (e.kind === "literal") return Number(e.value);
  if (e.kind === "select") return Math.max(estimate(e.ifTrue), estimate(e.ifFalse));
  if (e.kind !== "binary" || e.type !== "index") return TYPICAL_SIZE;
  const known = estimates.get(e);
  if (known !== undefined) return known;
  const value = Number(binaryFunction(e.op, "index")(estimate(e.a), estimate(e.b)));
  // An extent such as `3 - n` says that its size is smaller than is typical. Only a stride is negative.
  const likely = e.op === "mul" ? value : Math.max(value, 1);
  estimates.set(e, likely);
  return likely;
}

export const estimateCount = (extents: readonly Expr[]): number =>
  extents.reduce((count, extent) => count * estimate(extent), 1);

/** The strides of a dense tensor whose dimensions keep their order, except that `innermost` comes last. */
export function denseStrides(shape: readonly Expr[], innermost: number = shape.length - 1): Expr[] {
  const strides = shape.map((): Expr => int(1));
  let stride = shape[innermost] ?? int(1);
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    if (dim === innermost) continue;
    strides[dim] = stride;
    stride = times(stride, shape[dim]!);
  }
  return strides;
}

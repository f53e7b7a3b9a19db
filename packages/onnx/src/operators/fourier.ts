// A short transform is a product with its matrix. A long one is split in two by Cooley and Tukey's rule, until the parts
// are short. Where the length is a large prime, or is known only at run time, Bluestein's rule turns the transform into
// a convolution, which transforms of a convenient length compute. Angles are reduced as integers, so they lose nothing.
import { constantOf, type DType, type Expr, int, max, mul, sub } from "@residua/ir-core";
import { runTimeIntegerOf } from "../graph/known.js";
import type { Value } from "../graph/value.js";

/** A real tensor has no `im`. */
export interface Complex {
  readonly re: Value;
  readonly im?: Value | undefined;
}

export const mapParts = ({ re, im }: Complex, f: (part: Value) => Value): Complex => ({ re: f(re), im: im && f(im) });
export const conjugate = ({ re, im }: Complex): Complex => ({ re, im: im?.op("negative") });

function times(a: Complex, b: Complex, product = (x: Value, y: Value) => x.mul(y)): Complex {
  const [re, im] = [product(a.re, b.re), product(a.re, b.im!)];
  return a.im ? { re: re.sub(product(a.im, b.im!)), im: im.add(product(a.im, b.re)) } : { re, im };
}

/** `exp(-2 pi i * steps / period)`. */
function roots(steps: Value, period: Expr, dtype: DType): Complex {
  const angles = steps
    .binary("mod", period)
    .cast("float64")
    .mul(-2 * Math.PI)
    .div(period);
  return { re: angles.op("cos").cast(dtype), im: angles.op("sin").cast(dtype) };
}

function rootMatrix(like: Value, rows: Expr, columns: Expr, period: Expr): Complex {
  return roots(
    like.graph.arange(rows, "int64").unsqueeze(1).mul(like.graph.arange(columns, "int64")),
    period,
    like.dtype,
  );
}

function direct(x: Complex, count: Expr = x.re.extent(-1)): Complex {
  return times(x, rootMatrix(x.re, x.re.extent(-1), count, x.re.extent(-1)), (a, b) => a.op("matmul", {}, b));
}

function inTwoSteps(x: Complex, first: Expr, second: Expr, transformPart: (part: Complex) => Complex): Complex {
  const swapped = (y: Complex) => mapParts(y, (part) => part.moveAxis(-1, -2));
  const grid = mapParts(x, (part) => part.reshape([...part.shape.slice(0, -1), first, second]));
  const twisted = times(transformPart(swapped(grid)), rootMatrix(x.re, second, first, mul(first, second)));
  return mapParts(swapped(transformPart(swapped(twisted))), (part) => part.mergeAxes(part.rank - 2));
}

function byConvolution(x: Complex): Complex {
  const [{ graph, dtype }, length] = [x.re, x.re.extent(-1)];
  const root = graph
    .size(max(sub(mul(length, 2), 1), 1), "float64")
    .op("sqrt")
    .op("ceil")
    .cast("int64");
  const known = constantOf(length);
  const side = known ? int(2 ** Math.ceil(Math.log2(2 * known) / 2)) : max(runTimeIntegerOf(root, "the length"), 1);
  const padded = mul(side, side);
  const spectrum = (y: Complex) => inTwoSteps(y, side, side, known ? transform : direct);
  const chirp = (steps: Value) => roots(steps.mul(steps), mul(length, 2), dtype);
  const [twist, places] = [chirp(graph.arange(length, "int64")), graph.arange(padded, "int64")];
  const signal = mapParts(times(x, twist), (part) =>
    part.pad(-1, 0, sub(padded, length)).withShape(part.shape.with(-1, padded)),
  );
  const product = times(spectrum(signal), spectrum(conjugate(chirp(places.min(places.from(padded))))));
  return times(
    mapParts(conjugate(spectrum(conjugate(product))), (part) => part.part(-1, 0, length).div(padded)),
    twist,
  );
}

/** Up to this length one product is quicker than two smaller ones and the passes between them. */
const LONGEST_DIRECT = 128;
/** Up to this length one product is quicker than a convolution. */
const LONGEST_DIRECT_PRIME = 1024;

/** The first `count` frequencies along the last axis. */
export function transform(x: Complex, count: Expr = x.re.extent(-1)): Complex {
  const length = constantOf(x.re.extent(-1));
  const cut = (y: Complex) => mapParts(y, (part) => part.part(-1, 0, count));
  if (length === undefined) return cut(byConvolution(x));
  if (length <= LONGEST_DIRECT) return direct(x, count);
  let factor = Math.floor(Math.sqrt(length));
  while (length % factor !== 0) factor--;
  if (factor > 1) return cut(inTwoSteps(x, int(factor), int(length / factor), transform));
  return length <= LONGEST_DIRECT_PRIME ? direct(x, count) : cut(byConvolution(x));
}

import { isFloat, productOf } from "@residua/ir-core";
import { aligned } from "../graph/align.js";
import { repeat } from "../graph/iterate.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";

export function matmul(a: Value, b: Value, transposesB = false): Value {
  return a.graph.apply("matmul", aligned([a, b], 2), transposesB ? { transpose_b: true } : {});
}

function scaled(x: Value, factor: number): Value {
  return isFloat(x.dtype) || Number.isInteger(factor) ? x.mul(factor) : x.cast("float64").mul(factor).cast(x.dtype);
}

function gemm(node: Node): Value {
  const [a, b, c] = [node.input(0).withRank(2, "A"), node.input(1).withRank(2, "B"), node.optional(2)];
  const product = a.op("matmul", { transpose_a: node.flag("transA"), transpose_b: node.flag("transB") }, b);
  const [y, beta] = [scaled(product, node.float("alpha", 1)), node.float("beta", 1)];
  return c && beta !== 0 ? y.add(scaled(c, beta)) : y;
}

/** Gaussian elimination, with the largest remaining element of each column as its pivot. */
function determinant(node: Node): Value {
  const [{ graph }, x] = [node, node.input(0)];
  const [batch, size] = [x.shape.slice(0, -2), x.extent(-1)];
  const matrices = x.withShape([...batch, size, size]).reshape([productOf(batch), size, size]);
  const rows = graph.arange(size, "int32");
  const start: [Value, Value] = [matrices, graph.full(x.dtype, [productOf(batch), 1], 1)];
  const [, product] = repeat(graph, size, start, (step, [before, sofar]): [Value, Value] => {
    const best = before.take(2, step).abs().where(rows.ge(step), -1).reduce("argmax", [1], true);
    const sources = best.where(rows.eq(step), step.where(rows.eq(best), rows));
    const swapped = before.op("take", { axis: 1, batch_dims: 1 }, sources);
    const [line, column] = [swapped.take(1, step), swapped.take(2, step)];
    const pivot = line.take(1, step).unsqueeze(1);
    const factors = column.div(pivot).where(rows.gt(step).and(pivot.eq(0).not()), 0);
    return [
      swapped.sub(factors.unsqueeze(2).mul(line.unsqueeze(1))),
      sofar.mul(pivot.where(best.eq(step), pivot.op("negative"))),
    ];
  });
  return product.reshape(batch);
}

export const PRODUCTS: Converters = {
  MatMul: converter("", (node) => matmul(node.input(0), node.input(1))),
  Gemm: converter("alpha beta broadcast transA transB", gemm),
  Det: converter("", determinant),
  Einsum: converter("equation", (node) =>
    node.graph.apply("einsum", [node.inputs()], { equation: node.text("equation") }),
  ),
};

import { isFloat } from "@residua/ir-core";
import { aligned } from "../graph/align.js";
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

export const PRODUCTS: Converters = {
  MatMul: converter("", (node) => matmul(node.input(0), node.input(1))),
  Gemm: converter("alpha beta broadcast transA transB", gemm),
  Einsum: converter("equation", (node) => node.graph.apply("einsum", [node.inputs()], { equation: node.text("equation") })),
};

// Never run: types.test.ts gives this file to the type checker, which also reports an expected error that is missing.
import { expectTypeOf } from "vitest";
import * as r from "../../src/tensor/index.js";

declare const [scalar, vector, matrix, image]: [r.Scalar, r.Vector, r.Matrix, r.Tensor<"float32", 4>];
declare const [doubles, labels]: [r.Matrix<"float64">, r.Vector<"int32">];

declare const givesVector: () => r.Vector;

export function ranksFollowTheOperators(): void {
  expectTypeOf(matrix.add(vector)).toEqualTypeOf<r.Matrix>();
  expectTypeOf(vector.mul(image)).toEqualTypeOf<r.Tensor<"float32", 4>>();
  expectTypeOf(doubles.mul(2)).toEqualTypeOf<r.Matrix<"float64">>();
  expectTypeOf(r.sub(1, doubles)).toEqualTypeOf<r.Matrix<"float64">>();
  expectTypeOf(matrix.matmul(vector)).toEqualTypeOf<r.Vector>();
  expectTypeOf(vector.matmul(vector)).toEqualTypeOf<r.Scalar>();
  expectTypeOf(image.sum([2, 3])).toEqualTypeOf<r.Matrix>();
  expectTypeOf(matrix.mean(-1, { keepDims: true })).toEqualTypeOf<r.Matrix>();
  expectTypeOf(matrix.argmax(1)).toEqualTypeOf<r.Vector<"int32">>();
  expectTypeOf(image.reshape(["batch", -1])).toEqualTypeOf<r.Matrix>();
  expectTypeOf(matrix.take(labels)).toEqualTypeOf<r.Matrix>();
  expectTypeOf(labels.oneHot(10)).toEqualTypeOf<r.Matrix>();
  expectTypeOf(r.stack([vector, vector])).toEqualTypeOf<r.Matrix>();
  expectTypeOf(r.einsum("ij,j->i", matrix, vector)).toEqualTypeOf<r.Vector>();
  expectTypeOf(r.where(doubles.gt(0), doubles, 0)).toEqualTypeOf<r.Matrix<"float64">>();
  expectTypeOf(r.array([[1, 2]])).toEqualTypeOf<r.NDArray<"float32", 2>>();
  expectTypeOf(r.array(new Int32Array(6), [2, 3])).toEqualTypeOf<r.NDArray<"int32", 2>>();
}

export function wrongRanksAreRefused(): void {
  // @ts-expect-error a matrix has no axis 2
  matrix.sum(2);
  // @ts-expect-error a scalar is no factor of a matrix product
  matrix.matmul(scalar);
  // @ts-expect-error a convolution needs channels and space
  r.conv(matrix, { weight: image });
  // @ts-expect-error the weight of a dense layer is a matrix
  r.dense(matrix, { weight: vector });
  // @ts-expect-error parts of two ranks
  r.concat([matrix, vector]);
  // @ts-expect-error labels have one axis less than logits
  r.crossEntropy(image, labels);
  // @ts-expect-error only a scalar has a gradient
  r.grad((x: r.Vector) => x.square());
  // @ts-expect-error a branch needs one truth value
  r.cond(vector.gt(0), givesVector, givesVector);
  // @ts-expect-error the branches differ
  r.cond(scalar.gt(0), givesVector, () => matrix);
  // @ts-expect-error the state changes its rank
  r.fold(matrix, scalar, (total, row) => total.add(row));
}

export function wrongDTypesAreRefused(): void {
  // @ts-expect-error float32 and float64
  matrix.add(doubles);
  // @ts-expect-error float32 and float64
  r.mul(matrix, doubles);
  // @ts-expect-error float32 and float64
  matrix.matmul(doubles);
  // @ts-expect-error float32 and float64
  r.where(matrix.gt(0), matrix, doubles);
  // @ts-expect-error integers have no exp
  labels.exp();
  // @ts-expect-error indices are integers
  matrix.take(vector);
  // @ts-expect-error truth values do not add
  vector.gt(0).sum();
  // @ts-expect-error a number is no condition
  r.cond(scalar, givesVector, givesVector);
}

export function javaScriptCannotSeeValues(): unknown {
  // @ts-expect-error the condition would always hold
  if (scalar.gt(0)) return 0;
  // @ts-expect-error a tensor is no number
  return scalar * 2;
}

export function functionsMayLeaveRankOrDTypeOpen<R extends number>(x: r.Tensor<"float32", R>): r.Tensor<"float32", R> {
  const anyRank = (y: r.Tensor) => y.sum();
  return x.mul(x).add(1).div(anyRank(matrix)).tanh();
}

export async function programsAreTypedByTheirSpecs(): Promise<void> {
  const Tree = r.data("Tree", { Leaf: { value: r.f32() }, Node: { children: r.list(r.self) } });
  const weights = { layer: r.random(1).layer([3, 2]) };
  const program = await r.compile([weights, r.f32("n", 2), r.list(r.i32()), Tree], (w, x, counts, tree) => ({
    y: r.dense(x, w.layer),
    pair: [counts.count(), x.gt(0).any()],
    gradient: r.grad((inner: typeof w) => r.dense(x, inner.layer).sum())(w),
    tree,
  }));
  const tree: r.Input<typeof Tree> = { kind: "Node", children: [{ kind: "Leaf", value: 1 }] };
  const result = program.run(weights, r.array([[1, 2]]), [1, 2], tree);
  expectTypeOf(result.y.data).toExtend<Float32Array>();
  expectTypeOf(result.pair).toEqualTypeOf<[number, boolean]>();
  expectTypeOf(result.gradient.layer.bias).toEqualTypeOf<r.NDArray<"float32", 1>>();
  if (result.tree.kind === "Leaf") expectTypeOf(result.tree.value).toEqualTypeOf<number>();
  // @ts-expect-error a vector for a matrix
  program.run(weights, r.array([1, 2]), [], tree);
  // @ts-expect-error float64 for float32
  program.run(weights, r.array([[1, 2]], "float64"), [], tree);
  // @ts-expect-error there is no such case
  program.run(weights, r.array([[1, 2]]), [], { kind: "Twig" });

  const trainer = await r.trainer({
    weights,
    inputs: [r.f32("n", 2), r.i32("n")],
    loss: (w, x, y, random) => r.crossEntropy(r.dense(random.dropout(x, 0.1), w.layer), y),
    optimiser: r.adamW(),
  });
  expectTypeOf(trainer.step(r.array([[1, 2]]), r.array([0], "int32"))).toEqualTypeOf<number>();
  expectTypeOf(trainer.weights()).toEqualTypeOf<typeof weights>();
}

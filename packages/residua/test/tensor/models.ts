// The kinds of model that people train, written as a user would. Each takes its sizes from its weights.
import * as r from "../../src/tensor/index.js";

type Dense = { weight: r.Matrix; bias: r.Vector };
type Filters = { weight: r.Tensor<"float32", 4>; bias: r.Vector };
type Norm = { weight: r.Vector; bias: r.Vector };

export function perceptron(layers: readonly Dense[], x: r.Matrix, y: r.Matrix): r.Scalar {
  const hidden = layers.slice(0, -1).reduce((h, layer) => r.dense(h, layer).relu(), x);
  return r.crossEntropy(r.dense(hidden, layers.at(-1)!), y);
}

export function convolutional(
  w: { first: Filters; second: Filters; last: Dense },
  x: r.Tensor<"float32", 4>,
  y: r.Matrix,
): r.Scalar {
  const pooled = r.maxPool(r.conv(x, w.first, { padding: 1 }).relu(), 2);
  const features = r.conv(pooled, w.second, { stride: 2, padding: 1 }).relu();
  return r.crossEntropy(r.dense(features.reshape([x.shape[0], -1]), w.last), y);
}

type Block = { before: Norm; qkv: r.Matrix; out: r.Matrix; between: Norm; up: Dense; down: Dense };

export function transformer(w: Block, x: r.Matrix, y: r.Matrix): r.Scalar {
  const width = x.extent(1) / 4;
  const heads = (t: r.Matrix) => t.reshape([-1, 4, width]).transpose([1, 0, 2]);
  const [q, k, v] = r.dense(r.layerNorm(x, w.before), { weight: w.qkv }).split(3);
  const attention = heads(q)
    .matmul(heads(k).transpose([0, 2, 1]))
    .mul(width ** -0.5)
    .softmax();
  const h = x.add(r.dense(attention.matmul(heads(v)).transpose([1, 0, 2]).reshape(x.shape), { weight: w.out }));
  return r.meanSquaredError(h.add(r.dense(r.dense(r.layerNorm(h, w.between), w.up).gelu(), w.down)), y);
}

export function recurrent(w: { input: Dense; hidden: Dense }, xs: r.List<r.Matrix>, y: r.Matrix): r.Scalar {
  return r.fold(xs, { h: r.zerosLike(y), loss: 0 }, ({ h, loss }, x) => {
    const [a, b] = [r.dense(x, w.input).split(3), r.dense(h, w.hidden).split(3)];
    const candidate = a[2].add(a[0].add(b[0]).sigmoid().mul(b[2])).tanh();
    const next = candidate.add(a[1].add(b[1]).sigmoid().mul(h.sub(candidate)));
    return { h: next, loss: loss.add(next.sub(y).square().sum()) };
  }).loss;
}

export const treeOf = (width: number) =>
  r.data("Tree", { Leaf: { x: r.f32(1, width) }, Node: { left: r.self, right: r.self } });

export function treeLstm(
  w: { leaf: Dense; node: Dense },
  tree: r.Traced<ReturnType<typeof treeOf>>,
  y: r.Matrix,
): r.Scalar {
  const root = tree.fold({
    Leaf({ x }) {
      const [input, output, candidate] = r.dense(x, w.leaf).split(3);
      const c = input.sigmoid().mul(candidate.tanh());
      return { h: output.sigmoid().mul(c.tanh()), c };
    },
    Node({ left, right }) {
      const [input, output, candidate, keepLeft, keepRight] = r.dense(r.concat([left.h, right.h], 1), w.node).split(5);
      const c = input
        .sigmoid()
        .mul(candidate.tanh())
        .add(keepLeft.sigmoid().mul(left.c))
        .add(keepRight.sigmoid().mul(right.c));
      return { h: output.sigmoid().mul(c.tanh()), c };
    },
  });
  return root.h.sub(y).square().sum();
}

type Real = r.Scalar<"float64">;

export function oscillator(
  { k, c, b }: Record<"k" | "c" | "b", Real>,
  start: Record<"x" | "v", Real>,
  dt: Real,
  steps: r.Scalar<"int32">,
): Real {
  return r.repeat(steps, { ...start, total: r.constant(0, "float64") }, (now) => {
    const v = now.v.sub(dt.mul(k.mul(now.x).add(c.mul(now.v)).add(b.mul(now.x).mul(now.x).mul(now.x))));
    const x = now.x.add(dt.mul(v));
    return { x, v, total: now.total.add(dt.mul(x).mul(x)) };
  }).total;
}

/** The slope of a logistic loss along `v`, whose gradient is the Hessian times `v`. */
export function logisticSlope(w: r.Matrix, v: r.Matrix, x: r.Matrix, y: r.Matrix): r.Scalar {
  const loss = (weight: r.Matrix) => {
    const z = r.dense(x, { weight });
    return z.exp().add(1).log().sub(y.mul(z)).mean();
  };
  return r.grad(loss)(w).mul(v).sum();
}

import { expect, test } from "vitest";
import * as r from "../../src/tensor/index.js";
import { evaluate, largestGap } from "./evaluate.js";

const rows = [
  [1, -2, 3],
  [4, 5, -6],
];
const x = r.array(rows);

test("each function of one float agrees with JavaScript's", async () => {
  const named = [
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "sqrt",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "floor",
    "ceil",
    "round",
    "abs",
    "sign",
  ] as const;
  const expected = {
    ...(Object.fromEntries(named.map((name) => [name, Math[name](0.75)])) as Record<(typeof named)[number], number>),
    rsqrt: 0.75 ** -0.5,
    erf: 0.7111556336535151,
    gelu: 0.5800294857173488,
    sigmoid: 1 / (1 + Math.exp(-0.75)),
    silu: 0.75 / (1 + Math.exp(-0.75)),
    softplus: Math.log1p(Math.exp(0.75)),
    neg: -0.75,
    square: 0.5625,
    relu: 0.75,
  };
  const names = Object.keys(expected) as (keyof typeof expected)[];
  const found = await evaluate([r.array(0.75, "float64")], (value) => names.map((name) => value[name]()));
  expect(largestGap(found, Object.values(expected))).toBeLessThan(1e-14);
});

test("softplus neither overflows nor loses its slope at 0", async () => {
  const found = await evaluate([r.array([-30, 0, 200])], (v) => [
    v.softplus(),
    r.grad((u: r.Vector) => u.softplus().sum())(v),
  ]);
  expect(
    largestGap(found, [
      [0, Math.LN2, 200],
      [0, 0.5, 1],
    ]),
  ).toBeLessThan(1e-6);
});

test("operators of two operands, with literals in the dtype of the other", async () => {
  const found = await evaluate([r.array(-7, "int32"), r.array(2, "float64")], (n, f) => ({
    arithmetic: [n.add(2), n.sub(2), n.mul(2), n.div(2), n.floorDiv(2), n.mod(2), n.maximum(2), n.minimum(2)],
    bits: [n.and(3), n.or(2), n.xor(1), n.not(), n.shiftLeft(1), n.shiftRight(1)],
    tests: [n.eq(-7), n.ne(-7), n.lt(-7), n.le(-7), n.gt(-8), n.ge(-6), n.lt(0).and(f.isNaN().not()), f.isFinite()],
    floats: [
      f.pow(10),
      r.pow(10, f),
      r.div(0.1, f),
      r.sub(1, f),
      f.clip(0, 1),
      f.neg().leakyRelu(0.25),
      n.cast("float32"),
    ],
  }));
  expect(found).toEqual({
    arithmetic: [-5, -9, -14, -3, -4, 1, 2, -7],
    bits: [1, -5, -8, 6, -14, -4],
    tests: [true, false, false, true, true, false, true, true],
    floats: [1024, 100, 0.05, -1, 1, -0.5, -7],
  });
});

test("reductions", async () => {
  const found = await evaluate([x], (m) => [
    m.sum(),
    m.prod(0),
    m.mean(0, { keepDims: true }),
    m.variance(0),
    m.max(-1),
    m.min([0, 1]),
    m.argmax(1),
    m.argmin(),
    m.gt(4).any(1),
    m.gt(0).all(0),
    m.cumsum(),
    m.argsort(),
  ]);
  expect(found).toEqual([
    5,
    [4, -10, -18],
    [[2.5, 1.5, -1.5]],
    [2.25, 12.25, 20.25],
    [3, 5],
    -6,
    [2, 1],
    5,
    [0, 1],
    [1, 0, 0],
    [
      [1, -1, 2],
      [4, 9, 3],
    ],
    [
      [1, 0, 2],
      [2, 0, 1],
    ],
  ]);
});

test("shapes and indexing", async () => {
  const found = await evaluate([x, r.array([2, 0], "int32")], (m, picks) => [
    m.reshape([-1]),
    m.transpose().at(-1),
    m.at(1, 1).expandDims(0).broadcastTo([1, 1, 2]).squeeze(0),
    m.slice(1, -1, undefined, -2),
    m.split(3)[2],
    m
      .at(0)
      .pad([[1, 0]], 9)
      .reverse(),
    m.take(picks, 1),
    m.with(picks.at(1), 0),
    picks.oneHot(3),
    r.concat([m.at(0), r.ones([1])]),
    r.stack([picks, r.arange(2)], 1),
    r.where(m.gt(0), 1, m).at(0),
    r.einsum("ij,kj->ik", m, m).sub(m.matmul(m.transpose())),
    r.relay("tile", [picks], { reps: [2] })[0].as("int32", 1),
  ]);
  expect(found).toEqual([
    rows.flat(),
    [3, -6],
    [[-2, 5]],
    [
      [3, 1],
      [-6, 4],
    ],
    [[3], [-6]],
    [3, -2, 1, 9],
    [
      [3, 1],
      [-6, 4],
    ],
    [[0, 0, 0], rows[1]],
    [
      [0, 0, 1],
      [1, 0, 0],
    ],
    [1, -2, 3, 1],
    [
      [2, 0],
      [0, 1],
    ],
    [1, -2, 1],
    [
      [0, 0],
      [0, 0],
    ],
    [2, 0, 2, 0],
  ]);
});

test("layers", async () => {
  const [signal, layer] = [r.array([[[1, 2, 3, 4]]]), { weight: r.array([[[1, -1]]]), bias: r.array([10]) }];
  const found = await evaluate([signal], (s) => [
    r.conv(s, layer, { padding: 1, stride: 2 }),
    r.convTranspose(s, layer),
    r.maxPool(s, 2),
    r.avgPool(s, 2, { stride: 1 }),
    r.layerNorm(s.slice(2, 0, 2), { weight: r.array([1, 3]) }, 0),
    s.slice(2, 0, 2).log().softmax(),
    r.crossEntropy(r.constant(r.array([[0, -Infinity, Math.log(3)]])), r.array([2], "int32")),
  ]);
  expect(
    largestGap(found, [
      [9, 9, 14],
      [11, 11, 11, 11, 6],
      [2, 4],
      [1.5, 2.5, 3.5],
      [-1, 3],
      [1 / 3, 2 / 3],
      -Math.log(0.75),
    ]),
  ).toBeLessThan(1e-6);
});

test("one compilation serves every value of a named dimension", async () => {
  const program = await r.compile([r.f32("n", 2)], (m) =>
    m.reshape([-1]).sum().div(m.shape[0]).add(r.arange("n", "float32")),
  );
  expect(program.run(r.array([[1, 2]])).data).toEqual(Float32Array.of(3));
  expect(
    program.run(
      r.array([
        [1, 2],
        [3, 4],
      ]),
    ).data,
  ).toEqual(Float32Array.of(5, 6));
});

test("a bound call reads what is written into its arguments", async () => {
  const program = await r.compile([{ a: r.f32(), b: r.f32(2) }], ({ a, b }) => ({ total: b.sum().mul(a) }));
  const call = program.bind({ a: 1, b: r.array([1, 2]) });
  call.args[0].a.data[0] = 10;
  expect(call.run()).toEqual({ total: 30 });
});

// A Tree-LSTM learns what "and", "or" and "xor" mean from small formulas and their truth values alone, and is then
// tried on larger formulas than it has seen. One compilation serves every tree.
import * as r from "residua/tensor";
import { train } from "./progress.mjs";

const [WIDTH, BATCH, STEPS] = [24, 8, 1500];
const OPERATORS = [(a, b) => a & b, (a, b) => a | b, (a, b) => a ^ b];
const Formula = r.data("Formula", { Bit: { bit: r.i32() }, Gate: { operator: r.i32(), left: r.self, right: r.self } });
const random = r.random(1);

function example(bits) {
  if (bits === 1) {
    const bit = random.below(2);
    return { formula: { kind: "Bit", bit }, truth: bit };
  }
  const [operator, onLeft] = [random.below(OPERATORS.length), 1 + random.below(bits - 1)];
  const [left, right] = [example(onLeft), example(bits - onLeft)];
  const formula = { kind: "Gate", operator, left: left.formula, right: right.formula };
  return { formula, truth: OPERATORS[operator](left.truth, right.truth) };
}

function judge(weights, formula) {
  const root = formula.fold({
    Bit: ({ bit }) => ({ h: weights.bits.at(bit).tanh(), c: weights.bits.at(bit) }),
    Gate({ operator, left, right }) {
      const gates = r.dense(r.concat([left.h, right.h, weights.operators.at(operator)]), weights.gates);
      const [input, output, candidate, keepLeft, keepRight] = gates.split(5);
      const kept = keepLeft.sigmoid().mul(left.c).add(keepRight.sigmoid().mul(right.c));
      const c = input.sigmoid().mul(candidate.tanh()).add(kept);
      return { h: output.sigmoid().mul(c.tanh()), c };
    },
  });
  return r.dense(root.h, weights.truth);
}

const trainer = await r.trainer({
  weights: {
    bits: random.normal([2, WIDTH]),
    operators: random.normal([OPERATORS.length, WIDTH]),
    gates: random.layer([5 * WIDTH, 3 * WIDTH]),
    truth: random.layer([2, WIDTH]),
  },
  inputs: [r.list({ formula: Formula, truth: r.i32() })],
  loss: (weights, batch) =>
    batch.fold(0, (total, { formula, truth }) => total.add(r.crossEntropy(judge(weights, formula), truth))).div(BATCH),
  optimiser: r.adamW({ learningRate: (step) => r.sub(1, step.div(STEPS)).mul(0.01) }),
  clipNorm: 1,
});

train(STEPS, () => trainer.step(Array.from({ length: BATCH }, () => example(2 + random.below(9)))));

const learnt = trainer.weights();
const predict = await r.compile([learnt, Formula], (weights, formula) => judge(weights, formula).argmax());
const larger = Array.from({ length: 1000 }, () => example(20));
const right = larger.filter(({ formula, truth }) => predict.run(learnt, formula) === truth).length;
console.log(`${(right / 10).toFixed(1)}% of formulas of 20 bits are judged correctly, after training on at most 10`);

// Optimisers are traced code like any other, so they are compiled into the step and fuse with the gradients.
import { showValue } from "@residua/runtime";
import { checkOptions, fail } from "../errors.js";
import { constant, pow, sub, where } from "../functions.js";
import type { Scalar, Tensor } from "../values/tensor.js";

/** A number, or a function of the step, which counts from 0. */
export type Schedule = number | ((step: Scalar) => Scalar | number);

/** One weight and the state that is kept for it. The types say float32, but all have the dtype of the weight. */
export type Weight<Slot extends string> = Readonly<Record<"value" | Slot, Tensor>>;

export interface Optimiser<Slot extends string = string> {
  /** The names of what is kept for each weight. Each has its shape, and starts at zero. */
  readonly slots: readonly Slot[];
  /** The rule for one step, which counts from 0. */
  rule(step: Scalar<"int32">): (weight: Weight<Slot>, gradient: Tensor) => Weight<Slot>;
}

function checked<Settings extends object>(
  name: string,
  given: Partial<Settings>,
  defaults: Settings,
  fractions: readonly string[],
): Settings {
  checkOptions(name, given, Object.keys(defaults));
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined || (key === "learningRate" && typeof value === "function")) continue;
    const limit = fractions.includes(key) ? 1 : Infinity;
    if (typeof value !== "number" || !(value >= 0 && value < limit))
      fail(
        `${name}: expected a number from 0${limit === 1 ? " to below 1" : " up"} for ${key}, got ${showValue(value)}`,
      );
  }
  return { ...defaults, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) };
}

/** An average of gradients that have stopped would sink into the denormals and stay, where arithmetic is slow. */
const flushed = (average: Tensor): Tensor =>
  where(average.abs().lt(average.dtype === "float32" ? 1e-30 : 1e-290), 0, average);

type Precise = Scalar<"float64">;

/** Scalars of a step are worked out in float64, and rounded once to the dtype of each weight. */
function rateAt(schedule: Schedule, step: Scalar<"int32">): Precise {
  const rate = typeof schedule === "number" ? schedule : schedule(step.cast("float32"));
  return typeof rate === "number" ? constant(rate, "float64") : rate.as("float32", 0).cast("float64");
}

export interface SgdOptions {
  /** 0.01 unless told. */
  readonly learningRate: Schedule;
  /** 0 unless told. */
  readonly momentum: number;
  /** This multiple of each weight is added to its gradient. 0 unless told. */
  readonly weightDecay: number;
}

/** Gradient descent, with momentum as PyTorch defines it. */
export function sgd(options: Partial<SgdOptions> = {}): Optimiser {
  const { learningRate, momentum, weightDecay } = checked<SgdOptions>(
    "sgd",
    options,
    { learningRate: 0.01, momentum: 0, weightDecay: 0 },
    ["momentum"],
  );
  const optimiser: Optimiser<"velocity"> = {
    slots: momentum > 0 ? ["velocity"] : [],
    rule(step) {
      const rate = rateAt(learningRate, step);
      return (weight, gradient) => {
        const slope = weightDecay > 0 ? gradient.add(weight.value.mul(weightDecay)) : gradient;
        const velocity = momentum > 0 ? flushed(weight.velocity.mul(momentum).add(slope)) : slope;
        return { value: weight.value.sub(velocity.mul(rate.cast(gradient.dtype))), velocity };
      };
    },
  };
  return optimiser;
}

export interface AdamWOptions {
  /** 0.001 unless told. */
  readonly learningRate: Schedule;
  /** 0.9 unless told. */
  readonly beta1: number;
  /** 0.999 unless told. */
  readonly beta2: number;
  /** 1e-8 unless told. */
  readonly epsilon: number;
  /** Each step shrinks the weights by this times the learning rate. 0.01 unless told; with 0, this is Adam. */
  readonly weightDecay: number;
}

const ADAM_DEFAULTS: AdamWOptions = { learningRate: 0.001, beta1: 0.9, beta2: 0.999, epsilon: 1e-8, weightDecay: 0.01 };

/** Adam with decoupled weight decay, as PyTorch defines it. */
export function adamW(options: Partial<AdamWOptions> = {}): Optimiser {
  const { learningRate, beta1, beta2, epsilon, weightDecay } = checked("adamW", options, ADAM_DEFAULTS, [
    "beta1",
    "beta2",
  ]);
  const optimiser: Optimiser<"mean" | "square"> = {
    slots: ["mean", "square"],
    rule(step) {
      const rate = rateAt(learningRate, step);
      const count = step.cast("float64").add(1);
      // Both corrections of bias are folded into scalars, which leaves one root and one division for each element.
      const root = sub(1, pow(beta2, count)).sqrt();
      const [stride, floor, kept] = [
        rate.mul(root).div(sub(1, pow(beta1, count))),
        root.mul(epsilon),
        sub(1, rate.mul(weightDecay)),
      ];
      return (weight, gradient) => {
        const { dtype } = gradient;
        const mean = flushed(weight.mean.mul(beta1).add(gradient.mul(1 - beta1)));
        const square = flushed(weight.square.mul(beta2).add(gradient.square().mul(1 - beta2)));
        const move = mean.mul(stride.cast(dtype)).div(square.sqrt().add(floor.cast(dtype)));
        return { value: weight.value.mul(kept.cast(dtype)).sub(move), mean, square };
      };
    },
  };
  return optimiser;
}

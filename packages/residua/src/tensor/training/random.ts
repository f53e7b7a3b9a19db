// Random numbers by hashing a counter, so that a draw depends on the seed and its place alone: the same on every
// target and at any number of threads, with nothing to save but a count. They are not fit for secrets.
import { type Atom, elementCount, refType, tensorType, UNIT } from "@residua/ir-core";
import { type DType, showValue } from "@residua/runtime";
import { fillTensor } from "../../formats/convert.js";
import { checkOptions, fail } from "../errors.js";
import { type Recorded, recording } from "../trace/recording.js";
import { checkedDType, checkedShape, type Float, filled, type Integer, type NDArray } from "../values/arrays.js";
import { type Extent, type Size, sizeOf } from "../values/size.js";
import type { AnyTensor, Tensor } from "../values/tensor.js";
import { operandAtom, operate, type TracedTensor, tensorAt, traced } from "../values/traced-tensor.js";

/** Wellons's "lowbias32" mixer: each round is a shift to fold the word with, and a factor. */
const ROUNDS = [
  [16, 0x7feb352d],
  [15, 0x846ca68b],
  [16, 1],
] as const;
/** Keeps the seed 0 away from the mixer's fixed point. */
const GOLDEN = 0x9e3779b9;

const mixed = (word: number): number =>
  ROUNDS.reduce((x, [shift, factor]) => Math.imul(x ^ (x >>> shift), factor), word) >>> 0;

const mixedEach = (words: TracedTensor): TracedTensor =>
  ROUNDS.reduce((x, [shift, factor]) => {
    const folded = xor(x, operate("right_shift", [x, shift]));
    return factor === 1 ? folded : folded.mul(factor);
  }, words);

const xor = (a: TracedTensor, b: TracedTensor) => operate("bitwise_xor", [a, b]);

export function checkedSeed(seed: unknown): number {
  const fits = Number.isInteger(seed) && (seed as number) >= 0 && (seed as number) < 2 ** 32;
  return fits ? (seed as number) : fail(`expected a seed from 0 to 2^32 - 1, got ${showValue(seed)}`);
}

export interface Spread<D> {
  /** 0 unless told. */
  readonly mean?: number;
  /** 1 unless told. */
  readonly deviation?: number;
  readonly dtype?: D;
}

export interface Range<D> {
  /** 0 unless told. */
  readonly min?: number;
  /** 1 unless told. */
  readonly max?: number;
  readonly dtype?: D;
}

function rangeFrom(options: Range<Float>): Required<Range<DType>> {
  checkOptions("uniform", options, ["min", "max", "dtype"]);
  return { min: options.min ?? 0, max: options.max ?? 1, dtype: checkedDType(options.dtype ?? "float32") };
}

function spreadFrom(options: Spread<Float>): Required<Spread<DType>> {
  checkOptions("normal", options, ["mean", "deviation", "dtype"]);
  return {
    mean: options.mean ?? 0,
    deviation: options.deviation ?? 1,
    dtype: checkedDType(options.dtype ?? "float32"),
  };
}

type Shape = readonly number[];

/** Random numbers outside a program, for initial weights and for choosing examples. */
export class Random {
  private readonly key: number;
  private count = 0;

  constructor(seed: number) {
    this.key = mixed(checkedSeed(seed) + GOLDEN);
  }

  /** Uniform in [0, 1). */
  next(): number {
    return mixed(mixed(this.count++ ^ this.key) + this.key) / 2 ** 32;
  }

  /** A whole number from 0 to below `count`. */
  below(count: number): number {
    return Math.floor(this.next() * count);
  }

  /** A copy of `items` in a random order. */
  shuffled<A>(items: Iterable<A>): A[] {
    const order = [...items];
    for (let i = order.length - 1; i > 0; i--) {
      const other = this.below(i + 1);
      [order[i], order[other]] = [order[other]!, order[i]!];
    }
    return order;
  }

  uniform<const S extends Shape, D extends Float = "float32">(
    shape: S,
    options: Range<D> = {},
  ): NDArray<NoInfer<D>, S["length"]> {
    const { min, max, dtype } = rangeFrom(options);
    return fillTensor(dtype, checkedShape(shape), () => min + (max - min) * this.next(), "uniform") as never;
  }

  normal<const S extends Shape, D extends Float = "float32">(
    shape: S,
    options: Spread<D> = {},
  ): NDArray<NoInfer<D>, S["length"]> {
    const { mean, deviation, dtype } = spreadFrom(options);
    const draw = () => Math.sqrt(-2 * Math.log(1 - this.next())) * Math.cos(2 * Math.PI * this.next());
    return fillTensor(dtype, checkedShape(shape), () => mean + deviation * draw(), "normal") as never;
  }

  /** The weights of `dense` or `conv`, for a weight of (outputs, inputs, ...window): He's normal weights, and no bias yet. */
  layer<const S extends readonly [number, number, ...number[]], D extends Float = "float32">(
    shape: S,
    dtype: D = "float32" as D,
  ): { weight: NDArray<NoInfer<D>, S["length"]>; bias: NDArray<NoInfer<D>, 1> } {
    const inputs = elementCount(shape.slice(1));
    return {
      weight: this.normal(shape, { deviation: Math.sqrt(2 / inputs), dtype }),
      bias: filled([shape[0]], 0 as never, dtype),
    };
  }
}

export const random = (seed: number): Random => new Random(seed);

/** Random numbers inside a traced function. Each draw differs from the others, in a loop too. */
export class RandomStream {
  private readonly key: TracedTensor;
  /** A cell that counts the draws. */
  private readonly draws: Recorded;

  constructor(seeds: readonly unknown[]) {
    this.key = seeds.reduce<TracedTensor>(
      (key, seed) => {
        const word = traced(seed, "uint32");
        if (word.rank !== 0 || !/^u?int(8|16|32)$/.test(word.dtype))
          fail(`expected an integer of rank 0 and at most 32 bits as a seed, got ${word}`);
        return mixedEach(xor(key, word.cast("uint32")).add(GOLDEN));
      },
      traced(0, "uint32"),
    );
    const cell: Atom = recording().bind(
      { kind: "ref", value: operandAtom(0, "uint32") },
      refType(tensorType("uint32")),
    );
    this.draws = recording().hold(cell);
  }

  /** Multiples of 2^-24 in [0, 1), as float32. */
  private unit(shape: readonly Extent[]): TracedTensor {
    const cell = recording().use(this.draws);
    const count = tensorAt(recording().bind({ kind: "refRead", cell }, tensorType("uint32"))).add(1);
    recording().bind({ kind: "refWrite", cell, value: operandAtom(count) }, UNIT);
    const key = mixedEach(mixedEach(count).add(this.key));
    const total = shape.reduce<number | Size>((size, extent) => sizeOf(size).mul(extent), 1);
    const places = operate("arange", [], { stop: sizeOf(total), dtype: "uint32" }).reshape(shape);
    const words = mixedEach(mixedEach(xor(places, key)).add(this.key));
    return operate("right_shift", [words, 8])
      .cast("int32")
      .cast("float32")
      .mul(2 ** -24);
  }

  uniform<const S extends readonly Extent[], D extends Float = "float32">(
    shape: S,
    options: Range<D> = {},
  ): Tensor<NoInfer<D>, S["length"]> {
    const { min, max, dtype } = rangeFrom(options);
    return this.unit(shape)
      .cast(dtype)
      .mul(max - min)
      .add(min) as never;
  }

  normal<const S extends readonly Extent[], D extends Float = "float32">(
    shape: S,
    options: Spread<D> = {},
  ): Tensor<NoInfer<D>, S["length"]> {
    const { mean, deviation, dtype } = spreadFrom(options);
    const radius = operate("sqrt", [operate("log", [operate("subtract", [1, this.unit(shape)])]).mul(-2)]);
    const standard = radius.mul(operate("cos", [this.unit(shape).mul(2 * Math.PI)]));
    return standard.cast(dtype).mul(deviation).add(mean) as never;
  }

  /** Zeroes each element with the chance `rate`, and scales the others so that the mean stays. */
  dropout<T extends AnyTensor<Float>>(x: T, rate: number): T {
    if (!(rate >= 0 && rate < 1)) fail(`expected a rate from 0 to below 1, got ${showValue(rate)}`);
    const given = traced(x);
    const isKept = operate("greater_equal", [this.unit(given.shape), rate]);
    return operate("where", [isKept, given.mul(1 / (1 - rate)), traced(0, given.dtype)]) as never;
  }
}

/** A stream that depends on all of `seeds`: numbers, or integers that come at run time. */
export const randomStream = (...seeds: (number | AnyTensor<Integer, 0>)[]): RandomStream => new RandomStream(seeds);

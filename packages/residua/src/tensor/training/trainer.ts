// One compiled program does the loss, its gradients and the update. Its state (the weights, what the optimiser keeps
// for them, the step and the seed) is both argument and result, and stays in the program's memory between steps.

import { isFloat, isHalf, zeroTensor } from "@residua/ir-core";
import {
  copyTensor,
  disposable,
  ResiduaError,
  refuseDisposed,
  type Tensor as Stored,
  showValue,
} from "@residua/runtime";
import type { KernelProfile } from "../../compile/profile.js";
import { fillTensor } from "../../formats/convert.js";
import { readSafetensors, writeSafetensors } from "../../formats/safetensors.js";
import { checkLoss, differentiated } from "../control/gradients.js";
import { checkFunctions, fail, located } from "../errors.js";
import { div, mapTree } from "../functions.js";
import {
  argumentNames,
  argumentsForm,
  compileTrace,
  type HostEach,
  leavesFrom,
  type Options,
  type TracedEach,
  traceForm,
} from "../program.js";
import { resultReader } from "../trace/boundary.js";
import { assembled, atomsOf, type Form, formOf } from "../trace/forms.js";
import type { Float } from "../values/arrays.js";
import type { AnyTensor, Scalar, Tensor } from "../values/tensor.js";
import { TracedTensor, traced } from "../values/traced-tensor.js";
import type { Host, Traced } from "../values/trees.js";
import type { Optimiser, Weight } from "./optimisers.js";
import { checkedSeed, RandomStream } from "./random.js";
import { ResidentState } from "./resident-state.js";
import { fromSource, matching, namedWeights, saveBytes, type WeightsSource } from "./weights.js";

type Loss = AnyTensor<Float, 0>;
type LossArguments<W, Specs extends readonly unknown[]> = [Traced<W>, ...TracedEach<Specs>, RandomStream];

export interface TrainerOptions<W, Specs extends readonly unknown[], Out> extends Options {
  /** The initial weights: arrays, in plain arrays and objects of any depth. They are copied. */
  readonly weights: W;
  /** A spec for each argument of `step`. */
  readonly inputs: Specs;
  /** Gives the loss, or an object of `loss` and other tensors to report. */
  readonly loss: (...args: LossArguments<W, Specs>) => Out;
  readonly optimiser: Optimiser;
  /** The gradients are scaled down together wherever their norm is above this. */
  readonly clipNorm?: number | undefined;
  /** For the random stream that `loss` gets. 0 unless told. */
  readonly seed?: number | undefined;
}

export interface Trainer<W, Specs extends readonly unknown[], Out> {
  /** Updates the weights once, and gives what `loss` gave before the update. If it throws, nothing has changed. */
  step(...inputs: HostEach<Specs, "argument">): Out;
  /** How many steps have been taken, those before a restored checkpoint included. */
  readonly steps: number;
  /** A copy of the weights as they are now. */
  weights(): W;
  /** The whole state, as the bytes of a safetensors file. `loadWeights` reads the weights alone from it. */
  checkpoint(): Uint8Array;
  /** Writes the checkpoint, in Node. The file is replaced in one step, so a crash leaves the old one whole. */
  save(path: string | URL): void;
  /** Continues from a checkpoint's bytes or, in Node, its path, with the results that the first run would have had. */
  restore(source: WeightsSource): void;
  /** What each kernel has cost since the last call of this. It needs the option `profile`. */
  profile(): KernelProfile[];
  dispose(): void;
  [Symbol.dispose](): void;
}

const OWN_PREFIX = "optimiser/";

function clipped(gradients: readonly Tensor[], most: number): Tensor[] {
  const squares = gradients.map((gradient) => gradient.square().sum().cast("float64"));
  const scale = div(
    most,
    squares
      .reduce((a, b) => a.add(b))
      .sqrt()
      .maximum(most),
  );
  return gradients.map((gradient) => gradient.mul(scale.cast(gradient.dtype)));
}

/** What `loss` gave, with a gradient flowing from the loss alone. */
function report(given: unknown): unknown {
  const isObject = !(given instanceof TracedTensor) && typeof given === "object" && given !== null && "loss" in given;
  checkLoss(formOf(isObject ? given.loss : given));
  if (!isObject) return given;
  return { ...mapTree([given], (leaf) => traced(leaf).stopGradient() as never), loss: given.loss };
}

function checkSettings(
  { optimiser, clipNorm, loss }: TrainerOptions<unknown, never, unknown>,
  weights: ReadonlyMap<string, Stored>,
): void {
  checkFunctions("the option loss", loss);
  if (typeof optimiser?.rule !== "function")
    fail(`the option optimiser: expected one such as adamW(), got ${showValue(optimiser)}`);
  if (clipNorm !== undefined && !(clipNorm > 0 && clipNorm < Infinity))
    fail(`expected a positive number for clipNorm, got ${showValue(clipNorm)}`);
  if (weights.size === 0) fail("the option weights holds nothing to train");
  for (const [name, { dtype }] of weights) {
    if (!isFloat(dtype) || isHalf(dtype)) fail(`expected float32 or float64 for the weight ${name}, got ${dtype}`);
    if (name.startsWith(OWN_PREFIX))
      fail(`names that start with ${OWN_PREFIX} are kept for checkpoints, so ${name} cannot be a weight`);
  }
}

/** Compiles a step of training. */
export async function trainer<
  W,
  const Specs extends readonly unknown[],
  const Out extends Loss | { readonly loss: Loss },
>(settings: TrainerOptions<W, Specs, Out>): Promise<Trainer<W, Specs, Host<Traced<Out>>>> {
  const { weights, inputs, loss, optimiser, clipNorm, seed = 0, ...options } = settings;
  const { form, tensors } = namedWeights(weights);
  checkSettings(settings as never, tensors);
  const initial = new Map(tensors);
  for (const slot of optimiser.slots)
    for (const [name, { dtype, shape }] of tensors)
      initial.set(`${OWN_PREFIX}${slot}/${name}`, zeroTensor(dtype, shape));
  initial.set(`${OWN_PREFIX}step`, zeroTensor("int32", []));
  initial.set(`${OWN_PREFIX}seed`, { dtype: "uint32", shape: [], data: Uint32Array.of(checkedSeed(seed)) });

  let reported!: Form;
  function stepOnce([state, given]: [Tensor[], unknown[]]): unknown {
    const [step, key] = state.slice(-2) as unknown as [Scalar<"int32">, Scalar<"uint32">];
    const values = state.slice(0, tensors.size);
    const lossAt = (leaves: Tensor[]) =>
      report(
        loss(
          ...([assembled(form, leaves), ...given, new RandomStream([key, step])] as never as LossArguments<W, Specs>),
        ),
      );
    const [value, raw] = differentiated(lossAt, values) as [unknown, Tensor[]];
    reported = formOf(value);
    const rule = optimiser.rule(step);
    const updated = (clipNorm ? clipped(raw, clipNorm) : raw).map((gradient, i) => {
      const slots = optimiser.slots.map((slot, at) => [slot, state[(at + 1) * tensors.size + i]]);
      return rule({ ...Object.fromEntries(slots), value: values[i] } as Weight<string>, gradient);
    });
    const next = [
      ...["value", ...optimiser.slots].flatMap((slot) => updated.map((weight) => weight[slot])),
      step.add(1),
      key,
    ];
    atomsOf(stateForm, next, "what the optimiser gives");
    return [next, value];
  }

  const [stateForm, inputsForm] = [formOf([...initial.values()]), argumentsForm(inputs)];
  const params: Form = { kind: "array", keys: ["0", "1"], parts: [stateForm, inputsForm] };
  const names = [...[...initial.keys()].map((name) => `state/${name}`), ...argumentNames(inputsForm)];
  const program = await compileTrace(traceForm(params, names, stepOnce), { ...options, inPlace: initial.size });
  const state = new ResidentState(program, [...initial.values()].map(copyTensor));
  const readReport = resultReader(reported);
  let isDisposed = false;

  function current(): Stored[] {
    if (isDisposed) refuseDisposed("program");
    return Array.from(initial.values(), ({ dtype }, i) => {
      const value = state.values[i]!;
      return typeof value === "object" ? (value as Stored) : fillTensor(dtype, [], () => value, "the state");
    });
  }

  function checkpoint(): Uint8Array {
    const values = current();
    return writeSafetensors(Object.fromEntries([...initial.keys()].map((name, i) => [name, values[i]!])));
  }

  function restore(bytes: Uint8Array): void {
    const stored = readSafetensors(bytes).tensors;
    if (!Object.hasOwn(stored, `${OWN_PREFIX}step`))
      throw new ResiduaError("this is no checkpoint of a trainer: read plain weights with loadWeights");
    const values = matching(stored, initial);
    const stray = Object.keys(stored).find((name) => !initial.has(name));
    if (stray !== undefined)
      throw new ResiduaError(`the checkpoint has a tensor ${stray}, which this model and optimiser have not`);
    state.values = values;
  }

  return {
    step(...given) {
      const leaves = located(() => state.advance(leavesFrom(inputsForm, given)));
      return readReport(leaves.map((leaf) => (typeof leaf === "object" ? copyTensor(leaf as Stored) : leaf))) as Host<
        Traced<Out>
      >;
    },
    get steps() {
      return Number(current().at(-2)!.data[0]);
    },
    weights: () => assembled(form, current().slice(0, tensors.size).map(copyTensor)) as W,
    checkpoint,
    save: (path) => saveBytes(path, checkpoint()),
    restore: (source) => fromSource(source, restore),
    profile: program.profile,
    ...disposable(() => {
      isDisposed = true;
      program.dispose();
    }),
  };
}

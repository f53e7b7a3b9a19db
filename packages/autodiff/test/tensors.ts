import { type Placeholder, type Tensor, tensorsInOrder } from "@residua/ir-core";
import { evaluateExtent, evaluateTensors, type Sizes } from "@residua/ops";
import { expect } from "vitest";
import { randomNumbers, tensorOf } from "./programs.js";

const isPlaceholder = (tensor: Tensor): tensor is Placeholder => tensor.kind === "placeholder";

/** On random inputs, the reference evaluator gives the two tensors the same elements, but for rounding. */
export function expectSameElements(actual: Tensor, expected: Tensor, sizes: Sizes = new Map()): void {
  const random = randomNumbers(3);
  const inputs = tensorsInOrder([expected, actual])
    .filter(isPlaceholder)
    .map((input) => {
      const shape = input.shape.map((extent) => evaluateExtent(extent, sizes));
      return [input, tensorOf(shape, () => random() - 0.3)] as const;
    });
  const [got, wanted] = evaluateTensors([actual, expected], new Map(inputs), sizes);
  expect(got!.shape).toEqual(wanted!.shape);
  const differs = (value: number, i: number) => !(Math.abs(value - Number(got!.data[i])) < 1e-9);
  expect((wanted!.data as Float64Array).findIndex(differs)).toBe(-1);
}

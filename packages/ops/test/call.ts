import { type Attributes, type DType, orRefuse, type TensorValue, tensorOfElements } from "@residua/ir-core";
import { evaluateOperator, OPERATORS, type OperandValue } from "../src/index.js";

type Literal = number | readonly Literal[];

const shapeOf = (literal: Literal): number[] =>
  typeof literal === "number" ? [] : [literal.length, ...shapeOf(literal[0] ?? 0)];

/** A tensor from nested arrays. */
export const tensor = (literal: Literal, dtype: DType = "float32"): TensorValue =>
  tensorOfElements(dtype, shapeOf(literal), [literal as number].flat(9));

export function literalOf({ shape, data }: TensorValue): Literal {
  let next = 0;
  const build = (axis: number): Literal =>
    axis === shape.length ? Number(data[next++]) : Array.from({ length: shape[axis]! }, () => build(axis + 1));
  return build(0);
}

/** Small whole numbers, so that sums of products are exact. */
export function wholeNumbers(shape: readonly number[], seed: number): TensorValue {
  const length = shape.reduce((a, b) => a * b, 1);
  return tensorOfElements(
    "float32",
    shape,
    Array.from({ length }, (_, i) => ((((i + seed) ** 2 * 37) % 101) % 9) - 4),
  );
}

export const call = (op: string, operands: readonly OperandValue[], attrs: Attributes = {}): TensorValue =>
  orRefuse(evaluateOperator(OPERATORS, op, operands, attrs)) as TensorValue;

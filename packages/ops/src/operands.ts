// Readers that check one operand of a call.
import { type DType, isFloat, isInteger, refuse, type Tensor } from "@residua/ir-core";
import { showShape } from "./extents.js";
import { isTuple, type Operand } from "./operator.js";

export type OperandReader<A> = (operand: Operand, name: string) => A;

function tensorOf(expected: string, accepts: (dtype: DType) => boolean): OperandReader<Tensor> {
  return (operand, name) => {
    if (isTuple(operand)) refuse(`expected a tensor for ${name}, got a tuple`);
    return accepts(operand.dtype) ? operand : refuse(`expected ${expected} for ${name}, got ${operand.dtype}`);
  };
}

export const tensor: OperandReader<Tensor> = tensorOf("a tensor", () => true);
export const numbers: OperandReader<Tensor> = tensorOf("numbers", (dtype) => dtype !== "bool");
export const floats: OperandReader<Tensor> = tensorOf("floats", isFloat);
export const integers: OperandReader<Tensor> = tensorOf("integers", isInteger);
export const booleans: OperandReader<Tensor> = tensorOf("bool", (dtype) => dtype === "bool");
export const bits: OperandReader<Tensor> = tensorOf("integers or bool", (dtype) => !isFloat(dtype));
export const anything: OperandReader<Operand> = (operand) => operand;

export function ranked(read: OperandReader<Tensor>, least: number, most: number = least): OperandReader<Tensor> {
  return (operand, name) => {
    const found = read(operand, name);
    if (found.shape.length >= least && found.shape.length <= most) return found;
    const expected =
      least === most ? `${least}` : most === Number.POSITIVE_INFINITY ? `${least} or more` : `${least} to ${most}`;
    return refuse(`expected rank ${expected} for ${name}, got the shape ${showShape(found.shape)}`);
  };
}

export const rankFrom = (read: OperandReader<Tensor>, least: number): OperandReader<Tensor> =>
  ranked(read, least, Number.POSITIVE_INFINITY);

/** A tuple of one or more tensors with one dtype. */
export const tensors: OperandReader<Tensor[]> = (operand, name) => {
  if (!isTuple(operand)) refuse(`expected one tuple of tensors for ${name}, got a tensor`);
  if (operand.length === 0) refuse(`expected at least one tensor in ${name}, got an empty tuple`);
  const fields = operand.map((field, i) => tensor(field, `${name}.${i}`));
  commonDType(fields);
  return fields;
};

export function commonDType(operands: readonly Tensor[]): DType {
  const { dtype } = operands[0]!;
  const other = operands.find((operand) => operand.dtype !== dtype);
  return other ? refuse(`expected operands of one dtype, got ${dtype} and ${other.dtype}`) : dtype;
}

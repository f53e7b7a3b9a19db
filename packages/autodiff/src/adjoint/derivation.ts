import {
  computeOver,
  type Expr,
  isFloat,
  type Placeholder,
  placeholder,
  refuse,
  type Tensor,
  tensorsInOrder,
} from "@residua/ir-core";
import { leavesOf, mapNested, type Nested, type Operator } from "@residua/ops";
import { differentiate } from "../tensor/differentiate.js";
import type { Absent, AdjointSpec } from "./attributes.js";

/** The gradients of one call, over placeholders that stand for all that they could read. */
export interface Derivation {
  readonly operands: readonly Placeholder[];
  /** The forward results, as definitions over `operands`. */
  readonly outputs: readonly Tensor[];
  readonly results: readonly Placeholder[];
  /** By the position of the result. */
  readonly seeds: ReadonlyMap<number, Placeholder>;
  readonly gradients: readonly (Tensor | undefined)[];
  /** What the forward call requires. */
  readonly requirements: readonly { readonly condition: Expr; readonly message: string }[];
}

export function derive(
  operator: Operator,
  { attrs, wrt, seeds: seeded, masked }: AdjointSpec,
  shapes: readonly Nested<Absent>[],
  zeroElimination: boolean,
): Derivation {
  let count = 0;
  const standIns = shapes.map((operand) =>
    mapNested(operand, ({ dtype, shape }) => placeholder(`x${count++}`, dtype, shape)),
  );
  const operands = leavesOf<Placeholder>(standIns);
  const requirements: { condition: Expr; message: string }[] = [];
  const outputs = leavesOf(
    operator.apply(standIns, attrs, (condition, message) => requirements.push({ condition, message })),
  );
  const floatAt = (tensors: readonly Tensor[], position: number, what: string) => {
    const tensor = tensors[position] ?? refuse(`adjoint: ${operator.name} has no ${what} ${position}`);
    return isFloat(tensor.dtype)
      ? tensor
      : refuse(`adjoint: ${what} ${position} of ${operator.name} is ${tensor.dtype}, not a float`);
  };
  const like = (name: string, { dtype, shape }: Tensor) => placeholder(name, dtype, shape);
  const positions = seeded ?? [...outputs.keys()].filter((position) => isFloat(outputs[position]!.dtype));
  const seeds = new Map(positions.map((position) => [position, like("dy", floatAt(outputs, position, "result"))]));
  const results = outputs.map((output) => like("y", output));
  const known = new Map(
    outputs.flatMap((output, i) => (output.kind === "placeholder" ? [] : [[output, results[i]!] as const])),
  );
  const gradients = differentiate(
    [...seeds].map(([position, adjoint]) => ({ output: outputs[position]!, adjoint })),
    wrt.map((position) => floatAt(operands, position, "operand")),
    { zeroElimination, masked, known },
  );
  return { operands, outputs, results, seeds, gradients, requirements };
}

/** Every tensor whose elements the gradients, their extents or the requirements depend on. */
export function tensorsRead({ gradients, requirements, seeds }: Derivation): Set<Tensor> {
  const checks = requirements.map(({ condition }) => computeOver("check", [], [], condition));
  return new Set(
    tensorsInOrder([...gradients.filter((gradient) => gradient !== undefined), ...checks, ...seeds.values()]),
  );
}

import { isFloat, printType } from "@residua/ir-core";
import type { Value } from "@residua/relay-pe";
import { expect } from "vitest";
import type { AdjointOptions } from "../src/index.js";
import { floatsOf, load, mapFloats, type Run, randomNumbers, runner } from "./programs.js";

const STEP = 1e-6;
const TOLERANCE = 1e-6;

const total = (values: readonly number[]) => values.reduce((sum, value) => sum + value, 0);

/** Along a random direction in each argument, the gradient gives the slope that a central difference does. */
function expectGradient(run: Run, name: string, args: readonly Value[]): void {
  const [result, gradients] = run(`${name}_grad`, ...args) as [Value, Value[]];
  expect(floatsOf(result)).toEqual(floatsOf(run(name, ...args)));
  const random = randomNumbers(7);
  for (const [i, arg] of args.entries()) {
    const direction = floatsOf(arg).map(() => 2 * random() - 1);
    const moved = (distance: number) => {
      let next = 0;
      const shifted = mapFloats(arg, (element) => element + distance * direction[next++]!);
      return total(floatsOf(run(name, ...args.with(i, shifted))));
    };
    const gradient = floatsOf(gradients[i]!);
    expect(gradient).toHaveLength(direction.length);
    if (direction.length === 0) continue;
    const slope = total(gradient.map((element, j) => element * direction[j]!));
    const measured = (moved(STEP) - moved(-STEP)) / (2 * STEP);
    expect(Math.abs(slope - measured), `argument ${i} of @${name}`).toBeLessThan(TOLERANCE * (1 + Math.abs(measured)));
  }
}

/** `source` with the gradient of `@f`, and for the second order that of `@slopes`, a nonlinear function of the first. */
function withDerivatives(source: string, order: number): string {
  const { params } = load(source).functions.get("f")!;
  const head = params.map(({ name, type }) => `%${name}: ${printType(type)}`).join(", ");
  const names = params.map(({ name }) => `%${name}`).join(", ");
  const bent = params.map(({ type }, i) =>
    type.kind === "tensor" && isFloat(type.dtype) ? `sin(%g.${i})` : `%g.${i}`,
  );
  const definitions = [
    `def @f_grad(${head}) { grad(@f)(${names}) }`,
    `def @slopes(${head}) { let %g = grad(@f)(${names}).1; (${bent.join(", ")},) }
     def @slopes_grad(${head}) { grad(@slopes)(${names}) }`,
  ];
  return [source, ...definitions.slice(0, order)].join("\n");
}

/** Holds the derivatives of `@f` up to `order` to finite differences, at each list of arguments. */
export function expectDerivatives(
  source: string,
  runs: readonly Value[][],
  { order = 2, ...options }: AdjointOptions & { readonly order?: 1 | 2 } = {},
): void {
  const run = runner(withDerivatives(source, order), options);
  for (const args of runs) for (const name of ["f", "slopes"].slice(0, order)) expectGradient(run, name, args);
}

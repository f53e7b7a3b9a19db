import { expect } from "vitest";
import { type CompiledProgram, type CompileOptions, compile, type Tensor } from "../src/index.js";

export const floats = (data: readonly number[], shape: readonly number[] = [data.length]): Tensor => ({
  dtype: "float32",
  shape,
  data: Float32Array.from(data),
});

export const times = <A>(count: number, each: (i: number) => A): A[] =>
  Array.from({ length: count }, (_, i) => each(i));

/** With the partial evaluator off, closures, cells and recursion all reach the code generator. */
export const compileAsWritten = (source: string, options: CompileOptions = {}): Promise<CompiledProgram> =>
  compile(source, { partialEvaluation: false, threads: 1, ...options });

export const waves = (seed: number, ...shape: number[]): Tensor =>
  floats(
    times(
      shape.reduce((a, b) => a * b, 1),
      (i) => Math.sin(seed + i * 1.7) / 3,
    ),
    shape,
  );

const numbersIn = (value: unknown): number[] =>
  Array.isArray(value)
    ? value.flatMap(numbersIn)
    : typeof value === "object"
      ? Array.from((value as Tensor).data as Float32Array)
      : [value as number];

export function expectClose(got: unknown, expected: unknown): void {
  const [a, b] = [numbersIn(got), numbersIn(expected)];
  const scale = Math.max(1, ...b.map(Math.abs));
  expect(a.length).toBe(b.length);
  expect(Math.max(...a.map((x, i) => Math.abs(x - b[i]!))) / scale).toBeLessThan(1e-4);
}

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

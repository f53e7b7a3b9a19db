import {
  type Attributes,
  byteWidth,
  checkLoopProgram,
  constantTensor,
  type DType,
  elementAt,
  elementCount,
  fromBytes,
  LoopInterpreter,
  type LoopProgram,
  orRefuse,
  type Placeholder,
  placeholder,
  type Statement,
  type Target,
  type Tensor,
  type TensorValue,
  tensorOfElements,
  toBytes,
  variable,
} from "@residua/ir-core";
import { evaluateTensors, leavesOf, type Nested, OPERATORS } from "@residua/ops";
import { expect } from "vitest";
import { standaloneProgram } from "../../src/kernels/constants/standalone.js";
import { createKernelLibrary } from "../../src/kernels/library.js";
import type { ConstantWriter, KernelOptions } from "../../src/kernels/region.js";

// The caches are tiny so that small tensors take the paths of large ones.
export const TARGETS = {
  wasm: { vectorBytes: 16, registers: 15, fma: false, jit: true, l1Bytes: 1024, l2Bytes: 8192, threads: 2 },
  avx512: { vectorBytes: 64, registers: 32, fma: true, jit: false, l1Bytes: 1024, l2Bytes: 16384, threads: 1 },
  avx2: { vectorBytes: 32, registers: 16, fma: true, jit: false, l1Bytes: 32768, l2Bytes: 262144, threads: 3 },
};

/** Builds graphs from operators, over seeded inputs and weights. */
export class Builder {
  readonly inputs = new Map<Placeholder, TensorValue>();
  private seed = 1;

  private random(shape: readonly number[], dtype: DType) {
    const next = () => {
      this.seed = (this.seed * 48271) % 2147483647;
      return dtype.startsWith("float") ? this.seed / 2 ** 30 - 1 : this.seed % 5;
    };
    return tensorOfElements(dtype, shape, Array.from({ length: elementCount(shape) }, next));
  }

  input = (shape: readonly number[], dtype: DType = "float32"): Tensor => {
    const tensor = placeholder("x", dtype, shape);
    this.inputs.set(tensor, this.random(shape, dtype));
    return tensor;
  };

  weight = (shape: readonly number[], dtype: DType = "float32"): Tensor =>
    constantTensor(toBytes(this.random(shape, dtype)));
  op = (name: string, operands: readonly Nested<Tensor>[], attrs: Attributes = {}): Tensor =>
    OPERATORS.lookup(name)!.apply(operands, attrs, () => {}) as Tensor;
}

export type Graph = (builder: Builder) => Nested<Tensor>;

function interpret(program: LoopProgram, writeConstants: ConstantWriter) {
  orRefuse(checkLoopProgram(program));
  const machine = new LoopInterpreter(program);
  machine.memory.fill(0xff);
  writeConstants(machine.memory.subarray(machine.constants, machine.workspace));
  machine.call("run");
  return machine.memory.subarray(machine.workspace);
}

/** Runs the graph's kernels on the loop interpreter, holds them to the reference evaluator, and gives their templates. */
export function checkKernels(build: Graph, target: Target, options: Partial<KernelOptions> = {}): string[] {
  const builder = new Builder();
  const outputs = leavesOf(build(builder));
  const library = createKernelLibrary({
    target,
    fusion: true,
    cse: true,
    expandWeights: true,
    timed: (_, work) => work(),
    ...options,
  });
  const inputs = new Map([...builder.inputs.keys()].map((tensor) => [tensor, variable("input", "address")]));
  const plan = library.plan({ inputs, outputs, origins: new Map(), dying: new Set() });
  const statements = [...inputs].map(([tensor, address]): Statement => {
    const value = library.constantAddress(constantTensor(toBytes(builder.inputs.get(tensor)!)));
    return { kind: "let", variable: address, value, mutable: false };
  });
  const steps = [{ statements, allocations: [], inputs: [] }, ...plan.steps];
  const { program, starts } = standaloneProgram({ ...plan, steps }, library, target.threads);
  const workspace = interpret(program, library.constants(interpret));

  evaluateTensors(outputs, builder.inputs).forEach((want, i) => {
    const bytes = workspace.slice(starts[i], starts[i]! + want.data.length * byteWidth(want.dtype));
    const got = fromBytes({ ...want, bytes });
    const wanted = Array.from({ length: want.data.length }, (_, at) => Number(elementAt(want, at)));
    const tolerance = 5e-5 * Math.max(1, ...wanted.map(Math.abs));
    const wrong = wanted.findIndex((x, at) => !(Math.abs(Number(elementAt(got, at)) - x) <= tolerance));
    expect(wrong, `output ${i}: ${got.data[wrong]} for ${wanted[wrong]}`).toBe(-1);
  });
  return plan.steps.flatMap((step) => (step.kernel ? [step.kernel.template] : []));
}

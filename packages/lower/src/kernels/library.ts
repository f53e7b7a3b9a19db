import { byteWidth, type Tensor, tensorsInOrder, toBytes } from "@residua/ir-core";
import { evaluateTensors } from "@residua/ops";
import { KernelCompiler } from "./compiler.js";
import { ConstantPool } from "./constants/pool.js";
import { standaloneProgram } from "./constants/standalone.js";
import { estimateCount } from "./extent.js";
import { planRegion } from "./plan.js";
import type { KernelLibrary, KernelOptions, RunOnWasm } from "./region.js";

/** Constants of more elements than this are folded by compiled kernels, and smaller ones by the reference evaluator. */
const MOST_TO_INTERPRET = 1 << 14;

function foldWithKernels(tensor: Tensor, options: KernelOptions, run: RunOnWasm): Uint8Array {
  const target = { ...options.target, vectorBytes: 16, registers: 15, jit: true, threads: 1 };
  const library = libraryFor({ ...options, target, expandWeights: false, timed: (_pass, work) => work() }, false);
  const plan = library.plan({ inputs: new Map(), outputs: [tensor], origins: new Map(), dying: new Set() });
  const { program, starts } = standaloneProgram(plan, library, 1);
  const bytes = estimateCount(tensor.shape) * byteWidth(tensor.dtype);
  return run(program, library.constants(run)).subarray(starts[0], starts[0]! + bytes);
}

function elementsOf(tensor: Tensor, options: KernelOptions, run: RunOnWasm): Uint8Array {
  if (tensor.kind === "constant") return tensor.value.bytes;
  const isSmall = tensorsInOrder([tensor]).every(({ shape }) => estimateCount(shape) <= MOST_TO_INTERPRET);
  return isSmall ? toBytes(evaluateTensors([tensor], new Map())[0]!).bytes : foldWithKernels(tensor, options, run);
}

function libraryFor(options: KernelOptions, folds: boolean): KernelLibrary {
  const pool = new ConstantPool();
  const compiler = new KernelCompiler(options, pool);
  return {
    plan: (region) => planRegion(region, { options, pool, compiler, folds }),
    constantAddress: (tensor) => pool.dense(tensor),
    functions: () => compiler.functions,
    constantBytes: () => pool.bytes,
    constants: (run) => (segment) => pool.write(segment, (tensor) => elementsOf(tensor, options, run)),
  };
}

export const createKernelLibrary = (options: KernelOptions): KernelLibrary => libraryFor(options, true);

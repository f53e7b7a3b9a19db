import {
  byteWidth,
  int,
  type LoopProgram,
  offset,
  type Statement,
  type Tensor,
  tensorsInOrder,
  toBytes,
  WORKSPACE,
} from "@residua/ir-core";
import { evaluateTensors } from "@residua/ops";
import { KernelCompiler } from "./compiler.js";
import { ConstantPool } from "./constants/pool.js";
import { estimate, estimateCount } from "./extent.js";
import { planRegion, type Resources } from "./plan.js";
import type { Allocation, KernelLibrary, KernelOptions, RunOnWasm } from "./region.js";

/** Constants of more elements than this are folded by compiled kernels, and smaller ones by the reference evaluator. */
const MOST_TO_INTERPRET = 1 << 14;

function resourcesFor(options: KernelOptions, folds: boolean): Resources {
  const pool = new ConstantPool();
  return { options, pool, compiler: new KernelCompiler(options, pool), folds };
}

function foldWithKernels(tensor: Tensor, options: KernelOptions, run: RunOnWasm): Uint8Array {
  const target = { ...options.target, vectorBytes: 16, registers: 15, jit: true, threads: 1 };
  const resources = resourcesFor({ ...options, target, expandWeights: false, timed: (_pass, work) => work() }, false);
  const plan = planRegion({ inputs: new Map(), outputs: [tensor], origins: new Map(), dying: new Set() }, resources);
  const starts = new Map<Allocation, number>();
  const body: Statement[] = [];
  let workspaceBytes = 64;
  for (const step of plan.steps) {
    for (const allocation of step.allocations.filter((allocation) => !starts.has(allocation))) {
      starts.set(allocation, workspaceBytes);
      body.push({
        kind: "let",
        variable: allocation.address,
        value: offset(WORKSPACE, int(workspaceBytes)),
        mutable: false,
      });
      workspaceBytes += Math.ceil(estimate(allocation.bytes) / 64) * 64;
    }
    body.push(...step.statements);
  }
  const result = plan.outputs[0]!;
  if ("kind" in result) body.push({ kind: "store", buffer: WORKSPACE, index: int(0), value: result });
  const functions = [...resources.compiler.functions(), { name: "fold", params: [], results: [], body }];
  const program: LoopProgram = {
    functions,
    exports: ["fold"],
    threads: 1,
    constantBytes: resources.pool.bytes,
    workspaceBytes,
  };
  const workspace = run(program, (segment) =>
    resources.pool.write(segment, (source) => elementsOf(source, options, run)),
  );
  const start = "kind" in result ? 0 : starts.get(result)!;
  return workspace.subarray(start, start + estimateCount(tensor.shape) * byteWidth(tensor.dtype));
}

function elementsOf(tensor: Tensor, options: KernelOptions, run: RunOnWasm): Uint8Array {
  if (tensor.kind === "constant") return tensor.value.bytes;
  const isSmall = tensorsInOrder([tensor]).every(({ shape }) => estimateCount(shape) <= MOST_TO_INTERPRET);
  return isSmall ? toBytes(evaluateTensors([tensor], new Map())[0]!).bytes : foldWithKernels(tensor, options, run);
}

export function createKernelLibrary(options: KernelOptions): KernelLibrary {
  const resources = resourcesFor(options, true);
  const { pool, compiler } = resources;
  return {
    plan: (region) => planRegion(region, resources),
    constantAddress: (tensor) => pool.dense(tensor),
    functions: () => compiler.functions(),
    constantBytes: () => pool.bytes,
    constants: (run) => (segment) => pool.write(segment, (tensor) => elementsOf(tensor, options, run)),
  };
}

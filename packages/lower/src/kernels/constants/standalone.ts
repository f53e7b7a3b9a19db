import { int, type LoopProgram, offset, type Statement, WORKSPACE } from "@residua/ir-core";
import { alignUp } from "@residua/runtime";
import { estimate } from "../extent.js";
import type { Allocation, KernelLibrary, RegionPlan } from "../region.js";

/** A program that runs one plan of static size, with no memory shared, and where in the workspace each output ends up. */
export function standaloneProgram(
  plan: RegionPlan,
  library: KernelLibrary,
  threads: number,
): { program: LoopProgram; starts: number[] } {
  const body: Statement[] = [];
  let workspaceBytes = 0;
  const reserve = (bytes: number) => {
    const start = workspaceBytes;
    workspaceBytes += alignUp(bytes);
    return start;
  };
  const placed = new Map<Allocation, number>();
  for (const step of plan.steps) {
    for (const allocation of step.allocations.filter((own) => !placed.has(own))) {
      placed.set(allocation, reserve(estimate(allocation.bytes)));
      body.push({
        kind: "let",
        variable: allocation.address,
        value: offset(WORKSPACE, int(placed.get(allocation)!)),
        mutable: false,
      });
    }
    body.push(...step.statements);
  }
  const starts = plan.outputs.map((output) => {
    if (!("kind" in output)) return placed.get(output)!;
    const start = reserve(8);
    body.push({ kind: "store", buffer: offset(WORKSPACE, int(start)), index: int(0), value: output });
    return start;
  });
  const functions = [...library.functions(), { name: "run", params: [], results: [], body }];
  return {
    program: { functions, exports: ["run"], threads, constantBytes: library.constantBytes(), workspaceBytes },
    starts,
  };
}

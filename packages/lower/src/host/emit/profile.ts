import { add, type Expr, literal, type StatementBuilder, sub, variable, WORKSPACE } from "@residua/ir-core";
import { SLOT_BYTES } from "@residua/runtime";
import { operatorsOf } from "../../kernels/origins.js";
import type { KernelSummary } from "../../kernels/region.js";
import { loadAt, storeAt } from "../records.js";
import type { Workspace } from "./workspace.js";

/** One place that runs a kernel. */
export interface ProfiledKernel extends Omit<KernelSummary, "operations" | "origins"> {
  readonly origins: readonly string[];
  /** The offset in the workspace of three float64 totals: milliseconds, calls and operations. The caller clears them. */
  readonly totals: number;
}

export class Profiler {
  readonly kernels: ProfiledKernel[] = [];

  constructor(private readonly workspace: Workspace) {}

  time(code: StatementBuilder, { name, template, origins }: KernelSummary, operations: Expr, run: () => void): void {
    const totals = this.workspace.claim(3 * SLOT_BYTES);
    this.kernels.push({ name, template, origins: operatorsOf(origins), totals });
    const [start, end] = [variable("start", "float64"), variable("end", "float64")];
    code.emit({ kind: "clock", result: start });
    run();
    code.emit({ kind: "clock", result: end });
    for (const [i, amount] of [sub(end, start), literal("float64", 1), operations].entries()) {
      const at = totals + i * SLOT_BYTES;
      storeAt(code, WORKSPACE, at, add(loadAt("float64", WORKSPACE, at), amount));
    }
  }
}

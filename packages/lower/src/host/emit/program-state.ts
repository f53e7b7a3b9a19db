import type { KernelLibrary, Region, RegionPlan } from "../../kernels/region.js";
import type { Operators, Procedure } from "../flow.js";
import type { Dispatchers } from "../translate/dispatch.js";
import type { Heap } from "./heap.js";
import type { Profiler } from "./profile.js";
import type { Sizes } from "./sizes.js";
import type { Workspace } from "./workspace.js";

/** A region with its plan, and the variables that link it to other regions. */
export interface PlannedRegion extends Pick<Operators, "holders" | "results"> {
  readonly region: Region;
  readonly plan: RegionPlan;
}

/** What the code of all procedures shares. */
export interface ProgramState {
  readonly library: KernelLibrary;
  readonly workspace: Workspace;
  readonly heap: Heap;
  readonly sizes: Sizes;
  readonly dispatchers: Dispatchers;
  readonly profiler: Profiler | undefined;
  /** Those that emitted code can call. */
  readonly reached: Set<Procedure>;
  readonly onRegion: ((planned: PlannedRegion) => void) | undefined;
}

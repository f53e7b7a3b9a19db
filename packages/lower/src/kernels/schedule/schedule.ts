import type { Variable } from "@residua/ir-core";
import type { Template } from "./orient.js";

/** How a nest runs. A tile is `rows` steps of one axis by `vectors` vectors of another. */
export interface Schedule {
  readonly template: Template;
  readonly vectorAxis: Variable | undefined;
  readonly lanes: number;
  readonly vectors: number;
  readonly rowAxis: Variable | undefined;
  readonly rows: number;
  /** A short axis that lies whole in each tile. */
  readonly columnAxis?: Variable | undefined;
  /** An axis of the reduction whose steps are written out, so that neighbouring rows share their loads. */
  readonly unrolledAxis: Variable | undefined;
  /** Whether each element must be written exactly once. If not, a last tile may step back over its neighbour. */
  readonly exact: boolean;
  /** The same for rows alone. */
  readonly exactRows: boolean;
  /** Set where one block of vectors should pass over many rows before the next starts: how many, to stay in cache. */
  readonly rowsPerPanel: number | undefined;
  /** Set where each panel of constants is prefetched: how many tiles pass over the one before. */
  readonly turns: number | undefined;
  /** Whether threads should share out the blocks of vectors rather than the rows. */
  readonly splitsBlocks: boolean;
  /** Estimated cycles for each point of the nest and its reduction. */
  readonly cyclesPerStep: number;
}

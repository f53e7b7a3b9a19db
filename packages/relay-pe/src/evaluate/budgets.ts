/** Limits on unfolding. They count bindings, never time, so the same program always gives the same residual. */
export interface Budgets {
  /** Bindings that a loop under static control may evaluate while no stamp falls. With 0, the stamps alone decide. */
  readonly freeSteps: number;
  /** Bindings that a loop may evaluate while it counts down. */
  readonly steps: number;
  /** Bindings that an unrolled loop may leave in the residual program. */
  readonly size: number;
  /** Those of them that make a large tensor. Each is a kernel to compile, and no faster for being unrolled. */
  readonly kernels: number;
  /** Specialised copies of one function. Further calls share a general one. */
  readonly versions: number;
}

export const DEFAULT_BUDGETS: Budgets = { freeSteps: 20_000, steps: 40_000, size: 4_096, kernels: 256, versions: 256 };

/** An amount of work: bindings evaluated, and bindings left in the residual program. */
export interface Cost {
  readonly steps: number;
  readonly size: number;
}

/** For one recursion over static data, which may be as large as the program that spells it out. */
export function recursionLimit({ steps, size }: Budgets, programSize: number): Cost {
  return { steps: 4 * steps + 64 * programSize, size: 4 * size + 16 * programSize };
}

/** For the whole module. Calls that double at each level reach it with no recursion at all. */
export function totalLimit({ steps, size }: Budgets, programSize: number): Cost {
  return { steps: 25 * steps + 256 * programSize, size: 16 * size + 64 * programSize };
}

export const exceeds = (now: Cost, since: Cost, limit: Cost): boolean =>
  now.steps - since.steps > limit.steps || now.size - since.size > limit.size;

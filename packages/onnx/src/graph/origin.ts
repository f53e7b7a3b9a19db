// What a value depends on, which says whether specialising the model would make it a constant.
import { refuse, type Span } from "@residua/ir-core";

export interface Origin {
  readonly settings: readonly string[];
  readonly sizes: boolean;
  /** Whether it also depends on data or on a step of a loop, so that nothing makes it a constant. */
  readonly varies: boolean;
}

export const CONSTANT: Origin = { settings: [], sizes: false, varies: false };
export const FROM_SIZES: Origin = { settings: [], sizes: true, varies: false };
export const VARYING: Origin = { settings: [], sizes: false, varies: true };

/** Specialising on more inputs than this at once would not be what anyone meant. */
const MAX_SETTINGS = 16;

export function mergeOrigins(a: Origin, b: Origin): Origin {
  if (a === b || b === CONSTANT) return a;
  if (a === CONSTANT) return b;
  const settings = a.varies || b.varies ? undefined : [...new Set([...a.settings, ...b.settings])];
  return settings && settings.length <= MAX_SETTINGS ? { settings, sizes: a.sizes || b.sizes, varies: false } : VARYING;
}

/** What must be fixed before a model can be imported. */
export interface Needs {
  /** The inputs whose values decide a shape. */
  readonly values: readonly string[];
  /** Whether the extents of the inputs decide a rank, or the like. */
  readonly shapes: boolean;
}

/** Unlike a refusal, it passes through `attempt` and ends the whole import. */
export class Unsettled extends Error {
  constructor(
    message: string,
    readonly needs: Needs,
    readonly span?: Span,
  ) {
    super(message);
  }
}

/** Ends the import, because `what` has to be known before the program runs. */
export function demandSettled(origin: Origin, what: string): never {
  if (origin.varies) refuse(`${what} must be known before the model runs, but depends on its data`);
  const { settings, sizes } = origin;
  const causes = [
    ...settings.map((name) => `the value of the input "${name}"`),
    ...(sizes ? ["the shapes of the inputs"] : []),
  ];
  throw new Unsettled(`${what} depends on ${causes.join(" and ")}`, { values: settings, shapes: sizes });
}

// Whether threads help a short run depends on what no compiler knows: how far apart the cores are, what else they are
// doing, and whether the workers fall asleep between runs. Results are the same either way, so a machine finds out. Now
// and then it times a few of the caller's own runs with the workers and a few without, and keeps to the faster.

/** Runs longer than this are always shared. */
const SHORT_MS = 0.75;
/** Long enough for a page's coarse clock, and for a worker to wake. */
const BATCH_MS = 0.25;
const BATCHES = 4;
/** How many times as long as its trial a choice lasts. The first ones last less, while the engine still optimises. */
const PATIENCE = { least: 4, most: 128 } as const;
const LEAST_RUNS_BETWEEN_TRIALS = 16;

/** It is given the time of a run, and says how many runs to leave untimed before the next. */
type Timing<A> = Generator<number, A, number>;

/** The mean time of a run in the best batch, and the time of them all. It stops at a batch worse than `hopeless`. */
function* trial(hopeless: number): Timing<{ best: number; spent: number }> {
  let [best, spent] = [Number.POSITIVE_INFINITY, 0];
  for (let batch = 0; batch < BATCHES; batch++) {
    let [total, runs] = [0, 0];
    for (; total < BATCH_MS; runs++) total += yield 0;
    best = Math.min(best, total / runs);
    spent += total;
    if (best > hopeless) break;
  }
  return { best, spent };
}

function* govern(setAlone: (alone: boolean) => void): Timing<never> {
  let untimed = LEAST_RUNS_BETWEEN_TRIALS;
  for (let patience: number = PATIENCE.least; ; patience = Math.min(2 * patience, PATIENCE.most)) {
    yield untimed;
    untimed = LEAST_RUNS_BETWEEN_TRIALS;
    const shared = yield* trial(SHORT_MS);
    if (shared.best > SHORT_MS) continue;
    setAlone(true);
    const alone = yield* trial(1.5 * shared.best);
    if (alone.best > 0.95 * shared.best) untimed += Math.ceil((patience * alone.spent) / shared.best);
    // These runs are timed too, since larger arguments may come.
    else for (let left = patience * shared.spent, ms = 0; left > 0 && ms <= SHORT_MS; left -= ms) ms = yield 0;
    setAlone(false);
  }
}

/** `run`, which does without its workers while that is faster. `clock` gives milliseconds. */
export function governed(run: () => boolean, setAlone: (alone: boolean) => void, clock: () => number): () => boolean {
  const timing = govern(setAlone);
  let untimed = timing.next().value;
  return () => {
    if (untimed-- > 0) return run();
    const start = clock();
    const finished = run();
    untimed = timing.next(clock() - start).value;
    return finished;
  };
}

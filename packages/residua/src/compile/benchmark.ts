export interface Benchmark {
  readonly runs: number;
  readonly medianMs: number;
  readonly fastestMs: number;
  /** Nine samples in ten were no slower. */
  readonly slowMs: number;
}

/** Browsers blur the clock to a tenth of a millisecond or more, so quick runs are timed in batches. */
const SHORTEST_SAMPLE_MS = 2;
const WARM_UP_SHARE = 0.2;

/** Times `run` for about `budgetMs`, the first fifth of which only lets the engine optimise it. */
export function benchmark(run: () => unknown, budgetMs: number): Benchmark {
  const start = performance.now();
  const samples: number[] = [];
  let [batch, runs] = [1, 0];
  for (let now = start; now - start < budgetMs || samples.length === 0; ) {
    const before = performance.now();
    for (let i = 0; i < batch; i++) run();
    now = performance.now();
    if (now - before < SHORTEST_SAMPLE_MS) batch *= 2;
    else if (before - start > budgetMs * WARM_UP_SHARE) {
      samples.push((now - before) / batch);
      runs += batch;
    }
  }
  samples.sort((a, b) => a - b);
  const quantile = (share: number) => samples[Math.floor(share * samples.length)]!;
  return { runs, medianMs: quantile(0.5), fastestMs: quantile(0), slowMs: quantile(0.9) };
}

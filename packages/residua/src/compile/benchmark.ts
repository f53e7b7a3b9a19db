import type { Arguments } from "@residua/runtime";
import type { CompiledProgram } from "./compile.js";
import type { KernelProfile } from "./profile.js";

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

const PROFILE_BATCHES = 5;

/**
 * What each kernel of a program compiled with `profile` costs in one run, once it is warm. It is the median of a few
 * batches, since one interruption would be charged to whichever kernel it met.
 */
export function profilePerRun(program: CompiledProgram, args: Arguments, budgetMs: number): KernelProfile[] {
  const call = program.bind(args);
  const { runs: affordable } = benchmark(call.run, budgetMs / 2);
  const runs = Math.ceil(affordable / PROFILE_BATCHES);
  program.profile();
  const batches = Array.from({ length: Math.min(PROFILE_BATCHES, affordable) }, () => {
    for (let i = 0; i < runs; i++) call.run();
    return program.profile();
  });
  call.dispose();
  return batches[0]!.map((_, i) => {
    const kernel = batches.map((batch) => batch[i]!).sort((a, b) => a.ms - b.ms)[batches.length >> 1]!;
    return { ...kernel, calls: kernel.calls / runs, ms: kernel.ms / runs, operations: kernel.operations / runs };
  });
}

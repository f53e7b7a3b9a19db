// Compiles, runs and times the open document after each pause in editing.
import { batch, effect, signal } from "@preact/signals";
import type { Checked, Job, Outcome, Problem, Reply } from "../protocol.js";
import { inspector, runner } from "./channel.js";
import { opened, setup } from "./document.js";

const PAUSE_MS = 50;
/** The result comes first: the stages wait this long for it. */
const HEAD_START_MS = 400;
/** Timing holds the worker up, so it waits until typing seems to be over. */
const QUIET_MS = 300;
const TRAINING_STEPS = 1200;
/** A slice of training is shown for at least this long. */
const FRAME_MS = 30;

export interface Round {
  readonly job: Job;
  /** Aborted by the next round, and by Stop. */
  readonly wanted: AbortSignal;
}

/** The round that the stages show, which Stop leaves alone unless it is the compiler that is slow. */
export const round = signal<Round | undefined>(undefined);
/** The last that type-checked, with its text. */
export const checked = signal<(Checked & { readonly program: string }) | undefined>(undefined);
/** The last that ran. */
export const outcome = signal<Outcome | undefined>(undefined);
/** Whether a problem has come since that run. */
export const isOutdated = signal(false);
export const problem = signal<(Problem & { readonly job: Job }) | undefined>(undefined);
export const activity = signal<"running" | "timing" | "training" | "stopped" | undefined>("running");
export const runMs = signal<number | undefined>(undefined);
/** With every switch on, where some are off. */
export const baselineMs = signal<number | undefined>(undefined);
export const losses = signal<readonly number[]>([]);

let [inspecting, running, count] = [new AbortController(), new AbortController(), 0];

const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Settles when nothing else is likely to want the processor. */
export const quiet = (): Promise<unknown> => sleep(QUIET_MS).then(() => inspector.idle);

export const withAllOn = (job: Job): Job => ({ ...job, id: `${job.id} all on`, off: [] });

/** Aborted by Stop too: for calls that run the program. */
export const runningSignal = (): AbortSignal => running.signal;

/** The value of a reply that is still wanted. A problem is shown, and ends the round. */
async function settled<A>({ job, wanted }: Round, call: Promise<Reply<A>>): Promise<A | undefined> {
  const reply = await call;
  if (wanted.aborted) return undefined;
  if ("value" in reply) return reply.value;
  batch(() => {
    [problem.value, isOutdated.value] = [{ ...reply.problem, job }, true];
  });
  return undefined;
}

async function check(current: Round): Promise<void> {
  const value = await settled(current, inspector.call(current.wanted, "check", current.job));
  if (!value) return;
  checked.value = { ...value, program: current.job.program };
  if (problem.value?.job !== current.job) problem.value = undefined;
}

async function train(current: Round): Promise<void> {
  activity.value = "training";
  while (losses.value.length < TRAINING_STEPS && Number.isFinite(losses.value.at(-1) ?? 0)) {
    const frame = sleep(FRAME_MS);
    const slice = await settled(current, runner.call(current.wanted, "train", current.job));
    if (!slice) return;
    batch(() => {
      losses.value = [...losses.value, ...slice.losses];
      outcome.value = { ...outcome.value!, result: slice.result };
    });
    await frame;
  }
}

/** The least of the slices, since whatever else the page does only ever adds to one. */
async function measure(current: Round, job: Job): Promise<number | undefined> {
  const samples = await settled(current, runner.sample(current.wanted, "measure", job));
  return samples && Math.min(...samples);
}

async function run(current: Round): Promise<void> {
  const { job, wanted } = current;
  const ran = await settled(current, runner.call(wanted, "run", job));
  if (!ran) return;
  batch(() => {
    [outcome.value, problem.value, losses.value, activity.value] = [ran, undefined, [], "timing"];
    [runMs.value, baselineMs.value, isOutdated.value] = [undefined, undefined, false];
  });
  await quiet();
  const ms = await measure(current, job);
  if (ms === undefined) return;
  runMs.value = ms;
  const baseline = job.off.length > 0 ? await measure(current, withAllOn(job)) : undefined;
  if (wanted.aborted) return;
  baselineMs.value = baseline;
  if (ran.trains) await train(current);
}

export async function start(): Promise<void> {
  inspecting.abort();
  running.abort();
  [inspecting, running] = [new AbortController(), new AbortController()];
  const job = { ...setup.peek(), id: `${++count}` };
  const [toInspect, toRun] = [
    { job, wanted: inspecting.signal },
    { job, wanted: running.signal },
  ];
  const done = Promise.all([run(toRun), check(toInspect)]);
  activity.value = "running";
  await Promise.race([runner.idle, sleep(HEAD_START_MS)]);
  if (!toInspect.wanted.aborted) round.value = toInspect;
  await done;
  if (!toRun.wanted.aborted) activity.value = undefined;
}

export function stop(): void {
  running.abort();
  running = new AbortController();
  if (activity.value === "running") isOutdated.value = true;
  if (inspector.busy.value) inspecting.abort();
  activity.value = "stopped";
}

export function followDocument(): void {
  let shown = -1;
  effect(() => {
    // Reading it is what makes each edit run this again.
    setup.value;
    const isNew = shown !== opened.value;
    shown = opened.value;
    running.abort();
    if (isNew) {
      inspecting.abort();
      [outcome.value, checked.value, round.value, problem.value] = [undefined, undefined, undefined, undefined];
    }
    const timer = setTimeout(start, isNew ? 0 : PAUSE_MS);
    return () => clearTimeout(timer);
  });
}

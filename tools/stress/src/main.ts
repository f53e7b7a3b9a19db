#!/usr/bin/env node
// Trials run in a child process, so that a crash, a hang or a lack of memory is reported as the failure of one seed.
import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { READERS, type Reader, tryFile } from "./files/readers.js";
import { printGrowth } from "./growth.js";
import { GENERATORS, type Generator, type Subject, tryProgram, type Verdict } from "./programs.js";

const SUBJECTS = ["residual", "wasm", "c"];
const USAGE = `usage: stress ${Object.keys(GENERATORS).join("|")} ${SUBJECTS.join("|")} [options]
       stress mutate ${Object.keys(READERS).join("|")} [options]
       stress growth
  --from SEED    the first seed (0)
  --count N      how many seeds (1000)
  --shrink N     smaller programs to try for each failure (300)
  --show N       failures of each kind to shrink and print (3)
  --seconds N    the limit for one seed, shrinking included (120)`;

const NUMBER = (value: number) => ({ type: "string", default: `${value}` }) as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { from: NUMBER(0), count: NUMBER(1000), shrink: NUMBER(300), show: NUMBER(3), seconds: NUMBER(120) },
});
const MAX_HEAP_MEGABYTES = 1024;

const END = Number(values.from) + Number(values.count);

type Trial = (seed: number) => Promise<Verdict>;

function trialOf([kind = "", subject = ""]: readonly string[]): Trial | undefined {
  if (kind === "mutate" && Object.hasOwn(READERS, subject)) return (seed) => tryFile(subject as Reader, seed);
  if (!Object.hasOwn(GENERATORS, kind) || !SUBJECTS.includes(subject)) return undefined;
  const seen = new Map<string, number>();
  const effort = (failure: string) => {
    seen.set(failure, (seen.get(failure) ?? 0) + 1);
    return seen.get(failure)! > Number(values.show) ? 0 : Number(values.shrink);
  };
  return (seed) => tryProgram(kind as Generator, subject as Subject, seed, effort);
}

/** Each verdict has left the process before the next trial begins, so a crash is blamed on the right seed. */
async function work(trial: Trial, first: number): Promise<void> {
  for (let seed = first; seed < END; seed++) {
    const verdict = await trial(seed);
    await new Promise((resolve) => process.send!(verdict, resolve));
  }
  process.disconnect();
}

/** Hears a verdict for each seed from `first` on, until the child ends. Gives the reason why it did. */
function runChild(first: number, hear: (verdict: Verdict) => void): Promise<string> {
  const execArgv = [...process.execArgv, `--max-old-space-size=${MAX_HEAP_MEGABYTES}`, "--max-semi-space-size=64"];
  const child = fork(fileURLToPath(import.meta.url), process.argv.slice(2), { execArgv });
  const timer = setTimeout(() => child.kill("SIGKILL"), 1000 * Number(values.seconds));
  child.send(first);
  child.on("message", (verdict: Verdict) => {
    timer.refresh();
    hear(verdict);
  });
  return new Promise((resolve) =>
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      resolve(child.killed ? "it ran out of time" : `the process ended with ${signal ?? code}`);
    }),
  );
}

async function supervise(): Promise<void> {
  const tally = { passed: 0, refused: 0, skipped: 0, failed: 0 };
  const seedsByKind = new Map<string, number[]>();
  let next = Number(values.from);
  const hear = (verdict: Verdict) => {
    const seed = next++;
    tally[typeof verdict === "string" ? verdict : "failed"]++;
    if (typeof verdict === "string") return;
    const seeds = seedsByKind.get(verdict.kind) ?? [];
    seedsByKind.set(verdict.kind, seeds);
    if (seeds.push(seed) <= Number(values.show)) console.log(`seed ${seed}: ${verdict.report}\n`);
  };
  while (next < END) {
    const reason = await runChild(next, hear);
    if (next < END) hear({ kind: reason, report: reason });
  }
  for (const [kind, seeds] of seedsByKind) console.log(`${kind}: seeds ${seeds.slice(0, 30).join(" ")}`);
  const counts = Object.entries(tally).map(([verdict, count]) => `${count} ${verdict}`);
  console.log(`${positionals.join(" ")} from ${values.from}: ${counts.join(", ")}`);
  process.exitCode = tally.failed > 0 ? 1 : 0;
}

const trial = trialOf(positionals);
if (positionals[0] === "growth") printGrowth();
else if (!trial) {
  console.error(USAGE);
  process.exitCode = 2;
} else if (process.send) process.on("message", (first: number) => work(trial, first));
else await supervise();

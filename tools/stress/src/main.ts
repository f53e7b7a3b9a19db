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

interface Task {
  readonly seed: number;
  /** Kinds of failure that have been shown often enough. */
  readonly known: readonly string[];
}

function trialOf([kind = "", subject = ""]: readonly string[]): ((task: Task) => Promise<Verdict>) | undefined {
  if (kind === "mutate" && Object.hasOwn(READERS, subject)) return ({ seed }) => tryFile(subject as Reader, seed);
  if (!Object.hasOwn(GENERATORS, kind) || !SUBJECTS.includes(subject)) return undefined;
  return ({ seed, known }) =>
    tryProgram(kind as Generator, subject as Subject, seed, (failure) =>
      known.includes(failure) ? 0 : Number(values.shrink),
    );
}

class Child {
  private process = this.start();

  private start() {
    const execArgv = [...process.execArgv, `--max-old-space-size=${MAX_HEAP_MEGABYTES}`, "--max-semi-space-size=64"];
    return fork(fileURLToPath(import.meta.url), process.argv.slice(2), { execArgv });
  }

  try(task: Task): Promise<Verdict> {
    const { process } = this;
    return new Promise((resolve) => {
      const timer = setTimeout(() => process.kill("SIGKILL"), 1000 * Number(values.seconds));
      const finish = (verdict: Verdict) => {
        clearTimeout(timer);
        process.removeAllListeners("message").removeAllListeners("exit");
        resolve(verdict);
      };
      process.on("message", finish).on("exit", (code, signal) => {
        this.process = this.start();
        const kind = process.killed ? "it ran out of time" : `the process ended with ${signal ?? code}`;
        finish({ kind, report: kind });
      });
      process.send(task);
    });
  }

  stop(): void {
    this.process.disconnect();
  }
}

async function supervise(): Promise<void> {
  const child = new Child();
  const tally = { passed: 0, refused: 0, skipped: 0, failed: 0 };
  const seedsByKind = new Map<string, number[]>();
  const known: string[] = [];
  const end = Number(values.from) + Number(values.count);
  for (let seed = Number(values.from); seed < end; seed++) {
    const verdict = await child.try({ seed, known });
    tally[typeof verdict === "string" ? verdict : "failed"]++;
    if (typeof verdict === "string") continue;
    const seeds = seedsByKind.get(verdict.kind) ?? [];
    seedsByKind.set(verdict.kind, seeds);
    if (!known.includes(verdict.kind)) console.log(`seed ${seed}: ${verdict.report}\n`);
    if (seeds.push(seed) === Number(values.show)) known.push(verdict.kind);
  }
  child.stop();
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
} else if (process.send) process.on("message", async (task: Task) => process.send!(await trial(task)));
else await supervise();

// Holds compiled programs to the interpreter, through the library that users call.
import type { Module } from "@residua/ir-core";
import { type CompileOptions, compile, type NamedValues, ResiduaError } from "residua";
import type { Choices } from "./choices.js";
import { difference, type Outcome, type Result } from "./compare.js";
import { Fault, load } from "./residual.js";
import type { Sample } from "./sample.js";

export type Target = "wasm" | "c";

const SWITCHES = [
  "partialEvaluation",
  "zeroElimination",
  "fusion",
  "cse",
  "loopOptimisation",
  "expandWeights",
] as const;

/** The defaults, and one other setting of the switches. The two differ in their thread counts. */
export function anyOptions(choices: Choices, target: Target): CompileOptions[] {
  const threads = choices.between(1, 2);
  const switches = Object.fromEntries(SWITCHES.filter(() => choices.chance(0.5)).map((name) => [name, false]));
  // With a small cache, small tensors are cut into the bands and panels that large ones get.
  const machine = () => ({
    target,
    cacheBytes: choices.pick([undefined, 1024, 4096, 16_384, 65_536]),
    cpu: target === "c" ? choices.pick([undefined, "generic"]) : undefined,
  });
  return [
    { ...machine(), threads },
    { ...machine(), threads: 3 - threads, ...switches },
  ];
}

async function outcomesOf(
  typed: Module,
  sample: Sample,
  options: CompileOptions,
  fixed: readonly string[],
): Promise<Outcome[]> {
  const part = (run: Sample["runs"][number], isFixed: boolean) =>
    Object.fromEntries(Object.entries(run).filter(([name]) => fixed.includes(name) === isFixed)) as NamedValues;
  const program = await compile(typed, { ...options, constants: part(sample.runs[0]!, true) });
  const outcomes = sample.runs.map((run): Outcome => {
    try {
      return { value: program.run(part(run, false)) as Result };
    } catch (error) {
      if (error instanceof ResiduaError) return { refusal: error.message };
      throw error;
    }
  });
  program.dispose();
  return outcomes;
}

export async function checkTargets(
  sample: Sample,
  variants: readonly CompileOptions[],
  typed: Module = load("reading", sample.source),
): Promise<void> {
  const attempt = (options: CompileOptions, given: Sample, fixed: readonly string[]) =>
    outcomesOf(typed, given, options, fixed).catch((error: Error) => {
      const kind = error.message.replace(/\d+/g, "N").slice(0, 40);
      throw new Fault(
        `${options.target} threw ${kind}`,
        `${JSON.stringify(options)}: ${error.stack!.split("\n").slice(0, 9).join("\n")}`,
      );
    });
  const expected = await attempt({ target: "interp", zeroElimination: false }, sample, []);
  // A second time, on the memory that the first runs left behind.
  const twice = { ...sample, runs: [...sample.runs, ...sample.runs] };
  for (const options of variants)
    for (const [i, outcome] of (await attempt(options, twice, sample.constants)).entries()) {
      const found = difference(outcome, expected[i % expected.length]!, sample.tolerance);
      if (found) throw new Fault(`${options.target} differs`, `run ${i}, ${JSON.stringify(options)}: ${found}`);
    }
}

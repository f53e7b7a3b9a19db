import { elementAt, type TensorValue } from "@residua/ir-core";
import { Choices, type ChoiceTree, seededRandom } from "./choices.js";
import { controlProgram } from "./control/program.js";
import { graphProgram } from "./graph/program.js";
import { checkResidual, checkSlopes, Fault, referenceOf } from "./residual.js";
import type { Sample } from "./sample.js";
import { shrink } from "./shrink.js";
import { anyOptions, checkTargets, type Target } from "./targets.js";

export const GENERATORS = {
  control: (choices: Choices): Sample => controlProgram(choices, false),
  "control-grad": (choices: Choices): Sample => controlProgram(choices, true),
  graph: (choices: Choices): Sample => graphProgram(choices, { isNetwork: false, differentiated: false }),
  "graph-grad": (choices: Choices): Sample => graphProgram(choices, { isNetwork: false, differentiated: true }),
  network: (choices: Choices): Sample => graphProgram(choices, { isNetwork: true, differentiated: false }),
  "network-grad": (choices: Choices): Sample => graphProgram(choices, { isNetwork: true, differentiated: true }),
};

export type Generator = keyof typeof GENERATORS;

/** `residual` checks the functional passes alone, and is much quicker than a compiled target. */
export type Subject = "residual" | Target;

export type Verdict = "passed" | "skipped" | "refused" | { readonly kind: string; readonly report: string };

function generate(generator: Generator, source: ConstructorParameters<typeof Choices>[0]) {
  const choices = new Choices(source);
  return { sample: GENERATORS[generator](choices.part("program")), choices };
}

async function judge(generator: Generator, subject: Subject, source: ConstructorParameters<typeof Choices>[0]) {
  const { sample, choices } = generate(generator, source);
  const settings = choices.part("settings");
  const run = async (): Promise<"passed" | "skipped"> => {
    const alwaysEnds = !generator.startsWith("control") && subject !== "residual";
    const reference = alwaysEnds ? undefined : referenceOf(sample);
    if (!alwaysEnds && !reference) return "skipped";
    if (subject !== "residual") await checkTargets(sample, anyOptions(settings, subject), reference?.typed);
    else {
      checkSlopes(sample, reference!);
      checkResidual(sample, reference!, settings);
    }
    return "passed";
  };
  const result = await run().catch((error: Error) =>
    error instanceof Fault ? error : new Fault(error.message.slice(0, 40), error.stack!),
  );
  return { sample, tree: choices.made, result };
}

const MAX_SHOWN = 24;

function showValue(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) => {
    if (typeof part !== "object" || part === null || !("dtype" in part)) return part;
    const tensor = part as TensorValue;
    const shown = Array.from({ length: Math.min(MAX_SHOWN, tensor.data.length) }, (_, i) => elementAt(tensor, i));
    return `(${tensor.shape.join(", ")}) ${shown.join(" ")}${tensor.data.length > MAX_SHOWN ? " ..." : ""}`;
  });
}

/** Checks the program of one seed. A failure is shrunk, with as many smaller programs as `effort` allows. */
export async function tryProgram(
  generator: Generator,
  subject: Subject,
  seed: number,
  effort: (kind: string) => number,
): Promise<Verdict> {
  let worst = await judge(generator, subject, seededRandom(seed));
  if (typeof worst.result === "string") return worst.result;
  const { stage } = worst.result;
  await shrink(worst.tree, {
    maxAttempts: effort(stage),
    replay: (tree: ChoiceTree) => {
      const { made } = generate(generator, tree).choices;
      return { ...made, children: [...made.children, ...tree.children.slice(1)] };
    },
    fails: async (tree) => {
      const smaller = await judge(generator, subject, tree);
      if (typeof smaller.result === "string" || smaller.result.stage !== stage) return false;
      worst = smaller;
      return true;
    },
  });
  const { sample, result } = worst;
  const runs = sample.runs.map((run, i) => `run ${i}: ${showValue(run)}`);
  return {
    kind: stage,
    report: [(result as Fault).message, sample.source, `constants: ${sample.constants.join(", ")}`, ...runs].join("\n"),
  };
}

// Every command and flag. Each command's code is loaded only when it runs.
import { createRequire } from "node:module";
import { Command, Option } from "commander";
import type { Stage } from "residua";
import { EXIT, Failure } from "./failure.js";
import {
  argumentFlags,
  checkChoices,
  choice,
  compileFlags,
  jsonFlag,
  repeatable,
  seconds,
  shapeFlag,
} from "./flags.js";
import { printError } from "./terminal.js";

const STAGES = ["parsed", "typed", "residual", "fused", "tensor", "loops", "c", "wat"] satisfies Stage[];
const FILE = ["<file>", "a Relay program (.rly) or an ONNX model (.onnx); - is standard input"] as const;

interface Definition {
  readonly name: string;
  readonly summary: string;
  readonly operand: readonly [name: string, description: string];
  readonly flags: readonly Option[];
  readonly examples: readonly string[];
  readonly load: () => Promise<(operand: string, flags: never) => Promise<void> | void>;
}

const definitions = (): Definition[] => [
  {
    name: "run",
    summary: "compile a program, run it and print its result",
    operand: FILE,
    flags: [
      ...argumentFlags(),
      new Option("-o, --out <dir>", "write the results there, as .npy or JSON"),
      ...compileFlags(["wasm", "c", "interp"]),
    ],
    examples: [
      "run power.rly --arg x=1.5 --arg n=3",
      "run model.onnx --arg input=image.npy --out results",
      "run sum.rly --arg 'xs=[1, 2, 3]' --target c --json",
    ],
    load: async () => (await import("./commands/run.js")).run,
  },
  {
    name: "check",
    summary: "type-check a program and print its signatures",
    operand: FILE,
    flags: [shapeFlag(), jsonFlag()],
    examples: ["check model.onnx", "check library.rly --json"],
    load: async () => (await import("./commands/check.js")).check,
  },
  {
    name: "show",
    summary: "print a program at one stage of compilation",
    operand: FILE,
    flags: [
      choice("-s, --stage <stage>", "residual unless given, or loops with --timings", STAGES),
      new Option("--explain", "say why each call was unfolded or left, with its creation times"),
      new Option("--timings", "give the time of each pass"),
      ...compileFlags(["wasm", "c"]),
    ],
    examples: ["show power.rly --stage residual --const n=5 --explain", "show model.onnx --stage fused --timings"],
    load: async () => (await import("./commands/show.js")).show,
  },
  {
    name: "build",
    summary: "write a model that runs without Residua, as wasm or C",
    operand: FILE,
    flags: [
      new Option("-o, --out <dir>", "the folder to write").makeOptionMandatory(),
      new Option("--compact", "make the smallest download, at some cost in speed"),
      new Option("--prefix <name>", 'the start of every name in the C header (default: "model")'),
      new Option("--embed-weights", "put the weights in the C source, and write no weights.bin"),
      new Option("--force", "replace files of the same names that no build wrote"),
      ...compileFlags(["wasm", "c"]),
    ],
    examples: [
      "build model.onnx --out dist/model",
      "build model.onnx --out src/net --target c --prefix net --cpu neon",
    ],
    load: async () => (await import("./commands/build.js")).build,
  },
  {
    name: "bench",
    summary: "time a program, on made-up arguments where none are given",
    operand: FILE,
    flags: [
      new Option("--profile", "give each kernel's time, GFLOP/s and source operators"),
      new Option("--time <seconds>", "how long to measure").argParser(seconds).default(1),
      ...argumentFlags(),
      ...compileFlags(["wasm", "c", "interp"]),
    ],
    examples: ["bench model.onnx --profile", "bench model.onnx --target c --threads 1 --shape input=8x3x224x224"],
    load: async () => (await import("./commands/bench.js")).bench,
  },
  {
    name: "arith",
    summary: "simplify, prove or bound an integer expression",
    operand: ["[expression]", "with C's operators, floordiv, floormod, truncdiv, truncmod, min, max and select"],
    flags: [
      new Option("--assume <fact>", "a condition that is known to hold").argParser(repeatable(String)),
      new Option("--bool <name>", "a variable that is a boolean").argParser(repeatable(String)),
      new Option("--jsonl", "answer one JSON request for each line of standard input").conflicts(["assume", "bool"]),
      jsonFlag(),
    ],
    examples: ["arith 'floordiv(4*x + y, 4)' --assume '0 <= y && y < 4'", "arith '-x <= max(x, -x)'"],
    load: async () => (await import("./commands/arith.js")).arith,
  },
];

async function reporting(work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const known = error instanceof Failure;
    const detail = error instanceof Error && process.env.RESIDUA_DEBUG ? error.stack : error;
    printError(
      known ? error.message : `internal error: ${detail}\nThis is a fault in Residua. RESIDUA_DEBUG=1 shows where.`,
    );
    process.exitCode = known ? error.exitCode : EXIT.badInput;
  }
}

const examplesHelp = (examples: readonly string[]) =>
  `\nExamples:\n${examples.map((example) => `  residua ${example}`).join("\n")}`;

export function defineCommands(): Command {
  const commands = definitions();
  const root = new Command("residua")
    .description("Compiles tensor programs and ONNX models to WebAssembly and C.")
    .version(createRequire(import.meta.url)("../package.json").version, "-v, --version")
    .addHelpText("after", examplesHelp(commands.map(({ examples }) => examples[0]!)))
    .enablePositionalOptions()
    .showHelpAfterError("(add --help for usage)")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.wrongCall));
  for (const { name, summary, operand, flags, examples, load } of commands) {
    const command = root
      .command(name)
      .description(summary)
      .argument(...operand);
    for (const flag of flags) command.addOption(flag);
    // An expression may start with a minus.
    command.allowUnknownOption(name === "arith");
    command.addHelpText("after", examplesHelp(examples));
    command.action((given: string, options) =>
      reporting(async () => {
        await checkChoices(flags, options);
        await (await load())(given, options as never);
      }),
    );
  }
  return root;
}

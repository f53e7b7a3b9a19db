// The flags that several commands share. Nothing here loads the compiler, so that `--help` is quick.
import { InvalidArgumentError, Option } from "commander";
import type { TargetName } from "residua";
import { EXIT, Failure } from "./failure.js";

export type Assignment = readonly [name: string, text: string];

export interface CompileFlags {
  readonly target?: TargetName;
  readonly threads?: number;
  readonly shape?: readonly (readonly [name: string, shape: number[]])[];
  readonly params?: readonly string[];
  readonly const?: readonly Assignment[];
  readonly cpu?: string;
  readonly disable?: readonly Optimisation[];
  readonly json?: boolean;
}

export interface ArgumentFlags {
  readonly arg?: readonly Assignment[];
  readonly args?: string;
}

/** Each with the option of `compile` that it stands for. */
export const OPTIMISATIONS = {
  "partial-evaluation": "partialEvaluation",
  "zero-elimination": "zeroElimination",
  "loop-optimisation": "loopOptimisation",
  fusion: "fusion",
  cse: "cse",
} as const;
type Optimisation = keyof typeof OPTIMISATIONS;

export const repeatable =
  <A>(parse: (text: string) => A) =>
  (text: string, earlier: readonly A[] = []): A[] => [...earlier, parse(text)];

export function seconds(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 3600))
    throw new InvalidArgumentError("Expected a number above 0, up to 3600.");
  return Number(text);
}

function positiveInteger(text: string): number {
  if (!/^0*[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Expected a whole number, 1 or more.");
  return Number(text);
}

function assignment(text: string): Assignment {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Expected NAME=VALUE.");
  return [text.slice(0, at), text.slice(at + 1)];
}

function shape(text: string): readonly [string, number[]] {
  const [, name, extents] = /^(.+)=[[(]?\s*((?:\d{1,15}\s*(?:[x×,]\s*\d{1,15}\s*)*,?)?)[\])]?$/i.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Expected a name and its extents, as in input=1x3x224x224.");
  return [name, (extents!.match(/\d+/g) ?? []).map(Number)];
}

/** `checkChoices` holds it to them, since commander would refuse a mistyped one with no suggestion. */
export const choice = (flags: string, description: string, choices: readonly string[]): Option =>
  Object.assign(new Option(flags, description), { argChoices: choices });

export async function checkChoices(flags: readonly Option[], values: Readonly<Record<string, unknown>>): Promise<void> {
  for (const flag of flags) {
    const { argChoices: choices, long } = flag;
    const wrong = [values[flag.attributeName()] ?? []]
      .flat()
      .map(String)
      .find((value) => choices?.includes(value) === false);
    if (wrong === undefined) continue;
    const { didYouMean } = await import("@residua/ir-core");
    throw new Failure(
      `error: ${long} takes ${choices!.join(", ")}, not '${wrong}'${didYouMean(wrong, choices!)}`,
      EXIT.wrongCall,
    );
  }
}

export const shapeFlag = (): Option =>
  new Option("--shape <name=extents>", "fix an input's shape, as in input=1x3x224x224").argParser(repeatable(shape));

export const jsonFlag = (): Option => new Option("--json", "report in JSON");

export function compileFlags(targets: readonly TargetName[]): Option[] {
  return [
    choice("-t, --target <target>", "what to compile for", targets).default("wasm"),
    new Option("--threads <count>", "use at most this many (default: the cores available)").argParser(positiveInteger),
    shapeFlag(),
    new Option("--params <file>", "constants from .safetensors, .npz, .params or .json").argParser(repeatable(String)),
    new Option("--const <name=value>", "specialise the program to this value").argParser(repeatable(assignment)),
    new Option("--cpu <name>", "the processor that C is tuned for (default: this one)"),
    choice("--disable <optimisation>", "turn one off", Object.keys(OPTIMISATIONS)).argParser(repeatable(String)),
    jsonFlag(),
  ];
}

export const argumentFlags = (): Option[] => [
  new Option("-a, --arg <name=value>", "an argument: a literal, or a .npy, .pb or .json file").argParser(
    repeatable(assignment),
  ),
  new Option("--args <file>", "arguments from .json, .npz, .safetensors or .params"),
];

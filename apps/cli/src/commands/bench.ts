import {
  type Arguments,
  benchmark,
  type CompileOptions,
  compile,
  type KernelProfile,
  profilePerRun,
  type Signature,
} from "residua";
import { parseNotation, printDuration, sampleText } from "residua/formats";
import { givenArguments } from "../arguments.js";
import { compileOptions } from "../compile-options.js";
import { EXIT, Failure } from "../failure.js";
import type { ArgumentFlags, CompileFlags } from "../flags.js";
import { type SourceFile, withSource } from "../source.js";
import { note, print, printJson, progress, table } from "../terminal.js";
import { conformAll, listed } from "../values.js";

interface BenchFlags extends CompileFlags, ArgumentFlags {
  readonly profile?: boolean;
  readonly time: number;
}

/** The arguments that the flags give, and made-up ones for the rest. */
function argumentsFor(signature: Signature, flags: BenchFlags, { shapes = {} }: CompileOptions): Arguments {
  const given = givenArguments(flags, signature);
  const guessed: string[] = [];
  for (const { name, type } of signature.params) {
    if (given.has(name)) continue;
    const shaped = type.kind === "tensor" && Object.hasOwn(shapes, name) ? { ...type, shape: shapes[name]! } : type;
    const text = sampleText(shaped, signature);
    // The time of a run may well depend on these, as it seldom does on the elements of a tensor.
    if (
      shaped.kind !== "tensor" ||
      shaped.shape.length === 0 ||
      shaped.shape.some((extent) => typeof extent !== "number")
    )
      guessed.push(`${name}=${text}`);
    given.set(name, { value: parseNotation(text), origin: "bench" });
  }
  if (guessed.length > 0) note(`Assuming ${listed(guessed)}; --arg and --shape choose others`);
  return conformAll(given, signature, "argument");
}

/** From a second compilation, since the clocks around its kernels would spoil the time of the whole. */
async function profileOf(
  file: SourceFile,
  options: CompileOptions,
  args: Arguments,
  budgetMs: number,
): Promise<KernelProfile[]> {
  const program = await compile(file.source, { ...options, profile: true });
  return profilePerRun(program, args, budgetMs).filter(({ calls }) => calls > 0);
}

function profileTable(kernels: readonly KernelProfile[]): string {
  if (kernels.length === 0) return "No kernel runs: the program works on scalars alone.";
  const total = kernels.reduce((sum, { ms }) => sum + ms, 0);
  const percent = (share: number) => `${(100 * share).toFixed(0)}%`;
  const rows = kernels
    .toSorted((a, b) => b.ms - a.ms)
    .map(({ name, template, calls, ms, gflops, shareOfPeak, origins }) => [
      name,
      template,
      `${calls}`,
      printDuration(ms),
      percent(ms / total),
      gflops.toFixed(1),
      percent(shareOfPeak),
      listed(origins),
    ]);
  return table(
    [["kernel", "template", "calls", "time", "share", "GFLOP/s", "of peak", "operators"], ...rows],
    [0, 1, 7],
  );
}

export function bench(path: string, flags: BenchFlags): Promise<void> {
  if (flags.profile && flags.target === "interp")
    throw new Failure("error: the interpreter has no kernels to profile: use --target wasm or c", EXIT.wrongCall);
  return withSource(path, async (file) => {
    progress(`Compiling ${file.name}`);
    const options = compileOptions(file, flags);
    const start = performance.now();
    const program = await compile(file.source, options);
    const compileMs = performance.now() - start;
    const { threads } = program;
    const args = argumentsFor(program.signature, flags, options);
    progress("Timing");
    const times = benchmark(program.bind(args).run, flags.time * 1000);
    program.dispose();
    progress("Profiling");
    const kernels = flags.profile ? await profileOf(file, options, args, flags.time * 1000) : undefined;

    if (flags.json) return printJson({ target: flags.target, threads, compileMs, ...times, kernels });
    const spread = `fastest ${printDuration(times.fastestMs)}, 90% within ${printDuration(times.slowMs)}`;
    const summary = [
      ["target", `${flags.target}, ${threads} thread${threads === 1 ? "" : "s"}`],
      ["compile", printDuration(compileMs)],
      ["run", `${printDuration(times.medianMs)} (median of ${times.runs} runs; ${spread})`],
    ];
    print(`${table(summary, [0, 1])}${kernels ? `\n\n${profileTable(kernels)}` : ""}`);
  });
}

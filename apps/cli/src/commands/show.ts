import { printTrace, type Trace } from "@residua/relay-pe";
import { inspect, type Stage, type Timing } from "residua";
import { compileOptions } from "../compile-options.js";
import { EXIT, Failure } from "../failure.js";
import type { CompileFlags } from "../flags.js";
import { withSource } from "../source.js";
import { note, print, printJson, progress, table } from "../terminal.js";

interface ShowFlags extends CompileFlags {
  readonly stage?: Stage;
  readonly explain?: boolean;
  readonly timings?: boolean;
}

/** As comments, so that the output still reads back. */
function explanation(traces: readonly Trace[]): string {
  const titles = traces.length > 1 ? ["Before differentiation:\n", "After differentiation:\n"] : [];
  const text = traces.map((trace, i) => `${titles[i] ?? ""}${printTrace(trace)}`).join("\n");
  return `${text.replaceAll(/^/gm, "// ")}\n`;
}

function timingTable(timings: readonly Timing[]): string {
  const total = timings.reduce((sum, { ms }) => sum + ms, 0);
  const row = ({ pass, ms }: Timing) => [pass, ms.toFixed(1), `${((100 * ms) / total).toFixed(0)}%`];
  return table([["pass", "ms", "share"], ...timings.map(row), row({ pass: "total", ms: total })]);
}

export function show(path: string, flags: ShowFlags): Promise<void> {
  const { stage = flags.timings ? "loops" : "residual", explain, json } = flags;
  if (explain && (stage === "parsed" || stage === "typed" || flags.disable?.includes("partial-evaluation")))
    throw new Failure(
      "--explain tells of partial evaluation, which has not run here: use --stage residual",
      EXIT.wrongCall,
    );
  return withSource(path, (file) => {
    progress(`Compiling ${file.name}`);
    const traces: Trace[] = [];
    const options = {
      ...compileOptions(file, flags),
      explain: explain ? (trace: Trace) => traces.push(trace) : undefined,
    };
    const inspection = inspect(file.source, options);
    const text = inspection.text(stage);
    const timings = flags.timings ? inspection.timings : undefined;
    if (json)
      return printJson({ stage, text, timings, explain: explain && traces.map(({ functions }) => ({ functions })) });
    if (timings && !flags.stage && !explain) return print(timingTable(timings));
    print(`${explain ? explanation(traces) : ""}${text}`);
    if (timings) note(timingTable(timings));
  });
}

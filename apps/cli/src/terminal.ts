import { once } from "node:events";
import colours from "picocolors";

type Colours = ReturnType<typeof colours.createColors>;

const PIECE_LENGTH = 1 << 16;

const coloursOf = (stream: NodeJS.WriteStream): Colours =>
  colours.createColors(stream.isTTY === true && stream.hasColors());

/** A name from a file must not be able to steer the terminal. */
const harmless = (text: string): string => text.replaceAll(/(?![\n\t])\p{Cc}/gu, "\uFFFD");

/** Says on a terminal what is under way. The next thing written takes its place. */
export function progress(activity: string): void {
  if (process.stderr.isTTY)
    process.stderr.write(`\r\x1b[K${activity && coloursOf(process.stderr).dim(`${harmless(activity)}...`)}`);
}

export function print(text: string): void {
  progress("");
  process.stdout.write(`${harmless(text.trimEnd())}\n`);
}

export const printJson = (value: unknown): void => print(JSON.stringify(value));

/** Joins small pieces, since each write is a system call. */
export function* gathered(pieces: Iterable<string>): Generator<string> {
  let text = "";
  for (const piece of pieces) {
    text += piece;
    if (text.length < PIECE_LENGTH) continue;
    yield text;
    text = "";
  }
  yield text;
}

export async function printPieces(pieces: Iterable<string>): Promise<void> {
  progress("");
  for (const text of gathered(pieces)) if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

export function note(text: string): void {
  progress("");
  process.stderr.write(`${harmless(text.trimEnd())}\n`);
}

export function printError(message: string): void {
  const { bold, red } = coloursOf(process.stderr);
  const [heading, ...rest] = harmless(message).split("\n");
  progress("");
  process.stderr.write(`${[bold(heading), ...rest].join("\n").replace(/(?<=\|\s+)\^+$/, (marks) => red(marks))}\n`);
}

/** Columns of text, right-aligned but for those in `left`. */
export function table(rows: readonly (readonly string[])[], left: readonly number[] = [0]): string {
  const widths = rows[0]!.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  const pad = (cell: string, column: number) => cell[left.includes(column) ? "padEnd" : "padStart"](widths[column]!);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

import { createInterface } from "node:readline";
import { answerLine, examine, type Findings } from "@residua/arith";
import { renderDiagnostic } from "@residua/ir-core";
import { EXIT, Failure } from "../failure.js";
import { print, printPieces, table } from "../terminal.js";

interface ArithFlags {
  readonly assume?: readonly string[];
  readonly bool?: readonly string[];
  readonly jsonl?: boolean;
  readonly json?: boolean;
}

async function answerLines(): Promise<void> {
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity }))
    if (line.trim() !== "") await printPieces([answerLine(line.trim()), "\n"]);
}

function describe(found: Findings): string {
  const rows = [["simplified", found.simplified]];
  if (found.kind === "condition") rows.push(["verdict", found.verdict]);
  else {
    rows.push([
      "bounds",
      `${found.min === undefined ? "(-inf" : `[${found.min}`}, ${found.max === undefined ? "inf)" : `${found.max}]`}`,
    ]);
    if (found.modulus > 1) rows.push(["congruence", `${found.residue} modulo ${found.modulus}`]);
  }
  return table(rows, [0, 1]);
}

/** By hand, since `JSON.stringify` cannot write an integer past 2^53. */
function encode(found: Findings): string {
  const value = (field: unknown) => (typeof field === "string" ? JSON.stringify(field) : `${field ?? null}`);
  return `{${Object.entries(found).map(([name, field]) => `"${name}":${value(field)}`)}}`;
}

export async function arith(
  expr: string | undefined,
  { assume = [], bool = [], jsonl, json }: ArithFlags,
): Promise<void> {
  if ((expr === undefined) !== (jsonl === true))
    throw new Failure("error: give either an expression or --jsonl", EXIT.wrongCall);
  if (expr === undefined) return answerLines();
  const found = examine({ expr, assume, bools: bool });
  if (found._tag === "Right") return print((json ? encode : describe)(found.right));
  const { source } = found.left;
  throw new Failure(renderDiagnostic(found.left, { source, file: source === expr ? "expression" : "--assume" }));
}

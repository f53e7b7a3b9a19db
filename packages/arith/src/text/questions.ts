// Questions and answers as text, for the command line and for batches. Here a division by zero has no value, so every
// divisor in a question is taken to be non-zero.
import { attempt, type Diagnostic, type Expr, forEachPart, ne, printExpr, refuse, variable } from "@residua/ir-core";
import * as E from "fp-ts/lib/Either.js";
import { Analyser } from "../analyser.js";
import { type Integer, isBounded } from "../integer.js";
import { isDivision } from "../normal/recombine.js";
import { parseExpr, type Symbols } from "./parse.js";

export interface Question {
  readonly expr: string;
  /** Conditions that hold. */
  readonly assume?: readonly string[];
  /** The names that stand for conditions. All others are integers. */
  readonly bools?: readonly string[];
}

/** The span is a place in `source`: the expression, or one of the assumptions. */
export interface QuestionDiagnostic extends Diagnostic {
  readonly source: string;
}

export type Findings =
  | { readonly kind: "condition"; readonly simplified: string; readonly verdict: "proved" | "refuted" | "unknown" }
  | {
      readonly kind: "integer";
      readonly simplified: string;
      /** Both ends are included; an open one is `undefined`. */
      readonly min: Integer | undefined;
      readonly max: Integer | undefined;
      /** The value is `modulus * k + residue` for some integer `k`. */
      readonly modulus: Integer;
      readonly residue: Integer;
    };

interface Problem {
  readonly analyser: Analyser;
  readonly e: Expr;
}

function pose({ expr, assume = [], bools = [] }: Question): E.Either<QuestionDiagnostic, Problem> {
  const symbols: Symbols = new Map(bools.map((name) => [name, variable(name, "bool")]));
  const analyser = new Analyser();
  const parsed: Expr[] = [];
  for (const source of [...assume, expr]) {
    const result = parseExpr(source, symbols);
    if (E.isLeft(result)) return E.left({ ...result.left, source });
    if (parsed.push(result.right) <= assume.length && result.right.type !== "bool")
      return E.left({ message: "an assumption must be a condition, and this is an integer", source });
  }
  const e = parsed.pop()!;
  for (const fact of parsed) analyser.assume(fact);
  const divisors: Expr[] = [];
  forEachPart(e, (part) => {
    if (isDivision(part) && part.b.kind !== "literal") divisors.unshift(part.b);
  });
  for (const divisor of divisors) analyser.assume(ne(divisor, 0));
  return E.right({ analyser, e });
}

const closed = (end: Integer): Integer | undefined => (isBounded(end) ? end : undefined);

function findings({ analyser, e }: Problem): Findings {
  const simplified = printExpr(analyser.minimise(e));
  if (e.type === "bool") {
    const verdict = simplified === "true" ? "proved" : simplified === "false" ? "refuted" : "unknown";
    return { kind: "condition", simplified, verdict };
  }
  const { min, max } = analyser.tightBounds(e);
  return { kind: "integer", simplified, min: closed(min), max: closed(max), ...analyser.congruence(e) };
}

/** Everything that can be said of one expression. */
export const examine = (question: Question): E.Either<QuestionDiagnostic, Findings> => E.map(findings)(pose(question));

/** Integers are written in full, which `JSON.stringify` cannot do past 2^53. */
const OPERATIONS: Record<string, { readonly type?: string; answer(problem: Problem): string }> = {
  simplify: { answer: ({ analyser, e }) => JSON.stringify({ expr: printExpr(analyser.minimise(e)) }) },
  prove: { type: "bool", answer: ({ analyser, e }) => JSON.stringify({ proved: analyser.prove(e) }) },
  bounds: {
    type: "index",
    answer({ analyser, e }) {
      const { min, max } = analyser.tightBounds(e);
      return `{"min":${closed(min) ?? null},"max":${closed(max) ?? null}}`;
    },
  },
  modulus: {
    type: "index",
    answer({ analyser, e }) {
      const { modulus, residue } = analyser.congruence(e);
      return `{"coeff":${modulus},"base":${residue}}`;
    },
  },
};

function readRequest(line: string): Question & { readonly op: string } {
  const request = E.getOrElse((): unknown => undefined)(E.tryCatch(() => JSON.parse(line), String));
  if (typeof request !== "object" || request === null) return refuse("a request is one JSON object on one line");
  const { op, expr, assume = [], bools = [] } = request as Record<string, unknown>;
  const texts = (field: string, value: unknown): string[] =>
    Array.isArray(value) && value.every((item) => typeof item === "string")
      ? value
      : refuse(`"${field}" must be a list of strings`);
  if (typeof op !== "string" || !Object.hasOwn(OPERATIONS, op))
    return refuse(`"op" must be one of ${Object.keys(OPERATIONS).join(", ")}`);
  if (typeof expr !== "string") return refuse('"expr" must be a string');
  return { op, expr, assume: texts("assume", assume), bools: texts("bools", bools) };
}

function answer(line: string): string {
  const request = readRequest(line);
  const problem = pose(request);
  if (E.isLeft(problem)) {
    const { message, source, span } = problem.left;
    return refuse(`${message}, ${span?.kind === "text" ? `at column ${span.column} of` : "in"} ${source.slice(0, 80)}`);
  }
  const operation = OPERATIONS[request.op]!;
  if (operation.type && operation.type !== problem.right.e.type)
    refuse(`${request.op} needs ${operation.type === "bool" ? "a condition" : "an integer expression"}`);
  return operation.answer(problem.right);
}

/** Answers one line of JSON, `{"op", "expr", "assume", "bools"}`, with another. A bad request gets `{"error"}`. */
export function answerLine(line: string): string {
  const result = attempt(() => answer(line));
  return E.isRight(result) ? result.right : JSON.stringify({ error: result.left.message });
}

import { attempt, type Diagnostic, didYouMean, orRefuse, type Span } from "@residua/ir-core";
import { ResiduaError, showValue } from "@residua/runtime";
import type * as E from "fp-ts/lib/Either.js";

/** The end of a line of a stack trace, as V8, SpiderMonkey and JavaScriptCore write it. */
const PLACE = /(?:^\s*at (?:async )?(?:[^(]*\()?|@)(.+?):(\d+):(\d+)\)?$/;

function pathOf(url: string): string {
  return url.startsWith("file://") ? decodeURIComponent(url.replace(/^file:\/\/(\/(?=\w:))?|\?.*$/g, "")) : url;
}

/** The line of the user's program that is being traced: the nearest call from outside this package and ir-core. */
export function callerSpan(): Span | undefined {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 40;
  // ir-core calls back into this package. Taken inside one of its calls, the stack starts with a frame of each.
  const { stack = "" } = orRefuse(attempt(() => new Error()));
  Error.stackTraceLimit = limit;
  const frames = stack.split("\n").flatMap((line) => {
    const found = PLACE.exec(line);
    return found ? [{ file: found[1]!, line: Number(found[2]), column: Number(found[3]) }] : [];
  });
  const library = ["node:", ...frames.slice(0, 2).map(({ file }) => file.replace(/[^/\\]*$/, ""))];
  const user = frames.find(({ file }) => !library.some((folder) => file.startsWith(folder)));
  return user && { kind: "text", file: pathOf(user.file), line: user.line, column: user.column, length: 1 };
}

export function fail(reason: string, span: Span | undefined = callerSpan()): never {
  throw new ResiduaError(reason, span);
}

function refusalOf<A>(work: () => A): E.Either<Diagnostic, A> {
  try {
    return attempt(work);
  } catch (error) {
    if (error instanceof ResiduaError) return { _tag: "Left", left: { message: error.reason, span: error.span } };
    throw error;
  }
}

/** Gives the user's line to what `work` refuses with no place of its own. */
export function located<A>(work: () => A): A {
  const result = refusalOf(work);
  return result._tag === "Right" ? result.right : fail(result.left.message, result.left.span);
}

/** A misspelt option would otherwise be ignored, and the result quietly wrong. */
export function checkOptions(what: string, given: unknown, known: readonly string[]): void {
  if (typeof given !== "object" || given === null)
    fail(`${what}: expected options as { ${known.join(", ")} }, got ${showValue(given)}`);
  const stray = Object.keys(given).find((key) => !known.includes(key));
  if (stray !== undefined)
    fail(`${what} has no option ${stray}${didYouMean(stray, known) || `: it has ${known.join(", ")}`}`);
}

export function checkFunctions(what: string, ...given: readonly unknown[]): void {
  for (const each of given)
    if (typeof each !== "function") fail(`${what}: expected a function, got ${showValue(each)}`);
}

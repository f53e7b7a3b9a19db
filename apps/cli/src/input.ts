import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type DiagnosticContext, renderDiagnostic } from "@residua/ir-core";
import { ResiduaError } from "residua";
import { Failure, onFile } from "./failure.js";

const STANDARD_INPUT = 0;

export const displayName = (path: string): string => (path === "-" ? "<stdin>" : path);

export const readBytes = (path: string): Uint8Array =>
  onFile(displayName(path), () => readFileSync(path === "-" ? STANDARD_INPUT : path));

/** UTF-8, or the UTF-16 that a byte-order mark announces. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes, "utf-8");

/** A refusal as a failure that shows its place in a file. */
export function located(error: unknown, context: DiagnosticContext): unknown {
  if (!(error instanceof ResiduaError)) return error;
  return new Failure(renderDiagnostic({ message: error.reason, span: error.span }, context));
}

export function locating<A>(context: DiagnosticContext, work: () => A): A {
  try {
    return work();
  } catch (error) {
    throw located(error, context);
  }
}

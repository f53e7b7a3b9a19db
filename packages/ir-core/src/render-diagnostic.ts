import type { Diagnostic } from "./diagnostic.js";

export interface DiagnosticContext {
  readonly source?: string | undefined;
  readonly file?: string | undefined;
}

const SHOWN_COLUMNS = 120;

/** `FILE:LINE:COLUMN: message` over the marked source line, as far as the span and the context allow. */
export function renderDiagnostic({ message, span }: Diagnostic, context: DiagnosticContext = {}): string {
  if (span?.kind !== "text") {
    const node = span && `node ${JSON.stringify(span.name)}`;
    return [context.file, node, message].filter(Boolean).join(": ");
  }
  const file = span.file ?? context.file;
  const heading = `${file === undefined ? "" : `${file}:`}${span.line}:${span.column}: ${message}`;
  const line = context.source?.replace(/^\uFEFF/, "").split(/\r\n?|\n/, span.line)[span.line - 1];
  if (line === undefined) return heading;

  const start = line.length > SHOWN_COLUMNS ? Math.max(0, span.column - 1 - SHOWN_COLUMNS / 2) : 0;
  const shown = line.slice(start, start + SHOWN_COLUMNS).replace(/(?!\t)\p{Cc}/gu, "\uFFFD");
  const indent = shown.slice(0, span.column - 1 - start).replace(/[^\t]/gu, " ");
  const marks = "^".repeat(Math.max(1, Math.min(span.length, shown.length - indent.length)));
  const gutter = `${span.line}`;
  return `${heading}\n ${gutter} | ${shown}\n ${" ".repeat(gutter.length)} | ${indent}${marks}`;
}

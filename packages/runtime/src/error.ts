/** Where something came from. Lines and columns count from 1. */
export type Span =
  | {
      readonly kind: "text";
      readonly line: number;
      readonly column: number;
      readonly length: number;
      readonly file?: string;
    }
  | { readonly kind: "node"; readonly name: string };

function placeOf(span: Span): string {
  if (span.kind === "node") return `node ${span.name}`;
  return span.file ? `${span.file}:${span.line}:${span.column}` : `line ${span.line}, column ${span.column}`;
}

/** Every refusal, at compile time or at run time. Its message is the place followed by the reason. */
export class ResiduaError extends Error {
  override readonly name = "ResiduaError";

  constructor(
    readonly reason: string,
    readonly span?: Span | undefined,
  ) {
    super(span ? `${placeOf(span)}: ${reason}` : reason);
  }
}

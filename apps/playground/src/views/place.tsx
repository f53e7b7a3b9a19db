import type { JSX } from "preact";
import type { Span } from "residua";
import { revealed } from "../state/view.js";

/** A place in the source, which selects it in the editor. */
export function Place({ span }: { readonly span: Span | undefined }): JSX.Element | null {
  if (span?.kind !== "text") return span ? <span class="place">node {span.name}</span> : null;
  function reveal(): void {
    revealed.value = span;
  }
  return (
    <button type="button" class="place" title="Select it in the editor" onClick={reveal}>
      line {span.line}:{span.column}
    </button>
  );
}

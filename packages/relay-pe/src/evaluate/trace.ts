import type { Span } from "@residua/ir-core";

/** One call that the evaluator met. */
export interface TraceNode {
  /** With its `@` or `%`. */
  readonly callee: string;
  readonly span: Span | undefined;
  /** Of the closure and then each argument: its creation time, a whole number's own value, or 0 if it is unknown. */
  readonly stamps: readonly number[];
  /** The pointwise minimum over the enclosing unfoldings, if the call is recursive. */
  readonly minimum: readonly number[] | undefined;
  unfolded: boolean;
  reason: string;
  /** The residual function that is called instead. */
  residual?: string | undefined;
  /** The calls in its body. Where the call was not unfolded, these are of an attempt that was rolled back. */
  readonly children: TraceNode[];
  /** How many unfolded calls below it are not listed. */
  omitted: number;
}

export interface Trace {
  /** Each function that was evaluated. One that is called just once has since moved to the place of its call. */
  readonly functions: readonly { readonly name: string; readonly calls: readonly TraceNode[] }[];
}

const MAX_DEPTH = 24;
const MAX_UNFOLDED = 2_000;

/** Builds a trace of bounded size, in which every call that stays is listed. */
export class TraceRecorder implements Trace {
  readonly functions: { readonly name: string; readonly calls: TraceNode[] }[] = [];
  private readonly open: TraceNode[] = [];
  private listed = 0;

  beginFunction(name: string): void {
    this.functions.push({ name, calls: [] });
  }

  add(node: TraceNode): void {
    (this.open.at(-1)?.children ?? this.functions.at(-1)!.calls).push(node);
  }

  /** Calls are listed under `node` until the result is called, by when `node` says whether it stayed unfolded. */
  enter(node: TraceNode): () => void {
    const parent = this.open.at(-1);
    if (parent && (this.open.length >= MAX_DEPTH || this.listed >= MAX_UNFOLDED))
      return () => {
        if (node.unfolded) parent.omitted++;
        else this.add(node);
      };
    this.listed++;
    this.add(node);
    this.open.push(node);
    return () => this.open.pop();
  }
}

function describe({ callee, span, stamps, minimum, unfolded, reason, residual }: TraceNode): string {
  const place = span?.kind === "text" ? ` at ${span.file ? `${span.file}:` : ""}${span.line}:${span.column}` : "";
  const times = stamps.length > 0 ? ` stamps (${stamps.join(", ")})` : "";
  const least = minimum ? ` minimum (${minimum.join(", ")})` : "";
  const outcome = unfolded ? "unfolded" : residual ? `calls @${residual}` : "stays";
  return `${callee}${place}${times}${least}: ${outcome}, because ${reason}`;
}

/** The call at which an attempt to unfold `node` ended. */
const lastCallOf = (node: TraceNode): TraceNode =>
  node.children.length > 0 ? lastCallOf(node.children.at(-1)!) : node;

export function printTrace(trace: Trace): string {
  const lines: string[] = [];
  const print = (node: TraceNode, indent: string) => {
    lines.push(indent + describe(node));
    if (!node.unfolded) {
      const last = lastCallOf(node);
      if (last !== node) lines.push(`${indent}  rolled back from ${describe(last)}`);
      return;
    }
    if (node.omitted > 0) lines.push(`${indent}  (${node.omitted} more calls unfolded)`);
    for (const child of node.children) print(child, `${indent}  `);
  };
  for (const { name, calls } of trace.functions) {
    lines.push(`@${name}`);
    for (const call of calls) print(call, "  ");
  }
  return lines.join("\n");
}

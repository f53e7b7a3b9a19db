// Completion, types on hover and the underlining of errors.
import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { Diagnostic } from "@codemirror/lint";
import type { Extension, Text } from "@codemirror/state";
import { type EditorView, hoverTooltip, type Tooltip } from "@codemirror/view";
import { DTYPES } from "@residua/ir-core";
import type { Span } from "residua";
import type { Problem } from "../protocol.js";
import { inspector } from "../state/channel.js";
import { checked } from "../state/session.js";
import { KEYWORDS } from "./languages.js";

export function rangeOf(text: Text, span: Span | undefined): { from: number; to: number } | undefined {
  if (span?.kind !== "text" || span.line > text.lines) return undefined;
  const line = text.line(span.line);
  const from = Math.min(line.from + span.column - 1, line.to);
  return { from, to: Math.min(from + span.length, line.to) };
}

export function diagnosticsOf(text: Text, problem: Problem | undefined): Diagnostic[] {
  const range = rangeOf(text, problem?.span);
  return range && problem ? [{ ...range, severity: "error", message: problem.message }] : [];
}

let builtIn: Promise<Completion[]> | undefined;

async function builtInWords(): Promise<Completion[]> {
  const reply = await inspector.call(new AbortController().signal, "vocabulary");
  return [
    ...("value" in reply ? reply.value : []).map((word) => ({ ...word, type: "function" })),
    ...KEYWORDS.map((label) => ({ label, type: "keyword" })),
    ...["Tensor", "List", "Option", "Tree", ...DTYPES].map((label) => ({ label, type: "type" })),
  ];
}

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const word = context.matchBefore(/(?<![\w.])(?:[%@]\w*|[A-Za-z_][\w.]*)/);
  if (!word && !context.explicit) return null;
  if (/comment|string/.test(syntaxTree(context.state).resolveInner(context.pos, -1).name)) return null;
  builtIn ??= builtInWords();
  const known = await builtIn;
  const from = word?.from ?? context.pos;
  const mentions = [...context.state.doc.toString().matchAll(/[%@]\w+/g)].filter(({ index }) => index !== from);
  const own = new Set(mentions.map(([name]) => name));
  for (const { label } of known) own.delete(label);
  const options = [...known, ...Array.from(own, (label) => ({ label, type: "variable" }))];
  const sigilOf = (name: string) => /^[%@]?/.exec(name)![0];
  return {
    from,
    options: word ? options.filter(({ label }) => sigilOf(label) === sigilOf(word.text)) : options,
    validFor: /^[%@]?[\w.]+$/,
  };
}

function typeAt({ state: { doc } }: EditorView, position: number, side: number): Tooltip | null {
  if (checked.value?.program !== doc.toString()) return null;
  const character = side < 0 ? position - 1 : position;
  for (const { span, type } of checked.value.types) {
    const range = rangeOf(doc, span);
    if (!range || character < range.from || character >= range.to) continue;
    const dom = Object.assign(document.createElement("div"), { className: "type-tip", textContent: type });
    return { pos: range.from, end: range.to, above: true, create: () => ({ dom }) };
  }
  return null;
}

export const assistance: Extension = [
  autocompletion({ override: [complete], icons: false }),
  hoverTooltip(typeAt, { hoverTime: 150, hideOnChange: true }),
];

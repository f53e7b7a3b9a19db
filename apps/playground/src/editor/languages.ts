import { HighlightStyle, StreamLanguage, type StringStream, syntaxHighlighting } from "@codemirror/language";
import { c } from "@codemirror/legacy-modes/mode/clike";
import { wast } from "@codemirror/legacy-modes/mode/wast";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

export const KEYWORDS: readonly string[] = "def fn let if else match type extern grad ref ref_read ref_write".split(
  " ",
);

const RELAY_TOKENS: readonly [RegExp, string][] = [
  [/^\/\/.*/, "comment"],
  [/^#\[[^\]]*\]?/, "meta"],
  [/^"[^"]*"?/, "string"],
  [/^%(?:"[^"]*"|[\p{L}\p{N}_]+)/u, "variableName"],
  [/^@\w+/, "labelName"],
  [new RegExp(`^(?:${KEYWORDS.join("|")})\\b\\??`), "keyword"],
  [/^(?:[\d]+\.?\d*(?:e[-+]?\d+)?\w*|(?:inf|nan)f\d*|[Tt]rue|[Ff]alse)\b/, "number"],
  [/^(?:[A-Z]\w*|(?:u?int|b?float|bool)\d*\b)/, "typeName"],
  [/^[\w.]+(?=\()/, "macroName"],
  [/^\w+(?==(?!=))/, "attributeName"],
  [/^\w+/, ""],
];

/** Tensor expressions and loop IR, whose names may hold `.1` and `#1`. */
const IR_TOKENS: readonly [RegExp, string][] = [
  [/^\/\/.*/, "comment"],
  [/^(?:export|fn|let|var|for|in|of|if|else|loop|while|break|continue|return|parallel|placeholder)\b/, "keyword"],
  [/^(?:(?:u?int|b?float)\d+|bool|index|address)(?:x\d+)?\b/, "typeName"],
  [/^\d[\w.]*/, "number"],
  [/^\w+(?=\()/, "macroName"],
  [/^\w+(?:[.#]\w+)*/, ""],
];

interface RelayState {
  openComments: number;
  depth: number;
}

function tokenOf(table: typeof RELAY_TOKENS, stream: StringStream): string | null {
  const token = table.find(([pattern]) => stream.match(pattern));
  if (!token) stream.next();
  return token?.[1] || null;
}

function relayToken(stream: StringStream, state: RelayState): string | null {
  if (state.openComments > 0 || stream.match("/*", false)) {
    if (stream.match("/*")) state.openComments++;
    else if (stream.match("*/")) state.openComments--;
    else stream.next();
    return "comment";
  }
  const next = stream.peek()!;
  state.depth += "([{".includes(next) ? 1 : ")]}".includes(next) ? -1 : 0;
  return tokenOf(RELAY_TOKENS, stream);
}

export const LANGUAGES = {
  relay: StreamLanguage.define<RelayState>({
    startState: () => ({ openComments: 0, depth: 0 }),
    token: relayToken,
    indent: ({ depth }, after, { unit }) => Math.max(0, depth - Number(/^[)\]}]/.test(after))) * unit,
    languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*[)\]}]$/, wordChars: "%@" },
  }),
  ir: StreamLanguage.define({ token: (stream) => tokenOf(IR_TOKENS, stream) }),
  c: StreamLanguage.define(c),
  wat: StreamLanguage.define(wast),
} as const;

export const highlighting: Extension = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.comment, tags.meta], class: "token-comment" },
    { tag: tags.keyword, class: "token-keyword" },
    { tag: [tags.number, tags.string, tags.atom], class: "token-literal" },
    { tag: tags.typeName, class: "token-type" },
    { tag: tags.labelName, class: "token-global" },
    { tag: tags.macroName, class: "token-operator" },
    { tag: tags.attributeName, class: "token-attribute" },
  ]),
);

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

interface RelayState {
  openComments: number;
  depth: number;
}

function relayToken(stream: StringStream, state: RelayState): string | null {
  if (state.openComments > 0 || stream.match("/*", false)) {
    if (stream.match("/*")) state.openComments++;
    else if (stream.match("*/")) state.openComments--;
    else stream.next();
    return "comment";
  }
  const token = RELAY_TOKENS.find(([pattern]) => stream.match(pattern));
  if (token) return token[1] || null;
  const next = stream.next()!;
  state.depth += "([{".includes(next) ? 1 : ")]}".includes(next) ? -1 : 0;
  return null;
}

export const LANGUAGES = {
  relay: StreamLanguage.define<RelayState>({
    startState: () => ({ openComments: 0, depth: 0 }),
    token: relayToken,
    indent: ({ depth }, after, { unit }) => Math.max(0, depth - Number(/^[)\]}]/.test(after))) * unit,
    languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*[)\]}]$/, wordChars: "%@" },
  }),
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

import { refuse, type Span } from "../../diagnostic.js";
import { LIMITS } from "../limits.js";

export type TextSpan = Extract<Span, { kind: "text" }>;

/** A slash is part of a name unless it starts a comment or a division. */
export const NAME = /[A-Za-z_]\w*(?:\/\w+)*/y;
export const DOTTED_NAME = /[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\/\w+)*/y;
export const STRING = /"[^"\r\n]*"/y;

const WORD_CHARACTER = /\w/y;
const SPACE = /\s/y;
const ANY_TOKEN = /[%@]?[\p{L}\p{N}_]{1,40}|[-=]>|./suy;

/** Spellings from other languages, and what Relay has instead. */
const FOREIGN_SYNTAX: readonly (readonly [RegExp, string])[] = [
  [/&|and\b/y, "write logical_and(a, b) or bitwise_and(a, b)"],
  [/\|\||or\b/y, "write logical_or(a, b)"],
  [/!(?!=)/y, "write logical_not(a), or ref_read(cell)"],
  [/% /y, "a remainder is mod(a, b) or floor_mod(a, b)"],
  [/\^|(?<=\*)\*/y, "write power(a, b)"],
  [/@ /y, "write matmul(a, b)"],
  [/:=/y, "write ref_write(cell, value)"],
  [/#(?!\[)/y, "a comment starts with //"],
  [/(?<=%\w{1,40})\[/y, "index a tensor with take or strided_slice, and a tuple as %t.0"],
  [/(?<=\breturn )./y, "a block gives its last expression, with no return"],
];

/**
 * A place in Relay text, always at the start of a token. There is no token stream, because where a token ends depends
 * on what is expected: `%a.0` is a name where one is in scope and a projection elsewhere.
 */
export class Cursor {
  readonly text: string;
  private offset = 0;
  private line = 1;
  private lineStart = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
    this.advance(0);
  }

  get atEnd(): boolean {
    return this.offset >= this.text.length;
  }

  /** The next character. */
  get next(): string {
    return this.text.charAt(this.offset);
  }

  span(length = 1): TextSpan {
    return { kind: "text", line: this.line, column: this.offset - this.lineStart + 1, length };
  }

  /** Moves past `length` characters of one line, and the spaces and comments after them. */
  advance(length: number): void {
    this.offset += length;
    for (;;) {
      const next = this.next;
      if (next === " " || next === "\n") this.step();
      else if (next === "/" && this.sees("//")) while (!this.atEnd && this.next !== "\n") this.offset++;
      else if (next === "/" && this.sees("/*")) this.skipComment();
      else if ((next < " " || next > "~") && this.peek(SPACE)) this.offset++;
      else return;
    }
  }

  private step(): void {
    if (this.text[this.offset++] !== "\n") return;
    this.line++;
    this.lineStart = this.offset;
  }

  private skipComment(): void {
    const start = this.span(2);
    let open = 0;
    do {
      if (this.atEnd) refuse("this comment is never closed", start);
      const change = this.sees("/*") ? 1 : this.sees("*/") ? -1 : 0;
      open += change;
      if (change === 0) this.step();
      else this.offset += 2;
    } while (open > 0);
  }

  sees(text: string): boolean {
    return this.text.startsWith(text, this.offset);
  }

  /** What the sticky `pattern` matches, `ahead` characters on. */
  peek(pattern: RegExp, ahead = 0): string | undefined {
    pattern.lastIndex = this.offset + ahead;
    return pattern.test(this.text) ? this.text.slice(this.offset + ahead, pattern.lastIndex) : undefined;
  }

  take(pattern: RegExp): string | undefined {
    const found = this.peek(pattern);
    if (found !== undefined) this.advance(found.length);
    return found;
  }

  eat(symbol: string): boolean {
    const found = this.sees(symbol);
    if (found) this.advance(symbol.length);
    return found;
  }

  eatWord(word: string): boolean {
    return this.sees(word) && !this.peek(WORD_CHARACTER, word.length) && this.eat(word);
  }

  expect(symbol: string, context = ""): void {
    if (!this.eat(symbol)) this.expected(`'${symbol}'${context}`);
  }

  expected(what: string): never {
    const found = this.peek(ANY_TOKEN);
    const shown = found && (/\p{C}/u.test(found) ? `the character U+${codeOf(found)}` : `'${found}'`);
    const advice = FOREIGN_SYNTAX.find(([pattern]) => this.peek(pattern))?.[1];
    return refuse(
      `expected ${what}, found ${shown ?? "the end of the file"}${advice ? `; ${advice}` : ""}`,
      this.span(found?.length),
    );
  }

  /** Takes the token that `pattern` matches, if `then` comes after it. */
  takeBefore(pattern: RegExp, then: RegExp): string | undefined {
    const { offset, line, lineStart } = this;
    const found = this.take(pattern);
    if (found === undefined || this.take(then) !== undefined) return found;
    [this.offset, this.line, this.lineStart] = [offset, line, lineStart];
    return undefined;
  }

  /** Whether the list that ends in `close` has another item after the `count` read so far. */
  hasItem(count: number, close: string): boolean {
    if (count > 0 && !this.eat(",") && !this.sees(close)) this.expected(`',' or '${close}'`);
    return !this.eat(close);
  }

  list<A>(open: string, item: () => A, close: string): A[] {
    this.expect(open);
    const items: A[] = [];
    while (this.hasItem(items.length, close)) items.push(this.nested(item));
    return items;
  }

  /** Guards the parts of the grammar that recurse on the call stack. */
  nested<A>(read: () => A): A {
    if (++this.depth > LIMITS.typeDepth)
      refuse(`types, patterns and attributes may nest at most ${LIMITS.typeDepth} deep`, this.span());
    const result = read();
    this.depth--;
    return result;
  }

  /** A name in quotes, with the escapes of JSON. */
  quotedName(): string {
    const span = this.span();
    const quoted = this.take(/"(?:[^"\\\n]|\\.)*"/y) ?? this.expected("a name in quotes");
    try {
      return JSON.parse(quoted);
    } catch {
      return refuse("a name in quotes takes only the escapes of JSON", span);
    }
  }
}

const codeOf = (character: string) => character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");

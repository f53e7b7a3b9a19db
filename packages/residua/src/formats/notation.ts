// Values as text: JSON, and the tuples and constructors of Relay. `JSON.parse` will not do even for the former, since it
// rounds 64-bit integers and refuses the NaN and Infinity that Python writes.
import { ResiduaError } from "@residua/runtime";

const SPACE = /(?:\s+|\/\/.*)*/y;
const NUMBER = /[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)(?:[fi](?:16|32|64)?)?(?![\w.])/iy;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/y;
const NAME = /[A-Za-z_][\w/]*/y;
const WORDS = new Map<string, unknown>([
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["null", null],
]);
const CLOSERS: Readonly<Record<string, string>> = { "[": "]", "(": ")", "{": "}" };

interface Group {
  readonly closer: string;
  readonly items: unknown[];
  readonly keys: Set<string>;
  readonly ctor: string | undefined;
}

function numberOf(text: string): number | bigint {
  const digits = text.replace(/(?<=[\d.]|inf|nan)[fi]\d*$/i, "");
  const value = Number(digits.replace(/inf(inity)?/i, "Infinity"));
  return !Number.isSafeInteger(value) && /^[-+]?\d+$/.test(digits) ? BigInt(digits) : value;
}

function closed({ closer, items, keys, ctor }: Group): unknown {
  if (closer === "}") return Object.fromEntries(Array.from(keys, (key, i) => [key, items[i]]));
  return ctor === undefined ? items : { ctor, fields: items };
}

/**
 * Reads a value as `JSON.parse` would, at any depth. `(a, b)` is an array too, `Cons(a, b)` is `{ ctor, fields }`, and
 * an integer that a number cannot hold is a `bigint`.
 */
export function parseNotation(text: string): unknown {
  let at = 0;

  function match(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  }
  function next(): string | undefined {
    match(SPACE);
    return text[at];
  }
  function accept(mark: string): boolean {
    const found = next() === mark;
    if (found) at++;
    return found;
  }
  function fail(message: string, start = at): never {
    const lines = text.slice(0, start).split(/\r\n?|\n/);
    throw new ResiduaError(message, { kind: "text", line: lines.length, column: lines.at(-1)!.length + 1, length: 1 });
  }
  const expected = (what: string) =>
    fail(`expected ${what}, found ${next() === undefined ? "the end" : JSON.stringify(text[at])}`);

  function string(what: string): string {
    next();
    const start = at;
    const quoted = match(STRING) ?? expected(what);
    try {
      return JSON.parse(quoted);
    } catch {
      return fail("this string has an escape or a control character that JSON does not allow", start);
    }
  }
  function key({ keys }: Group): void {
    const name = string("a name in double quotes");
    if (keys.has(name)) fail(`${JSON.stringify(name)} is given twice`, at - 1);
    keys.add(name);
    if (!accept(":")) expected('":"');
  }

  const open: Group[] = [];
  const OPENED = Symbol();
  function begin(closer: string, ctor?: string): typeof OPENED {
    at++;
    open.push({ closer, items: [], keys: new Set(), ctor });
    return OPENED;
  }
  function item(): unknown {
    const closer = CLOSERS[next() ?? ""];
    if (closer) return begin(closer);
    const number = match(NUMBER);
    if (number !== undefined) return numberOf(number);
    const name = match(NAME);
    if (name === undefined) return string("a value");
    if (WORDS.has(name)) return WORDS.get(name);
    return next() === "(" ? begin(")", name) : { ctor: name, fields: [] };
  }

  for (;;) {
    const group = open.at(-1);
    const closes = group && accept(group.closer);
    if (!closes && group?.closer === "}") key(group);
    const value = closes ? closed(open.pop()!) : item();
    if (value === OPENED) continue;
    const parent = open.at(-1);
    if (!parent) return next() === undefined ? value : expected("the end");
    parent.items.push(value);
    if (!accept(",") && next() !== parent.closer) expected(`"," or "${parent.closer}"`);
  }
}

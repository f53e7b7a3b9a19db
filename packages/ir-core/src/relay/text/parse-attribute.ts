import { refuse } from "../../diagnostic.js";
import { int } from "../../scalar/build.js";
import type { Expr } from "../../scalar/expr.js";
import type { AttributeValue } from "../module.js";
import { type Cursor, DOTTED_NAME, NAME, STRING } from "./cursor.js";
import { takeNumber } from "./literals.js";
import { readMeta, seesMeta } from "./metadata.js";
import { parseDimension } from "./parse-dimension.js";
import { dtypeNamed } from "./parse-type.js";
import type { Reader } from "./syntax.js";

/** A lone `=`. */
export const EQUALS = /=(?![=>])/y;

const WORDS = new Map<string, AttributeValue>([
  ["True", true],
  ["true", true],
  ["False", false],
  ["false", false],
  ["None", null],
  ["nullptr", null],
]);
const ARITHMETIC = /[-+*/%]/y;
const SINGLE_QUOTED = /'[^'\n]*'/y;

/** Takes `name =`, if that comes next. */
export const takeAttributeName = (cursor: Cursor): string | undefined => cursor.takeBefore(DOTTED_NAME, EQUALS);

const settled = (dim: Expr): AttributeValue => (dim.kind === "literal" ? dim.value : dim);

/** `first`, or the dimension that it starts. */
function continued(reader: Reader, first: AttributeValue): AttributeValue {
  if (!reader.cursor.peek(ARITHMETIC)) return first;
  if (typeof first === "bigint" || Number.isInteger(first))
    return settled(parseDimension(reader, int(first as number)));
  return typeof first === "object" && first && "kind" in first ? settled(parseDimension(reader, first)) : first;
}

export function parseAttributeValue(reader: Reader): AttributeValue {
  const { cursor } = reader;
  const inner = () => parseAttributeValue(reader);
  const number = takeNumber(cursor);
  if (number) return continued(reader, typeof number.value === "bigint" ? int(number.value).value : number.value);
  const quoted = cursor.take(STRING) ?? cursor.take(SINGLE_QUOTED);
  if (quoted) return quoted.slice(1, -1);
  if (cursor.eat("?")) return "?";
  if (seesMeta(cursor)) return reader.metadata.value(readMeta(cursor));
  if (cursor.sees("[")) return cursor.list("[", inner, "]");
  if (cursor.eat("(")) {
    const items: AttributeValue[] = [];
    while (cursor.hasItem(items.length, ")")) {
      items.push(cursor.nested(inner));
      if (items.length === 1 && cursor.eat(")")) return continued(reader, items[0]!);
    }
    return items;
  }
  if (cursor.sees("%") || cursor.sees("@")) refuse("an attribute must be a constant, not a variable", cursor.span());
  const word = cursor.peek(NAME) ?? (cursor.sees("-") ? "" : cursor.expected("the value of an attribute"));
  const value = WORDS.has(word) ? WORDS.get(word) : dtypeNamed(word);
  if (value === undefined) return settled(parseDimension(reader));
  cursor.advance(word.length);
  return value;
}

const HINT_TOKEN = /[%@]?[\p{L}\p{N}_.]+|./uy;

/** Passes over the value of an attribute that cannot change a result. TVM prints devices and targets there, in many forms. */
export function skipHint({ cursor, metadata }: Reader): void {
  if (cursor.peek(/[,)}]/y)) cursor.expected("the value of an attribute");
  for (let open = 0; open > 0 || !cursor.peek(/[,)\]}]/y); ) {
    if (cursor.atEnd) cursor.expected("the end of this attribute");
    if ("([{".includes(cursor.next)) open++;
    if (")]}".includes(cursor.next)) open--;
    if (seesMeta(cursor)) metadata.entry(readMeta(cursor));
    else if (!cursor.take(STRING) && !cursor.take(SINGLE_QUOTED)) cursor.take(HINT_TOKEN);
  }
}

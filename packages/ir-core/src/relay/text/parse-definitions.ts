import { refuse } from "../../diagnostic.js";
import { runWork } from "../../trampoline.js";
import type { Constructor, DataDefinition } from "../module.js";
import { Cursor, STRING, type TextSpan } from "./cursor.js";
import { METADATA_MARK, Metadata } from "./metadata.js";
import { ExpressionParser, GLOBAL } from "./parse-expression.js";
import { dropGenerics, dtypeNamed, parseGenerics, parseType, readName } from "./parse-type.js";
import type { FunctionSyntax, ModuleSyntax, Reader } from "./syntax.js";

export const VERSION = '"0.0.5"';
const RESERVED = /^(let|fn|def|if|else|type|extern|match|free_var|ref|ref_read|ref_write|grad|[Tt]rue|[Ff]alse|_)$/;

function parseVersion(cursor: Cursor): void {
  if (!cursor.take(/#\[ *version/y)) return;
  cursor.expect("=");
  const version = cursor.peek(STRING) ?? cursor.expected("a version in quotes");
  if (version !== VERSION)
    refuse(`version ${version} of the text format is not supported, only ${VERSION}`, cursor.span(version.length));
  cursor.advance(version.length);
  cursor.expect("]");
}

/** Reads a whole text. Globals, data types and constructors are still only names. */
export function parseDefinitions(text: string): ModuleSyntax {
  const cursor = new Cursor(text);
  const reader: Reader = {
    cursor,
    metadata: new Metadata(cursor.text),
    typeParams: [],
    typeSpans: new Map(),
    sizeSpans: new Map(),
  };
  const expressions = new ExpressionParser(reader);
  const functions = new Map<string, FunctionSyntax>();
  const types = new Map<string, DataDefinition>();
  const constructors = new Map<string, { arity: number; span: TextSpan }>();

  function parseFunction(): void {
    const written = cursor.peek(GLOBAL) ?? cursor.expected("the function's name, such as @main");
    const span = cursor.span(written.length);
    if (functions.has(written.slice(1))) refuse(`${written} is already defined`, span);
    cursor.advance(written.length);
    functions.set(written.slice(1), runWork(expressions.function(span)));
  }

  function parseConstructor(): Constructor {
    const { name, span } = readName(cursor, "a constructor");
    if (RESERVED.test(name)) refuse(`${name} is a keyword, and cannot name a constructor`, span);
    if (constructors.has(name)) refuse(`the constructor ${name} is already defined`, span);
    const fields = cursor.sees("(") ? cursor.list("(", () => parseType(reader), ")") : [];
    constructors.set(name, { arity: fields.length, span });
    return { name, fields };
  }

  function parseData(): void {
    const { name, span } = readName(cursor, "the type's name");
    if (types.has(name) || dtypeNamed(name) || name === "Tensor" || RESERVED.test(name))
      refuse(`the type name ${name} is already taken`, span);
    const typeParams = parseGenerics(reader);
    types.set(name, {
      name,
      typeParams,
      constructors: cursor.sees("{") ? cursor.list("{", parseConstructor, "}") : [],
    });
    dropGenerics(reader, typeParams);
  }

  parseVersion(cursor);
  // TVM prints a function or an expression without a module around it, and makes it the `@main` of one.
  const bare = cursor.peek(/(?:fn|free_var)\b/y);
  if (bare) {
    const span = cursor.span(bare.length);
    functions.set(
      "main",
      runWork(cursor.eatWord("fn") ? expressions.function(span) : expressions.openExpression(span)),
    );
  }
  while (!cursor.atEnd && !cursor.sees(METADATA_MARK)) {
    if (cursor.eatWord("def")) parseFunction();
    else if (cursor.take(/(?:extern +)?type\b/y)) parseData();
    else cursor.expected("'def' or 'type'");
  }
  if (!cursor.atEnd) reader.metadata.load(cursor.span(METADATA_MARK.length));
  return { reader, functions, types, constructors };
}

import { refuse } from "../../diagnostic.js";
import { didYouMean } from "../../did-you-mean.js";
import { DTYPES, type DType, isDType } from "../../dtype.js";
import {
  type Dim,
  dataType,
  functionType,
  refType,
  type Type,
  type TypeParameter,
  tensorType,
  tupleType,
  UNKNOWN,
} from "../type.js";
import { type Cursor, NAME, type TextSpan } from "./cursor.js";
import { readMeta, seesMeta } from "./metadata.js";
import { parseDimension } from "./parse-dimension.js";
import type { Reader } from "./syntax.js";

const ALIASES = new Map<string, DType>([
  ["int", "int32"],
  ["uint", "uint32"],
  ["float", "float32"],
  ["uint1", "bool"],
]);

export const dtypeNamed = (name: string): DType | undefined => (isDType(name) ? name : ALIASES.get(name));

export function readName(cursor: Cursor, what: string): { name: string; span: TextSpan } {
  const name = cursor.peek(NAME) ?? cursor.expected(what);
  const span = cursor.span(name.length);
  cursor.advance(name.length);
  return { name, span };
}

/** Reads `[A, B]`, if it is there, and brings the parameters into scope. The caller ends with `dropGenerics`. */
export function parseGenerics({ cursor, typeParams }: Reader): TypeParameter[] {
  if (!cursor.sees("[")) return [];
  const seen = new Set<string>();
  const declare = (): TypeParameter => {
    const { name, span } = readName(cursor, "the name of a type parameter");
    if (seen.has(name) || dtypeNamed(name)) refuse(`the type name ${name} is already taken`, span);
    seen.add(name);
    const param: TypeParameter = { kind: "parameter", name };
    typeParams.push(param);
    return param;
  };
  return cursor.list("[", declare, "]");
}

export function dropGenerics({ typeParams }: Reader, generics: readonly TypeParameter[]): void {
  typeParams.length -= generics.length;
}

function parseDim(reader: Reader): Dim {
  const { cursor } = reader;
  if (cursor.eat("?")) return "?";
  const span = cursor.span();
  if (seesMeta(cursor)) {
    reader.metadata.entry(readMeta(cursor));
    return "?";
  }
  const dim = parseDimension(reader);
  if (dim.kind === "literal" && dim.value < 0) refuse("an extent cannot be negative; write ? for an unknown one", span);
  if (dim.kind === "literal" && typeof dim.value === "bigint") refuse("an extent must be below 2^53", span);
  return dim;
}

function parseTensor(reader: Reader): Type {
  const { cursor } = reader;
  cursor.expect("[", ", as in Tensor[(2, 3), float32]");
  const shape = cursor.list("(", () => parseDim(reader), ")");
  cursor.expect(",");
  const { name, span } = readName(cursor, "a dtype");
  const dtype = dtypeNamed(name) ?? refuse(`the dtype ${name} is not supported${didYouMean(name, DTYPES)}`, span);
  cursor.expect("]");
  return tensorType(dtype, shape);
}

/** Only the annotation of a `let` may be `polymorphic`: parameters and fields each have one type. */
export function parseType(reader: Reader, polymorphic = false): Type {
  const { cursor } = reader;
  const inner = () => parseType(reader);
  if (cursor.sees("(")) return tupleType(cursor.list("(", inner, ")"));
  const { name, span } = readName(cursor, "a type");
  if (name === "_") return UNKNOWN;
  if (name === "Tensor") return parseTensor(reader);
  if (name === "ref") {
    const contents = cursor.list("(", inner, ")");
    return contents.length === 1 ? refType(contents[0]!) : refuse("ref takes one type", span);
  }
  if (name === "fn") {
    if (cursor.sees("[") && !polymorphic)
      refuse("only a let or a def can be polymorphic, not a parameter, a field or a result", span);
    const generics = parseGenerics(reader);
    const params = cursor.list("(", inner, ")");
    cursor.expect("->");
    const result = cursor.nested(inner);
    dropGenerics(reader, generics);
    return functionType(params, result, generics);
  }
  const dtype = dtypeNamed(name);
  if (dtype) return tensorType(dtype);
  if (/^(u?int|b?float|bool)x?\d[\dx]*$/.test(name)) refuse(`the dtype ${name} is not supported`, span);

  const args = cursor.sees("[") ? cursor.list("[", inner, "]") : [];
  const param = reader.typeParams.findLast((candidate) => candidate.name === name);
  if (param) return args.length === 0 ? param : refuse(`the type parameter ${name} takes no arguments`, span);
  const type = dataType(name, args);
  reader.typeSpans.set(type, span);
  return type;
}

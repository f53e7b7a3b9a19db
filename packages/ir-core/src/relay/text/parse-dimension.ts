import { refuse } from "../../diagnostic.js";
import * as algebra from "../../scalar/algebra.js";
import { FALSE, int, size, TRUE } from "../../scalar/build.js";
import type { Expr } from "../../scalar/expr.js";
import { LIMITS } from "../limits.js";
import { takeNumber } from "./literals.js";
import type { Reader } from "./syntax.js";

type Operation = (...operands: Expr[]) => Expr;

const SUMS: Readonly<Record<string, Operation>> = { "+": algebra.add, "-": algebra.sub };
const PRODUCTS: Readonly<Record<string, Operation>> = {
  "*": algebra.mul,
  "/": algebra.floorDiv,
  "%": algebra.floorMod,
};
const { min, max, div, mod, neg, select, eq, ne, lt, le, and, or, not } = algebra;

/** Each function with what it takes: `i` for an integer and `b` for a condition. */
const FUNCTIONS: Readonly<Record<string, readonly [Operation, string]>> = {
  min: [min, "ii"],
  max: [max, "ii"],
  div: [div, "ii"],
  mod: [mod, "ii"],
  neg: [neg, "i"],
  abs: [(a) => max(a, neg(a)), "i"],
  select: [select, "bii"],
  eq: [eq, "ii"],
  ne: [ne, "ii"],
  lt: [lt, "ii"],
  le: [le, "ii"],
  and: [and, "bb"],
  or: [or, "bb"],
  not: [not, "b"],
};

function factor(reader: Reader): Expr {
  const { cursor } = reader;
  const number = takeNumber(cursor);
  if (number)
    return typeof number.value === "bigint" ? int(number.value) : refuse("a dimension must be whole", number.span);
  if (cursor.eat("-"))
    return neg(
      integer(
        reader,
        cursor.nested(() => factor(reader)),
      ),
    );
  if (cursor.eat("(")) {
    const inner = cursor.nested(() => sum(reader));
    cursor.expect(")");
    return inner;
  }
  const start = cursor.span();
  let name = cursor.take(/[A-Za-z_]\w*/y) ?? cursor.expected("a dimension");
  const span = { ...start, length: name.length };
  if (name === "True" || name === "False") return name === "True" ? TRUE : FALSE;
  if (name === "size" && cursor.eat("(")) {
    name = cursor.quotedName();
    cursor.expect(")");
  } else if (cursor.sees("(")) {
    if (!Object.hasOwn(FUNCTIONS, name)) refuse(`${name} is not a function of dimensions`, span);
    const [operation, takes] = FUNCTIONS[name]!;
    const operands = cursor.list("(", () => sum(reader), ")");
    if (operands.map((operand) => operand.type[0]).join("") !== takes)
      refuse(`${name} takes (${[...takes].map((kind) => (kind === "b" ? "condition" : "integer")).join(", ")})`, span);
    return operation(...operands);
  }
  if (!reader.sizeSpans.has(name)) reader.sizeSpans.set(name, span);
  return size(name);
}

function integer({ cursor }: Reader, e: Expr): Expr {
  return e.type === "index" ? e : refuse("a condition is not a dimension", cursor.span());
}

function chain(
  reader: Reader,
  first: Expr,
  operations: Readonly<Record<string, Operation>>,
  operand: () => Expr,
): Expr {
  const { cursor } = reader;
  let left = first;
  for (let count = 0; Object.hasOwn(operations, cursor.next); count++) {
    if (count === LIMITS.typeDepth) refuse(`a dimension may have at most ${count} terms`, cursor.span());
    const operation = operations[cursor.next]!;
    cursor.advance(1);
    left = operation(integer(reader, left), integer(reader, operand()));
  }
  return left;
}

const product = (reader: Reader, first = factor(reader)) => chain(reader, first, PRODUCTS, () => factor(reader));
const sum = (reader: Reader, first?: Expr): Expr => chain(reader, product(reader, first), SUMS, () => product(reader));

/** An integer expression over named dimensions. `first` is its first factor, where that has been read already. */
export const parseDimension = (reader: Reader, first?: Expr): Expr => integer(reader, sum(reader, first));

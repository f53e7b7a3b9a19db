import { type Expr, eq, FALSE, guarded, type Pattern, TRUE, type Type } from "@residua/ir-core";
import { loadAt, offsetsOf, tagOf } from "../records.js";
import { slotsOf } from "../types.js";
import type { Context } from "./context.js";
import { assemble, fieldsOf, type Meaning } from "./meaning.js";

const andThen = (first: Expr, second: Expr): Expr => (second === TRUE ? first : guarded(first, second, FALSE));

/** Whether `subject` fits `pattern`. It only looks: it reads tags through the fields, and takes nothing apart. */
export function patternTest(context: Context, pattern: Pattern, subject: Meaning, type: Type): Expr {
  if (pattern.kind === "wildcard" || pattern.kind === "bind") return TRUE;
  const allFit = (fields: readonly Meaning[], types: readonly Type[]) =>
    pattern.fields.map((field, i) => patternTest(context, field, fields[i]!, types[i]!)).reduce(andThen, TRUE);
  if (type.kind === "tuple") return allFit(fieldsOf(subject), type.fields);
  const record = subject as Expr;
  const { tag, fields, alone } = context.findConstructor(type, (pattern as Pattern & { kind: "construct" }).ctor);
  const slots = fields.flatMap(slotsOf);
  const loads = offsetsOf(slots).map((bytes, i) => loadAt(slots[i]!, record, bytes));
  let next = 0;
  const parts = fields.map((field) => assemble(field, () => loads[next++]!));
  return andThen(alone ? TRUE : eq(tagOf(record), tag), allFit(parts, fields));
}

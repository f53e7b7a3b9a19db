// Whether clauses cover every value, by Maranget's method: split the first column of the matrix of patterns by
// constructor, and look for a case that leaves no row. A column that does not name every constructor needs only the
// rows that ignore it.
import { refuse } from "../../diagnostic.js";
import { descend, runWork, type Work } from "../../trampoline.js";
import { LIMITS } from "../limits.js";
import type { Constructor, Pattern } from "../module.js";
import { printApplied, printTuple } from "../text/print-type.js";

/** A linked list, so that splitting a column copies nothing of the others. */
type Row = { readonly first: Pattern; readonly rest: Row } | undefined;

const WILDCARD: Pattern = { kind: "wildcard" };
const prepend = (patterns: readonly Pattern[], row: Row): Row =>
  patterns.reduceRight<Row>((rest, first) => ({ first, rest }), row);

function ignoresAll(row: Row): boolean {
  let rest = row;
  while (rest && !("fields" in rest.first)) rest = rest.rest;
  return !rest;
}

/** A value that none of `patterns` matches, as text. `siblingsOf` gives all the constructors of a constructor's type. */
export function uncoveredCase(
  patterns: readonly Pattern[],
  siblingsOf: (ctor: string) => readonly Constructor[],
): string | undefined {
  let examined = 0;

  /** The missing value of each column, the last first. */
  function* search(rows: readonly Row[], width: number): Work<string[] | undefined> {
    examined += rows.length;
    if (examined > LIMITS.matchCases) refuse("this match has too many cases to check; split it, or write match?");
    if (rows.length === 0) return Array.from({ length: width }, () => "_");
    if (rows.some(ignoresAll)) return undefined;

    const ignoring: Row[] = [];
    const byConstructor = new Map<string, Row[]>();
    let sample: Extract<Pattern, { fields: unknown }> | undefined;
    for (const { first, rest } of rows as readonly NonNullable<Row>[]) {
      if (!("fields" in first)) ignoring.push(rest);
      else {
        sample = first;
        const name = first.kind === "tuple" ? "" : first.ctor;
        const row = prepend(first.fields, rest);
        if (!byConstructor.get(name)?.push(row)) byConstructor.set(name, [row]);
      }
    }
    const cases =
      sample?.kind === "construct" ? siblingsOf(sample.ctor) : sample ? [{ name: "", fields: sample.fields }] : [];
    const absent = cases.find(({ name }) => !byConstructor.has(name));
    if (!sample || absent) {
      const missing = yield* descend(search(ignoring, width - 1));
      missing?.push(
        absent
          ? printApplied(
              absent.name,
              absent.fields.map(() => "_"),
            )
          : "_",
      );
      return missing;
    }
    for (const { name, fields } of cases) {
      const wildcards = fields.map(() => WILDCARD);
      const narrowed = [...byConstructor.get(name)!, ...ignoring.map((row) => prepend(wildcards, row))];
      const missing = yield* descend(search(narrowed, width - 1 + fields.length));
      if (!missing) continue;
      const values = missing.splice(width - 1).reverse();
      missing.push(name === "" ? printTuple(values) : printApplied(name, values));
      return missing;
    }
    return undefined;
  }

  return runWork(
    search(
      patterns.map((first) => ({ first, rest: undefined })),
      1,
    ),
  )?.[0];
}

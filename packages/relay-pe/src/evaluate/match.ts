// Matches clauses against a value that is partly known. Clauses that cannot fit go, and so does all after one that
// must. What is left tests only the dynamic parts of the value, each of which is a column of the residual match.

import type { Block, Clause, Local, Module, Pattern } from "@residua/ir-core";
import { fieldTypesOf } from "@residua/ir-core";
import type { Emitter } from "./emitter.js";
import type { Dynamic, Partial } from "./partial.js";

export interface Candidate {
  readonly body: Block;
  readonly bound: (readonly [Local, Partial])[];
  /** What is left to test, by the path from the subject to a dynamic part of it. */
  readonly tests: Map<string, Pattern>;
}

export interface MatchPlan {
  readonly candidates: readonly Candidate[];
  readonly columns: ReadonlyMap<string, Dynamic>;
}

/** `value`, or what an enclosing branch has found it to be. */
export const asTested = (value: Partial): Partial =>
  value.kind === "dynamic" && value.tested?.scope.open ? value.tested.value : value;

export function planMatch(emitter: Emitter, subject: Partial, clauses: readonly Clause[]): MatchPlan {
  const dynamicParts = new Map<string, Dynamic>();
  const mayFit = (pattern: Pattern, value: Partial, path: string, candidate: Candidate): boolean => {
    if (pattern.kind === "bind") candidate.bound.push([pattern.local, value]);
    if (pattern.kind === "bind" || pattern.kind === "wildcard") return true;
    const known = asTested(value);
    if (pattern.kind === "construct" && known.kind === "dynamic") {
      dynamicParts.set(path, known);
      candidate.tests.set(path, pattern);
      return true;
    }
    if (pattern.kind === "construct" && known.kind === "construct" && known.ctor !== pattern.ctor) return false;
    return pattern.fields.every((field, i) => {
      if (field.kind === "wildcard") return true;
      const part = known.kind === "construct" ? known.parts[i]! : emitter.field(known, i, nameIn(field));
      return mayFit(field, part, `${path}.${i}`, candidate);
    });
  };
  const candidates: Candidate[] = [];
  const columns = new Map<string, Dynamic>();
  for (const { pattern, body } of clauses) {
    const candidate: Candidate = { body, bound: [], tests: new Map() };
    if (!mayFit(pattern, subject, "", candidate)) continue;
    candidates.push(candidate);
    for (const path of candidate.tests.keys()) columns.set(path, dynamicParts.get(path)!);
    if (candidate.tests.size === 0) break;
  }
  return { candidates, columns };
}

const nameIn = (pattern: Pattern) => (pattern.kind === "bind" ? pattern.local.name : "t");

/**
 * The pattern of `candidate` in the residual match, for use inside its clause. It adds to the candidate's bound
 * values, and notes what each column has turned out to be.
 */
export function residualPattern(emitter: Emitter, module: Module, plan: MatchPlan, candidate: Candidate): Pattern {
  const { clock, scope } = emitter;
  const open = (pattern: Pattern, type: Partial["type"]): readonly [Pattern, Partial] => {
    if (pattern.kind === "bind" || pattern.kind === "wildcard") {
      const value = emitter.parameter(nameIn(pattern), type);
      if (pattern.kind === "bind") candidate.bound.push([pattern.local, value]);
      return [{ kind: "bind", local: value.atom }, value];
    }
    const ctor = pattern.kind === "construct" ? pattern.ctor : undefined;
    const types = type.kind === "tuple" ? type.fields : fieldTypesOf(module, type, ctor!)!;
    const opened = pattern.fields.map((field, i) => open(field, types[i]!));
    const parts = opened.map(([, part]) => part);
    const value = clock.compound({ kind: pattern.kind, type, ctor }, parts, undefined);
    return [{ ...pattern, fields: opened.map(([field]) => field) }, value];
  };
  const fields = [...plan.columns].map(([path, column]): Pattern => {
    const test = candidate.tests.get(path);
    if (!test) return { kind: "wildcard" };
    const [pattern, value] = open(test, column.type);
    column.tested = { value, scope };
    return pattern;
  });
  return fields.length === 1 ? fields[0]! : { kind: "tuple", fields };
}

// Arrays and objects of traced values exist only in JavaScript. Where a block or a field must be one Relay value, their
// leaves travel as a tuple, or alone if there is just one.
import { type Atom, type Block, type Type, tupleType } from "@residua/ir-core";
import { recording, type Scope } from "./recording.js";

export const packedType = (types: readonly Type[]): Type => (types.length === 1 ? types[0]! : tupleType(types));

export function tupleOf(fields: readonly Atom[]): Atom {
  return recording().bind({ kind: "tuple", fields }, tupleType(fields.map((field) => field.type)));
}

export function fieldsOf(tuple: Atom): Atom[] {
  const { type } = tuple;
  if (type.kind !== "tuple") return [tuple];
  return type.fields.map((field, index) => recording().bind({ kind: "project", tuple, index }, field));
}

export const packed = (leaves: readonly Atom[]): Atom => (leaves.length === 1 ? leaves[0]! : tupleOf(leaves));

/** Ends the open block. A tuple that was only just taken apart is returned whole, so that a tail call stays one. */
export function finished(scope: Scope, leaves: readonly Atom[]): Block {
  const start = scope.bindings.length - leaves.length;
  const whole = scope.bindings[start - 1]?.local;
  const isTakenApart = (leaf: Atom, i: number) => {
    const { local, term } = scope.bindings[start + i]!;
    return local === leaf && term.kind === "project" && term.tuple === whole && term.index === i;
  };
  const isAllOfIt = leaves.length > 1 && whole?.type.kind === "tuple" && whole.type.fields.length === leaves.length;
  if (!isAllOfIt || !leaves.every(isTakenApart)) return scope.finish(packed(leaves));
  scope.bindings.length = start;
  return scope.finish(whole);
}

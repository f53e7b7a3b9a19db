import { Names } from "@residua/ir-core";
import type { Signature, TensorSignature, TypeSignature } from "@residua/runtime";
import { identifier } from "../text.js";
import { memberNames } from "./spelling.js";

export interface Member {
  /** In C. */
  readonly name: string;
  /** As the model has it. */
  readonly label: string;
  readonly type: TypeSignature;
}

/** A member that is no tuple. Its name is its path from the start of its structure. */
export interface Leaf extends Member {
  readonly type: Exclude<TypeSignature, { kind: "tuple" }>;
}

export interface Constructor {
  readonly tag: string;
  /** Its member of the union `as`. */
  readonly name: string;
  readonly members: readonly Member[];
}

export interface DataType {
  readonly name: string;
  readonly label: string;
  readonly constructors: readonly Constructor[];
}

/** A signature, with the names that it has in C. */
export interface CInterface {
  readonly prefix: string;
  /** The prefix of macros and constants. */
  readonly upper: string;
  readonly inputs: readonly Member[];
  readonly outputs: readonly Member[];
  readonly dataTypes: readonly DataType[];
  /** The macro that counts the elements of each input and output of a fixed shape, by `inputs.PATH` or `outputs.PATH`. */
  readonly counts: ReadonlyMap<string, { readonly macro: string; readonly type: TensorSignature }>;
}

export const hasFixedShape = ({ shape }: TensorSignature): boolean =>
  shape.every((extent) => typeof extent === "number");

export const itemsOf = (types: readonly TypeSignature[], label = ""): Member[] =>
  types.map((type, i) => ({ name: `item${i}`, label: `${label}.${i}`, type }));

export function leavesIn(members: readonly Member[], path = ""): Leaf[] {
  return members.flatMap(({ name, label, type }) =>
    type.kind === "tuple"
      ? leavesIn(itemsOf(type.fields, label), `${path}${name}.`)
      : { name: path + name, label, type },
  );
}

function membersOf(fields: Signature["params"], stem: string): Member[] {
  const names = memberNames(
    fields.map(({ name }) => name),
    stem,
  );
  return fields.map(({ name, type }, i) => ({ name: names[i]!, label: name, type }));
}

export function interfaceOf({ params, result, outputNames, dataTypes }: Signature, prefix: string): CInterface {
  const upper = prefix.toUpperCase();
  const names = new Names();
  const results =
    outputNames && result.kind === "tuple"
      ? outputNames.map((name, i) => ({ name, type: result.fields[i]! }))
      : [{ name: "result", type: result }];
  const sides = { inputs: membersOf(params, "input"), outputs: membersOf(results, "output") };
  const counts = new Map<string, { macro: string; type: TensorSignature }>();
  for (const [side, members] of Object.entries(sides))
    for (const { name, type } of leavesIn(members)) {
      if (type.kind !== "tensor" || type.shape.length === 0 || !hasFixedShape(type)) continue;
      const macro = names.fresh(`${prefix}_${side.slice(0, -1)}_${name.replaceAll(".", "_")}_count`.toUpperCase());
      counts.set(`${side}.${name}`, { macro, type });
    }
  const named = dataTypes.map(({ name: label, constructors }): DataType => {
    const stem = identifier(label, "data").toLowerCase();
    const members = memberNames(
      constructors.map(({ name }) => name),
      "case",
    );
    return {
      name: names.fresh(`${prefix}_${stem}_node`),
      label,
      constructors: constructors.map(({ name, fields }, i) => ({
        tag: names.fresh(`${prefix}_${stem}_is_${members[i]}`.toUpperCase()),
        name: members[i]!,
        members: itemsOf(fields, name),
      })),
    };
  });
  return { prefix, upper, ...sides, dataTypes: named, counts };
}

import { ResiduaError } from "../error.js";
import type { DataSignature, TensorSignature, TypeSignature } from "../signature.js";
import type { DataValue, Value } from "./value.js";

/** Where a part of a value lies. It becomes text only for an error. */
export type Path = string | { readonly parent: Path; readonly step: number | string };

const MOST_STEPS_SHOWN = 8;

export function showPath(path: Path): string {
  const steps: string[] = [];
  let at = path;
  for (; typeof at !== "string"; at = at.parent)
    if (steps.length <= MOST_STEPS_SHOWN) steps.push(typeof at.step === "number" ? `[${at.step}]` : at.step);
  if (steps.length > MOST_STEPS_SHOWN) steps[MOST_STEPS_SHOWN] = "...";
  return at + steps.reverse().join("");
}

export const showShape = (shape: readonly unknown[]): string => `[${shape.map((extent) => extent ?? "?").join(", ")}]`;

export function showValue(value: unknown): string {
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (ArrayBuffer.isView(value)) return `a bare ${value.constructor.name}`;
  if (typeof value === "string") return `the string ${JSON.stringify(value.slice(0, 40))}`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return typeof value === "bigint" ? `${value}n` : String(value);
  if ("ctor" in value) return `the constructor ${String(value.ctor)}`;
  if ("dtype" in value) return `a tensor of ${String(value.dtype)}`;
  return `an object with {${Object.keys(value).slice(0, 5).join(", ")}}`;
}

export function mismatch(path: Path, expected: string, found: string): never {
  throw new ResiduaError(`${showPath(path)}: expected ${expected}, got ${found}`);
}

/** The constructors that the items of an array stand for. */
export function chainOf(items: readonly Value[]): DataValue {
  return items.reduceRight<DataValue>((rest, item) => ({ ctor: "Cons", fields: [item, rest] }), {
    ctor: "Nil",
    fields: [],
  });
}

export interface Mapping {
  readonly dataTypes: readonly DataSignature[];
  readonly tensor: (type: TensorSignature, value: unknown, path: Path) => Value;
  /** Whether a `List` that came as an array stays one. */
  readonly keepArrays: boolean;
}

interface Task {
  readonly type: TypeSignature;
  readonly value: unknown;
  readonly path: Path;
  readonly depth: number;
  readonly into: Value[];
  readonly at: number;
}

/** A copy of `root` with each tensor mapped, in order. It checks all but the tensors, and uses no call stack. */
export function mapTensors(mapping: Mapping, rootType: TypeSignature, root: unknown, rootPath: Path): Value {
  const mapped: Value[] = [];
  const tasks: Task[] = [{ type: rootType, value: root, path: rootPath, depth: 0, into: mapped, at: 0 }];
  // A value that holds itself would never end. It meets its own ancestor at the last depth that is a power of two.
  const landmarks: unknown[] = [];
  const arrays: { task: Task; items: Value[] }[] = [];

  function mapParts(task: Task, parts: readonly unknown[], typeAt: (i: number) => TypeSignature, path: Path): Value[] {
    const into = new Array<Value>(parts.length);
    for (let at = parts.length - 1; at >= 0; at--)
      tasks.push({
        type: typeAt(at),
        value: parts[at],
        path: { parent: path, step: at },
        depth: task.depth + 1,
        into,
        at,
      });
    return into;
  }

  function mapFields(task: Task, types: readonly TypeSignature[], fields: unknown, path: Path): Value[] {
    if (!Array.isArray(fields) || fields.length !== types.length)
      mismatch(path, `an array of ${types.length}`, showValue(fields));
    return mapParts(task, fields, (i) => types[i]!, path);
  }

  function mapOne(task: Task): Value {
    const { type, value, path } = task;
    if (type.kind === "tensor") return mapping.tensor(type, value, path);
    if (type.kind === "tuple") return mapFields(task, type.fields, value, path);
    const { name, list, constructors } = mapping.dataTypes[type.index]!;
    if (list && Array.isArray(value)) {
      const itemType = constructors.find((ctor) => ctor.name === "Cons")!.fields[0]!;
      const items = mapParts(task, value, () => itemType, path);
      if (!mapping.keepArrays) arrays.push({ task, items });
      return items;
    }
    const data = value as DataValue | undefined;
    const ctor = constructors.find((candidate) => candidate.name === data?.ctor);
    if (!ctor) {
      const names = constructors.map((candidate) => candidate.name).join(" or ");
      mismatch(path, `${name} as ${list ? "an array or " : ""}{ ctor, fields } with ${names}`, showValue(value));
    }
    return { ctor: ctor.name, fields: mapFields(task, ctor.fields, data!.fields, { parent: path, step: ".fields" }) };
  }

  for (let task = tasks.pop(); task; task = tasks.pop()) {
    const level = 32 - Math.clz32(task.depth);
    if ((task.depth & (task.depth - 1)) === 0) landmarks[level] = task.value;
    else if (task.type.kind !== "tensor" && landmarks[level] === task.value)
      mismatch(rootPath, "a finite value", "one that holds itself");
    task.into[task.at] = mapOne(task);
  }
  for (const { task, items } of arrays.reverse()) task.into[task.at] = chainOf(items);
  return mapped[0]!;
}

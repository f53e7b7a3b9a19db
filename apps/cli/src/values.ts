// Arguments and constants, from the command line and from files.
import { existsSync } from "node:fs";
import { extname } from "node:path";
import { didYouMean } from "@residua/ir-core";
import type { Signature, Value } from "residua";
import {
  conform,
  parseNotation,
  readNpy,
  readNpz,
  readParams,
  readSafetensors,
  readTensorProto,
} from "residua/formats";
import { EXIT, Failure } from "./failure.js";
import type { Assignment } from "./flags.js";
import { decodeText, displayName, locating, readBytes } from "./input.js";

/** A value before its type is known, and where it came from. */
export interface Given {
  readonly value: unknown;
  readonly origin: string;
}

const ONE_TENSOR = new Map<string, (bytes: Uint8Array) => unknown>([
  [".npy", readNpy],
  [".pb", readTensorProto],
]);
const MANY_TENSORS = new Map<string, (bytes: Uint8Array) => object>([
  [".npz", readNpz],
  [".params", readParams],
  [".safetensors", (bytes) => readSafetensors(bytes).tensors],
]);

const extensionOf = (path: string) => extname(path).toLowerCase();
const parseText = (source: string, file: string) => locating({ file, source }, () => parseNotation(source));

function readValueFile(path: string): unknown {
  const [file, extension] = [displayName(path), extensionOf(path)];
  const bytes = readBytes(path);
  const read = ONE_TENSOR.get(extension) ?? MANY_TENSORS.get(extension);
  if (read) return locating({ file }, () => read(bytes));
  if (extension === ".json" || extension === "") return parseText(decodeText(bytes), file);
  const known = [...ONE_TENSOR.keys(), ...MANY_TENSORS.keys()].join(", ");
  throw new Failure(`${file}: ${extension} files are not read; values come from ${known} and .json`);
}

export const namesFile = (text: string): boolean =>
  text === "-" || /\.[a-z]{2}\w*$/i.test(text) || (text.includes("/") && existsSync(text));

function readAssigned(flag: string, [name, text]: Assignment): Given {
  if (!namesFile(text)) return { value: parseText(text, `${flag} ${name}`), origin: flag };
  const value = readValueFile(text);
  if (!MANY_TENSORS.has(extensionOf(text))) return { value, origin: displayName(text) };
  const tensors = new Map(Object.entries(value as object));
  const chosen = tensors.size === 1 ? [...tensors.values()][0] : tensors.get(name);
  if (!chosen) throw new Failure(`${text}: none of its ${tensors.size} tensors is named ${name}`);
  return { value: chosen, origin: text };
}

/** The parameter that a flag names, with or without the `%` that Relay writes before it. */
export function parameterName(flag: string, written: string, { params }: Signature): string {
  const names = params.map(({ name }) => name);
  const name = names.includes(written) ? written : written.replace(/^%/, "");
  if (names.includes(name)) return name;
  const hint = didYouMean(name, names) || (names.length > 0 ? `; there are ${listed(names)}` : "");
  throw new Failure(`${flag}: there is no parameter ${name}${hint}`);
}

const MOST_LISTED = 8;
export const listed = (names: readonly string[]): string =>
  names.slice(0, MOST_LISTED).join(", ") +
  (names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : "");

export function fromAssignments(
  flag: string,
  assignments: readonly Assignment[],
  signature: Signature,
): Map<string, Given> {
  const given = new Map<string, Given>();
  for (const [written, text] of assignments) {
    const name = parameterName(flag, written, signature);
    if (given.has(name)) throw new Failure(`${flag}: ${name} is given twice`, EXIT.wrongCall);
    given.set(name, readAssigned(flag, [name, text]));
  }
  return given;
}

/** The values in a file, which holds them by name or in the order of `names`. */
export function fromFile(path: string, names: readonly string[]): Map<string, Given> {
  const [origin, content] = [displayName(path), readValueFile(path)];
  if (ONE_TENSOR.has(extensionOf(path)) || typeof content !== "object" || content === null)
    throw new Failure(
      `${origin}: expected values by name, or an array of them, but it holds just one: use NAME=${path}`,
    );
  const entries = Object.entries(content);
  // `numpy.savez` numbers the arrays that it is given without names.
  const inOrder = Array.isArray(content) || entries.every(([key], i) => key === `arr_${i}` && !names.includes(key));
  if (inOrder && entries.length > names.length)
    throw new Failure(`${origin}: expected ${names.length} values (${listed(names)}), got ${entries.length}`);
  return new Map(entries.map(([key, value], i) => [inOrder ? names[i]! : key, { value, origin }]));
}

export function conformAll(
  given: ReadonlyMap<string, Given>,
  { params, dataTypes }: Signature,
  role: string,
): Record<string, Value> {
  return Object.fromEntries(
    params.flatMap(({ name, type }) => {
      const found = given.get(name);
      if (!found) return [];
      return [[name, locating({ file: found.origin }, () => conform(found.value, type, dataTypes, `${role} ${name}`))]];
    }),
  );
}

// Damage, as a slip of the hand or a bad transfer does it, and as a file that means harm would.
import type { Choices } from "../choices.js";

/** Numbers at which sizes, offsets and counts overflow. */
const EDGES: readonly bigint[] = [0n, 1n, -1n, 2n, -2n, 3n, 7n, 255n, 65_536n, 10n ** 6n, 10n ** 9n].concat(
  [31n, 32n, 53n, 63n].flatMap((bits) => [2n ** bits - 1n, 2n ** bits, -(2n ** bits)]),
);

/** Drops, repeats, moves or replaces a few runs of `items`, or cuts them short. */
function edited<A>(choices: Choices, items: readonly A[], replacement: (item: A) => readonly A[]): A[] {
  let result = [...items];
  for (let edits = choices.pick([1, 1, 1, 2, 3, 8]); edits > 0 && result.length > 0; edits--) {
    const place = () => choices.between(0, result.length - 1);
    const at = place();
    const run = result.slice(at, at + choices.pick([1, 1, 2, 3, 8]));
    const spliced = (start: number, dropped: number, added: readonly A[]) =>
      result.slice(0, start).concat(added, result.slice(start + dropped));
    result = choices.weighted<() => A[]>([
      [10, () => spliced(at, replacement(run[0]!).length, replacement(run[0]!))],
      [3, () => spliced(at, run.length, [])],
      [3, () => spliced(place(), choices.between(0, 1), run)],
      [1, () => spliced(at, 0, Array.from({ length: choices.pick([1, 2, 2, 300, 5_000]) }, () => run).flat())],
      [0.5, () => result.slice(0, at)],
    ])();
  }
  return result;
}

const TOKEN = /\s*(?:[%@]?[A-Za-z_][\w.]*|\d+|\S)/g;
const ODD_TOKENS = ["\0", "\u202e", "é", "\ud800", '"', "/*", "//", "?", "_", "-", "1e999", "__proto__", "constructor"];

/** A token is most often replaced by another of its kind, so that the damage gets past the grammar. */
export function mutatedText(choices: Choices, text: string): string {
  const tokens = text.match(TOKEN) ?? [];
  const kindOf = (token: string) => token.trim()[0]!.replace(/[a-z]/, "a").replace(/[A-Z]/, "A").replace(/\d/, "0");
  const replacement = (token: string): string => {
    if (choices.chance(0.1)) return choices.pick(ODD_TOKENS);
    if (/^\s*-?\d/.test(token)) return ` ${choices.pick(EDGES)}`;
    const alike = tokens.filter((other) => kindOf(other) === kindOf(token) && other.trim() !== token.trim());
    return choices.pick(alike.length > 0 ? alike : tokens);
  };
  return edited(choices, tokens, (token) => [replacement(token)]).join("");
}

export function mutatedBytes(choices: Choices, bytes: Uint8Array): Uint8Array {
  const edge = () => [...new Uint8Array(BigInt64Array.of(choices.pick(EDGES)).buffer, 0, choices.pick([2, 4, 8]))];
  const replacement = (byte: number) =>
    choices.weighted<() => number[]>([
      [3, () => [byte ^ (1 << choices.between(0, 7))]],
      [2, () => [choices.between(0, 255)]],
      [2, () => [choices.pick([...'0123456789-,()[]{}"e']).charCodeAt(0)]],
      [3, edge],
    ])();
  return Uint8Array.from(edited(choices, [...bytes], replacement));
}

type Holder = Record<string, unknown>;

/** Changes a few fields of a decoded message in place, each to another value of its type. */
export function mutateFields(choices: Choices, message: object, names: readonly string[]): void {
  const fields: (readonly [Holder, string])[] = [];
  const holders = [message as Holder];
  for (const holder of holders)
    for (const [key, value] of Object.entries(holder)) {
      if (key.startsWith("$") || key === "case" || value === "" || (value as ArrayLike<unknown>)?.length === 0)
        continue;
      fields.push([holder, key]);
      if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value)) holders.push(value as Holder);
    }
  const texts = fields.map(([holder, key]) => holder[key]).filter((value) => typeof value === "string");
  for (let edits = choices.pick([1, 1, 2, 4]); edits > 0; edits--) {
    const [holder, key] = choices.pick(fields);
    const value = holder[key];
    if (typeof value === "bigint")
      holder[key] = BigInt.asIntN(64, choices.chance(0.5) ? choices.pick(EDGES) : value + 1n);
    else if (typeof value === "number") holder[key] = choices.between(-1, 24);
    else if (typeof value === "string") holder[key] = choices.pick(key === "opType" ? names : [...texts, ""]);
    else if (value instanceof Uint8Array) holder[key] = mutatedBytes(choices, value);
    else if (Array.isArray(value)) holder[key] = edited(choices, value, () => [choices.pick(value)]).slice(0, 400);
  }
}

import * as r from "../../src/tensor/index.js";

/** Arrays as nested lists of numbers, wherever they lie in `value`. */
export function plain(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(plain);
  if (!("data" in value)) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, plain(part)]));
  const { shape, data } = value as r.NDArray;
  let level: unknown[] = Array.from<unknown>(data);
  for (const extent of shape.slice(1).toReversed())
    level = Array.from({ length: level.length / extent }, (_, i) => level.slice(i * extent, (i + 1) * extent));
  return shape.length === 0 ? level[0] : level;
}

export const numbersIn = (value: unknown): number[] =>
  typeof value === "object" && value !== null
    ? Object.values(plain(value) as object).flatMap(numbersIn)
    : [Number(value)];

export const largestGap = (a: unknown, b: unknown): number => {
  const [first, second] = [numbersIn([a]), numbersIn([b])];
  return first.length === second.length
    ? first.reduce((most, x, i) => Math.max(most, Math.abs(x - second[i]!)), 0)
    : Infinity;
};

/** Compiles `fn` for arguments like `args`, and runs it on them. */
export async function evaluate<const Args extends readonly unknown[]>(
  args: Args,
  fn: Parameters<typeof r.compile<Args, unknown>>[1],
  options: r.Options = {},
): Promise<unknown> {
  const program = await r.compile(args, fn, { threads: 1, ...options });
  return plain(program.run(...(args as never)));
}

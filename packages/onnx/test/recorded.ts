// What ONNX Runtime gives for each case, as record.mjs stored it.
import { readFileSync } from "node:fs";
import type { TensorValue } from "@residua/ir-core";
import { expect } from "vitest";

/** A line for each case, which holds the outputs at each size as `dtype[shape] elements`. */
const RECORDED: Record<string, string[][]> = Object.fromEntries(
  readFileSync(new URL("recorded.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)),
);

export function expectRecorded(name: string, sizeSet: number, outputs: readonly TensorValue[]): void {
  const recorded = RECORDED[name]![sizeSet]!.map((text) => text.split(" "));
  expect(outputs.map(({ dtype, shape }) => `${dtype}[${shape}]`)).toEqual(recorded.map(([type]) => type));
  for (const [i, [, ...elements]] of recorded.entries()) {
    const wanted = elements.map(Number);
    const got = wanted.map((value, place) => {
      const found = Number(outputs[i]!.data[place]);
      return Math.abs(found - value) <= 1e-4 * Math.abs(value) + 2e-5 ? value : found;
    });
    expect(got).toEqual(wanted);
  }
}

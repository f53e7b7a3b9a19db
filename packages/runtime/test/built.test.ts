import fc from "fast-check";
import { expect, test } from "vitest";
import { packWeights, unpackWeights } from "../src/built/packing.js";
import { encodePlaces, relax } from "../src/built/relax.js";

const bytesOf = (array: Uint32Array | Float32Array) => new Uint8Array(array.buffer);

function expectRoundTrip(weights: Uint8Array): number {
  const [packed, unpacked] = [packWeights(weights), new Uint8Array(weights.length).fill(7)];
  unpackWeights(packed, unpacked);
  expect(unpacked).toEqual(weights);
  return packed.length / weights.length;
}

test("packing keeps every bit", () => {
  const masks = fc.constantFrom(0xffffffff, 0x80000000, 0x807fffff, 0x7f800000, 0x81ffe000, 0);
  const property = fc.property(fc.uint32Array({ maxLength: 200, size: "max" }), masks, (words, mask) => {
    expectRoundTrip(bytesOf(words.map((word) => word & mask)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("packing shrinks weights, and halves those that were once 16 bits wide", () => {
  const weights = Float32Array.from({ length: 4096 }, (_, i) => Math.sin(i * i) / 20);
  expect(expectRoundTrip(bytesOf(weights))).toBeLessThan(0.9);
  expect(expectRoundTrip(bytesOf(new Uint32Array(weights.buffer).map((word) => word & ~0x1fff)))).toBeLessThan(0.5);
});

test("relaxing rewrites just the listed instructions, however far apart", () => {
  const places = [255, 258, 512, 1022, 2000];
  const [code, expected] = [new Uint8Array(2100), new Uint8Array(2100)];
  for (const [i, place] of places.entries()) {
    code.set(i % 2 ? [0xfd, 0xe4, 0x01] : [0xfd, 0xe6, 0x01], place);
    expected.set(i % 2 ? [0xfd, 0x85, 0x02] : [1, 1, 1], place);
  }
  relax(code, encodePlaces(places));
  expect(code).toEqual(expected);
});

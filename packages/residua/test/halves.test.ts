// The interpreter rounds 16-bit floats by a definition of its own, which compiled code must match bit for bit.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile, type Tensor } from "../src/index.js";

const COUNT = 65536;
const everyPattern = Uint16Array.from({ length: COUNT }, (_, bits) => bits);

describe.each([
  ["float16", 0x7c00],
  ["bfloat16", 0x7f80],
] as const)("%s", (dtype, infinity) => {
  const half = (data: Uint16Array): Tensor => ({ dtype, shape: [data.length], data });
  const withOneNaN = ({ data }: Tensor) =>
    data instanceof Uint16Array ? data.map((bits) => ((bits & 0x7fff) > infinity ? 0x7fff : bits)) : data;

  async function expectAgreement(params: string, body: string, args: Tensor[]): Promise<void> {
    const results: string[][] = [];
    for (const target of ["interp", "wasm", "c"] as const) {
      const program = await compile(`#[version = "0.0.5"]\ndef @main(${params}) { ${body} }`, { target, threads: 1 });
      results.push((program.run(args) as Tensor[]).map((result) => Array.from<unknown>(withOneNaN(result)).join()));
    }
    expect(results.map((result) => result.map((text, i) => text === results[0]![i]))).not.toContainEqual(
      expect.arrayContaining([false]),
    );
  }

  test("every value converts, adds, multiplies and divides as the interpreter says", async () => {
    const type = `Tensor[(${COUNT}), ${dtype}]`;
    const body = `(cast(%x, dtype="float32"), add(%x, %y), multiply(%x, %y), divide(%x, %y), maximum(%x, %y))`;
    const others = everyPattern.map((bits) => Math.imul(bits, 40503) + 7);
    await expectAgreement(`%x: ${type}, %y: ${type}`, body, [half(everyPattern), half(others)]);
  });

  test("wider numbers are rounded once", async () => {
    const nearTies = [1 + 2 ** -11, 1 + 2 ** -8, 65520, 2 ** -25].flatMap((x) => [
      x,
      x * (1 + 2 ** -40),
      x * (2 ** -40 - 1),
    ]);
    const doubles = Float64Array.from([...nearTies, ...fc.sample(fc.double(), { seed: 1, numRuns: 88 })]);
    const longs = BigInt64Array.of(2n ** 60n + 2n ** 52n + 1n, -(2n ** 60n) - 2n ** 52n - 1n, 2049n, -257n);
    await expectAgreement(
      "%x: Tensor[(100), float64], %y: Tensor[(4), int64]",
      `(cast(%x, dtype="${dtype}"), cast(%y, dtype="${dtype}"), cast(cast(%x, dtype="float32"), dtype="${dtype}"))`,
      [
        { dtype: "float64", shape: [100], data: doubles },
        { dtype: "int64", shape: [4], data: longs },
      ],
    );
  });
});

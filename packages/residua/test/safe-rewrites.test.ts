// Places where an optimisation that looks right is not. Each result is worked out from the definition.
import { describe, expect, test } from "vitest";
import { compile, inspect, type Tensor, type Value } from "../src/index.js";
import { floats, times } from "./compiled.js";

const [NAN, INFINITY] = [Number.NaN, Number.POSITIVE_INFINITY];
const elements = (value: unknown) => [...(value as Tensor).data];
const chain = (count: number, step: (x: string) => string) =>
  `${times(count, (i) => `let %x${i + 1} = ${step(`%x${i}`)};`).join("\n")} %x${count}`;

describe.each(["wasm", "c"] as const)("on %s", (target) => {
  const compiled = (params: string, body: string) =>
    compile(`def @main(${params}) { ${body} }`, { target, threads: 1 });
  const run = async (params: string, body: string, ...args: Value[]) =>
    (await compiled(params, body)).run(args) as Value[];

  test("0 and -0 stay two constants, and identities of integers are not applied to floats", async () => {
    const results = await run(
      "%x: Tensor[(5), float32]",
      "(%x * 0f, %x * -0f, %x + 0f, %x - %x, %x == %x, logical_not(%x < 0f), %x >= 0f)",
      floats([1, -0, INFINITY, NAN, -1]),
    );
    expect(results.map(elements)).toEqual([
      [0, -0, NAN, NAN, -0],
      [-0, 0, NAN, NAN, 0],
      [1, 0, INFINITY, NAN, -1],
      [0, 0, NAN, NAN, 0],
      [1, 1, 1, 0, 1],
      [1, 1, 1, 1, 0],
      [1, 1, 1, 0, 0],
    ]);
  });

  test("what is folded while compiling equals what is computed when running", async () => {
    const source = `def @main(%a: int32, %large: float32, %half: float32) {
      (%a * %a, %a + 1 > %a, (%large + 1f) + 1f, round(%half), round(negative(%half)), (%a + 1) / -1)
    }`;
    const args = { a: 2 ** 31 - 1, large: 2 ** 24, half: 2.5 };
    const expected = [1, false, 2 ** 24, 3, -3, -(2 ** 31)];
    expect((await compile(source, { target })).run(args)).toEqual(expected);
    expect((await compile(source, { target, constants: args })).run({})).toEqual(expected);
  });

  test("zero padding wins a maximum, and a value that is also a result is kept", async () => {
    const body = `let %lower = %x - 1f;
      (nn.max_pool(nn.pad(%lower, 0f, pad_width=[[0, 0], [0, 0], [1, 1]]), pool_size=[2]), %lower, abs(%lower))`;
    const results = await run("%x: Tensor[(1, 1, 3), float32]", body, floats([-3, -1, -2], [1, 1, 3]));
    expect(results.map(elements)).toEqual([
      [0, -2, -2, 0],
      [-4, -2, -3],
      [4, 2, 3],
    ]);
  });

  test("a NaN passes through a maximum from every lane and either side", async () => {
    const length = 37;
    const program = await compiled(
      `%x: Tensor[(${length}), float32]`,
      "(max(%x), min(%x), maximum(%x, 1f), minimum(1f, %x), nn.relu(%x))",
    );
    for (let at = 0; at < length; at++) {
      const data = times(length, (i) => (i === at ? NAN : 1));
      const [most, least, ...others] = program.run([floats(data)]) as Value[];
      expect([most, least, ...others.map(elements)]).toEqual([NAN, NAN, data, data, data]);
    }
  });

  test("a softmax ignores masked scores, and a norm a large mean", async () => {
    const [shares, normal] = await run(
      "%scores: Tensor[(20), float32], %x: Tensor[(20), float32]",
      "(nn.softmax(%scores), nn.layer_norm(%x, ones_like(%x), zeros_like(%x), epsilon=0))",
      floats(times(20, (i) => (i < 4 ? 1000 : i % 2 ? -INFINITY : -1e30))),
      floats(times(20, (i) => 100_000 + (i % 2))),
    );
    expect(elements(shares)).toEqual(times(20, (i) => (i < 4 ? 0.25 : 0)));
    expect(elements(normal)).toEqual(times(20, (i) => expect.closeTo(i % 2 ? 1 : -1, 4)));
  });

  test("subscripts near 2^31 survive fusion", async () => {
    const side = 43_000;
    const body = `let %square = transpose(broadcast_to(%x, shape=[${side}, ${side}]), axes=[1, 0]);
      (take(reshape(%square, newshape=[-1]), %at, axis=0),)`;
    const x = { dtype: "uint8", shape: [side], data: Uint8Array.from({ length: side }, (_, i) => i % 251) } as const;
    const at = { dtype: "int64", shape: [2], data: BigInt64Array.of(BigInt(side * side - 1), 2n ** 40n) } as const;
    const [taken] = await run(`%x: Tensor[(${side}), uint8], %at: Tensor[(2), int64]`, body, x, at);
    expect(elements(taken)).toEqual(times(2, () => (side - 1) % 251));
  });
});

test.each([
  ["a value that is read twice", (x: string) => `${x} * tanh(${x})`],
  [
    "a stencil",
    (x: string) =>
      `nn.pad(strided_slice(${x}, begin=[0], end=[-1]) + strided_slice(${x}, begin=[1], end=[64]), 0f, pad_width=[[0, 1]])`,
  ],
])("code grows with the length of a chain of %s, and not with its paths", (_, step) => {
  const size = (count: number) =>
    inspect(`def @main(%x0: Tensor[(64), float32]) { ${chain(count, step)} }`).text("loops").length;
  expect(size(80)).toBeLessThan(3 * size(40));
});

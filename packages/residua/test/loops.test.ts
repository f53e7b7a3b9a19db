import { describe, expect, test } from "vitest";
import { type CompileOptions, compile, inspect, type Value } from "../src/index.js";
import { expectClose, times, waves } from "./compiled.js";

/** Holds wasm to the interpreter on each case in turn, and gives how often each kernel ran on the last. */
async function kernelCalls(source: string, cases: readonly Value[][], options: CompileOptions = {}) {
  const program = await compile(source, { threads: 1, profile: true, partialEvaluation: false, ...options });
  const reference = await compile(source, { target: "interp" });
  for (const args of cases.slice(0, -1)) expectClose(program.run(args), reference.run(args));
  program.profile();
  expectClose(program.run(cases.at(-1)), reference.run(cases.at(-1)));
  const profile = program.profile();
  return (origin: string) => profile.filter(({ origins }) => origins.includes(origin)).map(({ calls }) => calls);
}

const [W, ROW, COLUMN] = ["Tensor[(20, 18), float32]", "Tensor[(1, 18), float32]", "Tensor[(20, 1), float32]"];
const OUT = "Tensor[(1, 20), float32]";
const LATER = "products of many turns";

describe("products that are added up", () => {
  const summing = (turn: string, exit = "%sum") => `
    def @loop(%n: int32, %sum: ${W}, %a: ${COLUMN}, %b: ${ROW}) -> ${W} {
      if (%n == 0) { ${exit} } else { let %more = %sum + %a * %b; let %c = tanh(%a + 0.1f); ${turn} }
    }
    def @main(%n: int32, %sum: ${W}, %a: ${COLUMN}, %b: ${ROW}) { (@loop(%n, %sum, %a, %b), %sum) }`;
  const cases = (...counts: number[]) => counts.map((n) => [n, waves(n, 20, 18), waves(1, 20, 1), waves(2, 1, 18)]);

  test("are computed once for many turns, whatever their number", async () => {
    const calls = await kernelCalls(summing("@loop(%n - 1, %more, %c, %b)"), cases(0, 1, 63, 64, 65, 130));
    expect(calls(LATER)).toContain(3);
  });

  test("are batched through a recursion that branches", async () => {
    const calls = await kernelCalls(summing("@loop(%n - 1, @loop(%n - 1, %more, %c, %b), %a, -%b)"), cases(1, 7));
    expect(calls(LATER)).toContain(2);
  });

  test("all reach the result where two sums are joined at the end", async () => {
    const source = `
      def @loop(%n: int32, %s: ${W}, %t: ${W}, %a: ${COLUMN}, %b: ${ROW}) -> ${W} {
        if (%n == 0) { %s + %t } else { @loop(%n - 1, %s + %a * %b, %t + tanh(%a) * %b, %a + 0.1f, %b) }
      }
      def @main(%n: int32, %s: ${W}, %a: ${COLUMN}, %b: ${ROW}) { @loop(%n, %s, %s, %a, %b) }`;
    expect((await kernelCalls(source, cases(5)))(LATER)).toContain(1);
  });

  test.each([
    ["read on the way", "@loop(%n - 1, %more, %c * mean(%sum), %b)", "%sum"],
    ["scaled", "@loop(%n - 1, %more * 0.5f, %c, %b)", "%sum"],
    ["dropped on some turns", "@loop(%n - 1, if (%n == 2) { %sum } else { %more }, %c, %b)", "%sum"],
    ["dropped after a turn", "let %lost = @loop(%n - 1, %more, %c, %b); @loop(%n - 1, %more, %a, %b)", "%sum"],
    ["used twice", "@loop(%n - 1, %more + %sum, %c, %b)", "%sum"],
    ["changed at the end", "@loop(%n - 1, %more, %c, %b)", "tanh(%sum)"],
    ["changed after a turn", "tanh(@loop(%n - 1, %more, %c, %b))", "%sum"],
  ])("stay in their turns where the sum is %s", async (_, turn, exit) => {
    expect((await kernelCalls(summing(turn, exit), cases(4)))(LATER)).toEqual([]);
  });
});

describe("steady tensors", () => {
  const nested = (next: string) => `
    def @inner(%n: int32, %w: ${W}, %scale: float32, %x: ${W}) -> ${W} {
      if (%n == 0) { %x } else { @inner(%n - 1, %w, %scale, tanh(%x + sigmoid(%w / %scale))) }
    }
    def @outer(%m: int32, %n: int32, %w: ${W}, %scale: float32, %x: ${W}) -> ${W} {
      if (%m == 0) { %x } else { let %y = @inner(%n, %w, %scale, %x); @outer(%m - 1, %n, ${next}, %y) }
    }
    def @main(%n: int32, %w: ${W}, %scale: float32) { @outer(4, %n, %w, %scale, %w) }`;

  test.each([
    ["%w, %scale", 2, 1],
    ["%w + 1f, %scale", 2, 4],
    ["%w, -%scale", 0, 4],
  ])("are computed again only when they change: %s", async (next, scale, count) => {
    const calls = await kernelCalls(
      nested(next),
      [3, 3].map((n, seed) => [n, waves(seed + 1, 20, 18), scale]),
    );
    expect(calls("sigmoid")).toEqual([count]);
  });

  test("cost nothing in a loop of no turns", async () => {
    expect((await kernelCalls(nested("%w, %scale"), [[0, waves(1, 20, 18), 2]]))("sigmoid")).toEqual([0]);
  });

  test("stay in the loop with the optimisation off", async () => {
    const calls = await kernelCalls(nested("%w, %scale"), [[3, waves(1, 20, 18), 2]], { loopOptimisation: false });
    expect(calls("sigmoid")).toEqual([12]);
  });
});

describe("the product of a turn's input", () => {
  const walking = (rest: string) => `
    def @walk(%xs: List[${ROW}], %w: ${W}, %h: ${OUT}) -> ${OUT} {
      match (%xs) { Nil => %h, Cons(%x, %later) => { let %next = tanh(%h + nn.dense(%x, %w)); ${rest} } }
    }
    def @main(%xs: List[${ROW}], %w: ${W}, %h: ${OUT}) { @walk(%xs, %w, %h) }`;
  const cases = (...lengths: number[]) =>
    lengths.map((n) => [times(n, (i) => waves(i, 1, 18)), waves(n, 20, 18), waves(3, 1, 20)]);

  test("is computed for many items of a list at once", async () => {
    const calls = await kernelCalls(walking("@walk(%later, %w, %next)"), cases(0, 1, 32, 33, 70));
    expect(calls("nn.dense")).toEqual([3]);
  });

  test.each([
    "@walk(%later, %w, @walk(%later, %w, %next))",
    "if (sum(%x) < 0f) { @walk(Cons(abs(%x), %later), %w, %next) } else { @walk(%later, %w, %next) }",
    "@walk(%later, %w + 0.1f, %next)",
  ])("is right where the walk goes on by %s", async (rest) => {
    await kernelCalls(walking(rest), cases(2, 7));
  });

  test.each([
    ["%i + 1", 0, 40],
    ["%i - 1", 39, -1],
    ["%i + 1", -7, 26],
  ])("is computed for many values of a counter at once: %s from %d", async (step, start, end) => {
    const source = `
      def @count(%i: int32, %end: int32, %xs: Tensor[(40, 1, 18), float32], %w: ${W}, %h: ${OUT}) -> ${OUT} {
        if (%i == %end) { %h } else {
          @count(${step}, %end, %xs, %w, tanh(%h + nn.dense(take(%xs, abs(%end - %i), axis=0), %w)))
        }
      }
      def @main(%i: int32, %end: int32, %xs: Tensor[(40, 1, 18), float32], %w: ${W}, %h: ${OUT}) { @count(%i, %end, %xs, %w, %h) }`;
    const calls = await kernelCalls(
      source,
      [1, 2].map((seed) => [start, end, waves(seed, 40, 1, 18), waves(2, 20, 18), waves(3, 1, 20)]),
    );
    expect(calls("nn.dense")).toEqual([3]);
  });
});

test("the gradient of a recurrent cell is batched", async () => {
  const source = `
    def @main(%w: ${W}, %u: Tensor[(20, 20), float32], %xs: List[${ROW}], %h: ${OUT}) {
      grad(fn (%w: ${W}, %u: Tensor[(20, 20), float32]) {
        sum(@foldl(fn (%h, %x) { tanh(nn.dense(%x, %w) + nn.dense(%h, %u)) }, %h, %xs))
      })(%w, %u)
    }`;
  const args = [waves(1, 20, 18), waves(2, 20, 20), times(70, (i) => waves(i, 1, 18)), waves(3, 1, 20)];
  expect((await kernelCalls(source, [args], { partialEvaluation: true }))(LATER)).toContain(2);
  expect(inspect(source, { loopOptimisation: false }).text("fused")).not.toContain(LATER);
});

test.each([
  [1, 64],
  [3, 32],
  [3, 21],
])("weights that are packed for %d rows of %d columns give the same product", async (rows, columns) => {
  const [w, h] = [`Tensor[(${columns}, 12), float32]`, `Tensor[(${rows}, 12), float32]`];
  const source = `
    def @loop(%n: int32, %w: ${w}, %h: ${h}) -> ${h} {
      if (%n == 0) { %h } else { @loop(%n - 1, %w, tanh(nn.dense(nn.dense(%h, %w), transpose(%w)))) }
    }
    def @main(%n: int32, %w: ${w}, %h: ${h}) { @loop(%n, %w, %h) }`;
  await kernelCalls(
    source,
    [1, 2].map((seed) => [3, waves(seed, columns, 12), waves(5, rows, 12)]),
  );
  expect(inspect(source).text("tensor")).toContain("packed");
  expect(inspect(source, { expandWeights: false }).text("tensor")).not.toContain("packed");
});

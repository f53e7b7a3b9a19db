// Loops that come near the conditions of each rewrite, from both sides, held to the interpreter.
import fc from "fast-check";
import { test } from "vitest";
import { compile } from "../src/index.js";
import { expectClose, times, waves } from "./compiled.js";

const [MATRIX, ROW] = ["Tensor[(16, 16), float32]", "Tensor[(1, 16), float32]"];
const PARAMS = `%i: int32, %xs: List[${ROW}], %table: Tensor[(5, 1, 16), float32], %w: ${MATRIX}, %k: float32, %h: ${ROW}, %a: ${MATRIX}, %b: ${MATRIX}`;

/** The first is the likeliest, so that most loops keep some of the conditions. */
const mostly = (first: string, ...others: string[]) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(first) }, { weight: 2, arbitrary: fc.constantFrom(...others) });

const row = fc.constantFrom(
  "%x",
  "%h",
  "nn.dense(%x, %w)",
  "nn.dense(%h, tanh(%w * %k))",
  "nn.dense(tanh(nn.dense(%x, %w)), transpose(%w))",
  "nn.dense(take(%table, %i, axis=0), %w)",
  "nn.dense(take(%table, 4 - %i, axis=0) * %k, exp(%w))",
  "reshape(sum(%w, axis=[0]), newshape=[1, 16]) * %k",
);
const product = fc
  .tuple(row, row, fc.boolean())
  .map(([u, v, flips]) => `${flips ? "transpose" : ""}(transpose(${u}) * ${v})`);
const sum = (name: string) =>
  fc
    .tuple(
      mostly(
        "S + P",
        "S",
        "P + S + Q",
        "S + (P + %w)",
        "S + %a + P",
        "S * 0.5f + P",
        "if (%i == 3) { S } else { S + P }",
        "if (%i < 4) { S + P } else { S + Q }",
      ),
      product,
      product,
    )
    .map(([form, p, q]) => form.replaceAll("S", name).replaceAll("P", p).replaceAll("Q", q));
const turn = fc
  .tuple(
    mostly("%later", "@tl(Cons(%x, %later))", "@rev(%later)"),
    mostly("%w", "%w * 0.9f", "%w"),
    mostly("%k", "-%k"),
    mostly("A, B", "B, A", "A, %b"),
  )
  .map(([list, w, k, sums]) => `@loop(%i + 1, ${list}, %table, ${w}, ${k}, %next, ${sums})`);
const on = (call: string, a: string, b: string) => call.replace("A", a).replace("B", b);
const ending = fc.tuple(fc.nat(4), turn, turn).map(([form, first, second]) => {
  const call = on(first, "%c", "%d");
  return [
    call,
    call,
    `if (sum(%x) < 0f) { ${call} } else { ${on(second, "%c", "%d")} }`,
    `let %r = ${call}; ${on(second, "%r.1", "%r.2")}`,
    `let %r = ${call}; (%r.0 + %h, %r.1 + transpose(%x) * %r.0, %r.2)`,
  ][form]!;
});

const source = fc
  .tuple(row, row, sum("%a"), sum("%b"), ending, mostly("%a, %b", "%b, %a", "%a + %w, %b", "%a, %a", "%a + %b, %w"))
  .map(
    ([u, v, c, d, end, exit]) => `
    def @loop(${PARAMS}) -> (${ROW}, ${MATRIX}, ${MATRIX}) {
      match (%xs) {
        Nil => (%h, ${exit}),
        Cons(%x, %later) => { let %next = tanh(${u} + ${v}); let %c = ${c}; let %d = ${d}; ${end} }
      }
    }
    def @main(${PARAMS}) { (@loop(%i, %xs, %table, %w, %k, %h, %a, %b), %a) }`,
  );

test("random loops give what the interpreter gives", async () => {
  await fc.assert(
    fc.asyncProperty(source, fc.boolean(), async (text, partialEvaluation) => {
      const program = await compile(text, { threads: 1, partialEvaluation });
      const reference = await compile(text, { target: "interp" });
      const branches = /let %r = [^;]*; @loop/.test(text);
      for (const length of [0, branches ? 4 : 67, 3]) {
        const args = [
          -2,
          times(length, (i) => waves(i, 1, 16)),
          waves(1, 5, 1, 16),
          waves(length, 16, 16),
          0.5,
          waves(2, 1, 16),
          waves(3, 16, 16),
          waves(4, 16, 16),
        ];
        expectClose(program.run(args), reference.run(args));
      }
    }),
    { seed: 1, numRuns: 20, endOnFailure: true },
  );
});

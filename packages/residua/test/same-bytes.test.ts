import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

/** Between them they reach the partial evaluator, gradients, fusion, packed weights, sizes and the heap. */
const PROGRAMS = [
  `def @loss(%x: Tensor[(2, 5, 12, 12), float32], %w: Tensor[(9, 5, 3, 3), float32]) {
     sum(nn.softmax(tanh(nn.conv2d(%x, %w, padding=[1, 1]))) * 0.5f)
   }
   def @main(%x: Tensor[(2, 5, 12, 12), float32], %w: Tensor[(9, 5, 3, 3), float32]) { grad(@loss)(%x, %w) }`,
  `def @main(%x: Tensor[(n, 24), float32]) {
     let %w = reshape(sin(arange(stop=480, dtype="float32")), newshape=[20, 24]);
     nn.pad(nn.relu(nn.dense(%x, %w)), 0f, pad_width=[[1, 2], [0, 1]], pad_mode="edge")
   }`,
  `def @main(%xs: List[Tensor[(7), float32]], %k: float32) {
     @rev(@map(fn (%x: Tensor[(7), float32]) { exp(%x * %k) }, %xs))
   }`,
];

/** For each program in turn, a digest of its WebAssembly and one of its C, from one new process. */
function digestsOf(programs: readonly string[]): string[] {
  const script = `
    import { createHash } from "node:crypto";
    import { inspect } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
    const digest = (text) => createHash("sha256").update(text).digest("hex");
    for (const source of ${JSON.stringify(programs)})
      console.log(["wat", "c"].map((stage) => digest(inspect(source, { threads: 2 }).text(stage))).join());`;
  return execFileSync(process.execPath, ["--input-type=module", "--eval", script], { encoding: "utf8" })
    .trim()
    .split("\n");
}

test("a program gives the same code in a fresh process and after other programs", () => {
  const fresh = PROGRAMS.flatMap((source) => digestsOf([source]));
  expect(new Set(fresh).size).toBe(PROGRAMS.length);
  expect(digestsOf([...PROGRAMS.toReversed(), ...PROGRAMS])).toEqual([...fresh.toReversed(), ...fresh]);
});

import { describe, expect, test } from "vitest";
import { compile } from "../src/index.js";
import { compileAsWritten, floats, times } from "./compiled.js";

describe.each(["wasm", "c", "interp"] as const)("on %s", (target) => {
  test("one program serves every size, none included", async () => {
    const program = await compile(
      `def @main(%x: Tensor[(n, 2), float32], %w: Tensor[(2 * n), float32]) {
         let %y = reshape(%x, newshape=[-1]) * %w;
         (concatenate((%y, %w)), sum(%y))
       }`,
      { target },
    );
    for (const n of [1, 0, 300, 2]) {
      const x = times(2 * n, (i) => i);
      const w = x.map(() => 2);
      expect(program.run([floats(x, [n, 2]), floats(w)])).toEqual([
        floats([...x.map((v) => 2 * v), ...w]),
        2 * n * (2 * n - 1) + 0,
      ]);
    }
    expect(() => program.run([floats([1, 2], [1, 2]), floats([1, 2, 3])])).toThrow(/w/);
  });

  test("a size that two arguments disagree on is named", async () => {
    const program = await compile(
      "def @main(%a: Tensor[(n), float32], %b: List[Tensor[(n), float32]]) { @hd(%b) + %a }",
      { target },
    );
    expect(() => program.run([floats([1]), [floats([1]), floats([1, 2])]])).toThrow(
      "argument b[1]: expected shape [n], where n is 1 by argument a, got [2]",
    );
  });

  test("each value carries its own ? through loops, lists and cells", async () => {
    const program = await compileAsWritten(
      `def @grow(%n: int32, %x: Tensor[(?), float32], %all: ref(List[Tensor[(?), float32]])) -> Tensor[(?), float32] {
         ref_write(%all, Cons(%x, ref_read(%all)));
         if (%n == 0) { %x } else { @grow(%n - 1, concatenate((%x, %x + 1f)), %all) }
       }
       def @main(%n: int32, %x: Tensor[(1), float32]) {
         let %all: ref(List[Tensor[(?), float32]]) = ref(Nil);
         (@grow(%n, %x, %all), @nth(ref_read(%all), 1))
       }`,
      { target },
    );
    expect(program.run([2, floats([5])])).toEqual([floats([5, 6, 6, 7]), floats([5, 6])]);
  });

  test("a ? that does not fit where it is used is an error", async () => {
    const program = await compileAsWritten(
      `def @three(%x: Tensor[(3), float32]) { nn.dense(expand_dims(%x, axis=0), ones(shape=[1, 3], dtype="float32")) }
       def @main(%x: Tensor[(?), float32], %y: Tensor[(?), float32]) { @three(%x + %y) }`,
      { target },
    );
    expect(program.run([floats([1, 2, 3]), floats([1])])).toEqual(floats([9], [1, 1]));
    expect(() => program.run([floats([1, 2]), floats([1, 2, 3])])).toThrow(/do not broadcast/);
    expect(() => program.run([floats([1, 2]), floats([1, 2])])).toThrow(
      expect.objectContaining({ name: "ResiduaError" }),
    );
  });

  test("an extent may depend on data", async () => {
    const program = await compile(
      `def @main(%x: Tensor[(4), float32]) {
         let %count = sum(cast(%x > 0f, dtype="int32"));
         ones(%count, shape=[?], dtype="float32") * max(%x)
       }`,
      { target },
    );
    expect([program.run([floats([1, -1, 3, 0])]), program.run([floats([0, 0, 0, 0])])]).toEqual([
      floats([3, 3]),
      floats([]),
    ]);
  });
});

test("a size too large for memory is refused, and does not wrap", async () => {
  const program = await compile("def @main(%x: Tensor[(n, 1), float32]) { %x * transpose(%x) }");
  expect(() =>
    program.run([
      floats(
        times(65_536, () => 1),
        [65_536, 1],
      ),
    ]),
  ).toThrow(/out of memory/);
  expect(program.run([floats([3], [1, 1])])).toEqual(floats([9], [1, 1]));
  await expect(compile('def @main() { zeros(shape=[65536, 65536], dtype="float32") }')).rejects.toThrow(/at most \d+/);
});

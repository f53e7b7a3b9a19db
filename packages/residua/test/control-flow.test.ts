import { describe, expect, test } from "vitest";
import { compile } from "../src/index.js";
import { compileAsWritten, floats, times } from "./compiled.js";

/** Too little for even a byte a step, so a leak or a frame in a long loop runs out of memory. */
const memoryLimit = 200_000;

const RANGE = `def @range(%n: int32, %rest: List[int32]) -> List[int32] {
  if (%n == 0) { %rest } else { @range(%n - 1, Cons(%n, %rest)) }
}`;

describe.each(["wasm", "c"] as const)("on %s", (target) => {
  test("tail calls take no memory: to itself, mutual, and through closures", async () => {
    const program = await compileAsWritten(
      `def @even(%n: int32) -> bool { if (%n == 0) { True } else { @odd(%n - 1) } }
       def @odd(%n: int32) -> bool { if (%n == 0) { False } else { let %r = @even(%n - 1); let %s = %r; %s } }
       def @swap(%n: int32, %a: int32, %b: int32) -> (int32, int32) {
         if (%n == 0) { (%a, %b) } else { let %r = @swap(%n - 1, %b, %a + 1); (%r.0, %r.1) }
       }
       def @step(%n: int32, %total: int32, %k: fn(int32) -> int32) -> int32 {
         if (%n == 0) { %k(%total) } else { @run(fn (%more: int32) { @step(%n - 1, %total + %more, %k) }) }
       }
       def @run(%f: fn(int32) -> int32) -> int32 { %f(2) }
       def @main(%n: int32) { (@even(%n), @swap(%n, 0, 0), @step(%n, 0, fn (%t: int32) { %t + %n })) }`,
      { target, memoryLimit },
    );
    expect(program.run([1_000_001])).toEqual([false, [500_000, 500_001], 3_000_003]);
  });

  test("other recursion is as deep as memory allows, and long lists are freed without recursion", async () => {
    const program = await compileAsWritten(
      `${RANGE}
       def @total(%xs: List[int32]) -> int64 {
         match (%xs) { Nil => 0i64, Cons(%x, %rest) => cast(%x, dtype="int64") + @total(%rest) }
       }
       def @main(%n: int32) { (@hd(@range(%n, Nil)), @total(@map(fn (%x: int32) { %x * 2 }, @range(%n, Nil)))) }`,
      { target },
    );
    expect(program.run([300_000])).toEqual([1, 300_000n * 300_001n]);
  });

  test("what each step of a loop makes is freed, however it is shared", async () => {
    const source = `${RANGE}
      type Shape { Flat(Tensor[(3), float32]), Pair(Shape, Shape), Lazy(fn() -> Shape) }
      def @weigh(%s: Shape) -> Tensor[(3), float32] {
        match (%s) {
          Pair(Flat(%a), Flat(_)) => %a * 2f,
          Pair(%l, %r) => { let %a = @weigh(%l) * 0.5f; let %b = @weigh(%r); if (sum(%b) > 3f) { %a } else { %a + %b } },
          Flat(%t) => %t,
          Lazy(%f) => @weigh(%f()),
        }
      }
      def @loop(%n: int32, %x: Tensor[(3), float32], %last: ref(Shape)) -> Tensor[(3), float32] {
        if (%n == 0) { %x + @weigh(ref_read(%last)) } else {
          let %leaf = Flat(tanh(%x));
          let %unused = (@range(3, Nil), ref(%leaf));
          let %tree = Pair(Pair(%leaf, %leaf), Lazy(fn () { if (mod(%n, 2) == 0) { %leaf } else { Flat(%x) } }));
          ref_write(%last, %tree);
          @loop(%n - 1, @weigh(%tree), %last)
        }
      }
      def @main(%n: int32, %x: Tensor[(3), float32]) { @loop(%n, %x, ref(Flat(%x))) }`;
    const program = await compileAsWritten(source, { target, memoryLimit });
    const args = (n: number) => [n, floats([0.5, -1, 2])];
    const expected = (await compile(source, { target: "interp" })).run(args(9)) as { data: Float32Array };
    expect(program.run(args(9))).toMatchObject({ data: { ...Array.from(expected.data, (x) => expect.closeTo(x, 4)) } });
    expect(() => program.run(args(100_000))).not.toThrow();
  });

  test("an update in place never shows through another name", async () => {
    const program = await compileAsWritten(
      `def @add(%n: int32, %a: ref(Tensor[(2), float32]), %b: ref(Tensor[(2), float32]), %seen: List[Tensor[(2), float32]])
           -> List[Tensor[(2), float32]] {
         if (%n == 0) { Cons(ref_read(%b), %seen) } else {
           let %before = ref_read(%a);
           ref_write(%a, ref_read(%a) + 1f);
           ref_write(%b, ref_read(%b) * 2f);
           @add(%n - 1, %a, %b, if (%n == 2) { Cons(%before, %seen) } else { %seen })
         }
       }
       def @main(%x: Tensor[(2), float32]) { let %r = ref(%x); (@add(3, %r, %r, Nil), %x) }`,
      { target },
    );
    const list = {
      ctor: "Cons",
      fields: [floats([22, 30]), { ctor: "Cons", fields: [floats([4, 6]), { ctor: "Nil", fields: [] }] }],
    };
    const call = program.bind([floats([1, 2])]);
    expect([call.run(), call.run()]).toEqual(times(2, () => [list, floats([1, 2])]));
  });

  test("an accumulator in a loop needs memory for one copy", async () => {
    const program = await compileAsWritten(
      `def @fill(%n: int32, %t: Tensor[(30000), float32], %r: ref(Tensor[(30000), float32])) -> float32 {
         if (%n == 0) { sum(%t) + sum(ref_read(%r)) } else { ref_write(%r, ref_read(%r) + 2f); @fill(%n - 1, %t + 1f, %r) }
       }
       def @main(%n: int32) { @fill(%n, zeros(shape=[30000], dtype="float32"), ref(ones(shape=[30000], dtype="float32"))) }`,
      { target, memoryLimit: 300_000 },
    );
    expect(program.run([10])).toBe(30000 * 31);
  });

  test("cycles are reclaimed between runs", async () => {
    const program = await compileAsWritten(
      `def @main(%x: int32) {
         let %knot = ref(fn (%n: int32) { %n });
         ref_write(%knot, fn (%n: int32) { if (%n == 0) { %x } else { 1 + ref_read(%knot)(%n - 1) } });
         ref_read(%knot)(3)
       }`,
      { target, memoryLimit },
    );
    expect(times(20_000, (i) => program.run([i])).at(-1)).toBe(20_002);
  });

  test("a failed match? and exhausted memory are errors that the program survives", async () => {
    const program = await compileAsWritten(
      `def @depth(%n: int32) -> int32 { if (%n == 0) { 0 } else { 1 + @depth(%n - 1) } }
       def @main(%xs: List[int32]) {
         match? (%xs) { Cons(%n, _) => @depth(%n) }
       }`,
      { target, memoryLimit },
    );
    expect(() => program.run([[]])).toThrow(/^line 3, column \d+: no clause of this match\? fits/);
    expect(() => program.run([[-1]])).toThrow(/out of memory: a run may use at most 200000 bytes/);
    expect(program.run([[5]])).toBe(5);
  });

  test("a recursive function takes and gives more values than fit in registers", async () => {
    const names = times(70, (i) => `%p${i}`);
    const tuple = `(${names.map(() => "int32")})`;
    const program = await compileAsWritten(
      `def @turn(%n: int32, ${names.map((name) => `${name}: int32`)}) -> ${tuple} {
         if (%n == 0) { (${names}) } else { if (%n > 2) { @turn(%n - 1, ${names.slice(1)}, %p0) } else {
           let %r = @turn(%n - 1, ${names.slice(1)}, %p0);
           (${times(70, (i) => `%r.${i} + %p${i}`)})
         } }
       }
       def @main(%n: int32) { @turn(%n, ${times(70, (i) => i)}) }`,
      { target },
    );
    expect(program.run([5])).toEqual(times(70, (i) => ((i + 5) % 70) + ((i + 4) % 70) + ((i + 3) % 70)));
  });
});

describe("engine limits", () => {
  test("10,000 parameters", async () => {
    const sums = times(10_000, (i) => `let %s${i + 1} = %s${i} + %p${i};`).join("\n");
    const program = await compileAsWritten(
      `def @main(${times(10_000, (i) => `%p${i}: int32`)}) { let %s0 = 0; ${sums} %s10000 }`,
    );
    expect(program.run(times(10_000, (i) => i))).toBe(49_995_000);
  });

  test("a long chain of functions", async () => {
    const chain = times(1500, (i) => `def @f${i + 1}(%x: int32) -> int32 { @f${i}(%x) + ${i % 2} }`).join("\n");
    const program = await compileAsWritten(
      `def @f0(%x: int32) -> int32 { %x }\n${chain}\ndef @main(%x: int32) { @f1500(%x) }`,
    );
    expect(program.run([7])).toBe(757);
  });

  test("deep nesting around a recursive call", async () => {
    const open = times(1000, (i) => `1 + if (%depth > ${i}) {`).join("\n");
    const program = await compileAsWritten(
      `def @main(%depth: int32) -> int32 { ${open} @main(%depth - 1000) ${"} else { 0 }".repeat(1000)} }`,
    );
    expect([0, 999, 3456].map((depth) => program.run([depth]))).toEqual([1, 1000, 3457]);
  });

  test("a long chain of closures, each holding the one before", async () => {
    const links = times(600, (i) => `let %k${i + 1} = fn (%y: int32) { %k${i}(%y + %x * ${i}) - 1 };`).join("\n");
    const program = await compileAsWritten(
      `def @main(%x: int32) { let %k0 = fn (%y: int32) { %y }; ${links} @id(%k600)(0) }`,
    );
    expect(program.run([2])).toBe(600 * 599 - 600);
  });
});

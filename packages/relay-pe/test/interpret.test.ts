import { expect, test } from "vitest";
import { interpret } from "../src/index.js";
import { floats, int, list, load, messageOf, operators, run } from "./modules.js";

test("effects happen from left to right, and closures share cells", () => {
  const module = load(`def @main() {
    let %log = ref(0);
    let %note = fn(%digit: int32) { ref_write(%log, ref_read(%log) * 10 + %digit); %digit };
    let %pair = (%note(1) - %note(2), %note(3));
    (%pair, ref_read(%log))
  }`);
  expect(run(module)).toEqual([[int(-1), int(3)], int(123)]);
});

test("tail calls use no frames, and other calls no call stack", () => {
  const loop = load("def @main(%n: int32) -> int32 { if (%n == 0) { 7 } else { @main(%n - 1) } }");
  expect(run(loop, int(1_100_000))).toEqual(int(7));
  const items = list(Array.from({ length: 100_000 }, () => int(2)));
  expect(run(load("def @main(%items: List[int32]) { @foldr(fn(%a, %b) { %a + %b }, 0, %items) }"), items)).toEqual(
    int(200_000),
  );
});

test("endless recursion meets a stated limit", () => {
  const module = load("def @main() -> int32 { 1 + @main() }");
  expect(messageOf(interpret(module, [], { operators }))).toContain("1000000 unfinished calls");
  expect(messageOf(interpret(module, [], { operators, maxSteps: 50 }))).toContain("within 50 steps");
});

test("arguments settle named dimensions, and must agree on them", () => {
  const module = load(
    'def @main(%a: Tensor[(n), float32], %b: Tensor[(n), float32]) { %a + %b + ones(shape=[n], dtype="float32") }',
  );
  expect(run(module, floats(1, 2), floats(3, 4))).toEqual(floats(5, 7));
  expect(messageOf(interpret(module, [floats(1, 2), floats(3)], { operators }))).toBe(
    "%b: expected Tensor[(n), float32], but got a float32 tensor of shape (1)",
  );
});

test("a `?` is checked where it meets a stated extent", () => {
  const module = load("def @main(%v: Tensor[(?), float32]) { let %two: Tensor[(2), float32] = %v; %two }");
  expect(run(module, floats(1, 2))).toEqual(floats(1, 2));
  expect(() => run(module, floats(1, 2, 3))).toThrow("expected Tensor[(2), float32]");
});

test("an extent that is derived from a later argument is checked too", () => {
  const module = load("def @main(%w: Tensor[(2 * n), float32], %x: Tensor[(n), float32]) { (%w, %x) }");
  expect(messageOf(interpret(module, [floats(1, 2, 3), floats(1)], { operators }))).toContain("%w: expected");
});

import { orRefuse, printType, typeOfFunc } from "@residua/ir-core";
import { expect, test } from "vitest";
import { bindConstants, monomorphise, type Value } from "../src/index.js";
import { checked, count, evaluated, floats, int, list, load, messageOf, run } from "./modules.js";

test("generic functions, global and local, get a copy for each use", () => {
  const module = load(`def @main(%n: int32, %v: Tensor[(2), float32]) {
    let %swaps = fn[A, B](%k: int32, %a: A, %b: B) -> int32 { if (%k == 0) { %n } else { 1 + %swaps(%k - 1, %b, %a) } };
    (@id(%n), @id(%v), @id(%n), %swaps(3, %n, %v))
  }`);
  const plain = checked(orRefuse(monomorphise(module)));
  expect([...plain.functions.keys()].sort()).toEqual(["id", "id_2", "main"]);
  expect(count(plain, "instantiate")).toBe(0);
  expect(run(plain, int(4), floats(1, 2))).toEqual([int(4), floats(1, 2), int(4), int(7)]);
});

test("recursion at ever larger types is refused by name", () => {
  const module = load(`
    def @nest[A](%n: int32, %x: A) -> int32 { if (%n == 0) { 0 } else { @nest(%n - 1, (%x, %x)) + @nest(%n - 1, Some(%x)) } }
    def @main(%n: int32) { @nest(%n, 0) }`);
  expect(messageOf(monomorphise(module))).toContain("@nest calls itself at ever larger types");
});

const bound = (source: string, values: Record<string, Value>) =>
  bindConstants(load(source), new Map(Object.entries(values)));

test("constants leave the signature, and fix the dimensions that they name", () => {
  const source =
    "def @main(%w: Tensor[(n), float32], %x: Tensor[(n), float32], %ks: List[int32]) { (%w * %x, @sum(%ks)) }";
  const module = evaluated(checked(orRefuse(bound(source, { w: floats(2, 3), ks: list([int(1), int(5)]) }))));
  expect(printType(typeOfFunc(module.functions.get("main")!))).toBe(
    "fn(Tensor[(2), float32]) -> (Tensor[(2), float32], int32)",
  );
  expect(run(module, floats(1, 10))).toEqual([floats(2, 30), int(6)]);
  expect(count(module, "call", "match")).toBe(0);
});

test("a constant holds only for the first call of a recursive @main", () => {
  const source = "def @main(%n: int32, %x: int32) -> int32 { if (%n == 0) { %x } else { @main(%n - 1, %x * %n) } }";
  expect(run(checked(orRefuse(bound(source, { n: int(4) }))), int(1))).toEqual(int(24));
});

test("a wrong constant is refused with its name", () => {
  const source = "def @main(%ks: List[int32]) { %ks }";
  expect(messageOf(bound(source, { k: int(1) }))).toBe("@main has no parameter %k; it has ks");
  expect(messageOf(bound(source, { ks: list([floats(1)]) }))).toContain("%ks: expected int32");
});

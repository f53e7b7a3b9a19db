import { describe, expect, test } from "vitest";
import { checkModule, orRefuse, PRELUDE_FUNCTIONS, printModule, printType, typesInText } from "../src/index.js";
import { RULES, refusal, resultType, typed } from "./relay.js";

const GOOD: [text: string, type: string][] = [
  ["def @main() { (@id(1), @id(1f)) }", "(int32, float32)"],
  ["def @main() { let %pair = fn[A](%x: A) { (%x, %x) }; (%pair(1), %pair(True)) }", "((int32, int32), (bool, bool))"],
  ["def @main() { @twice(2f) } def @twice(%x) { %x + %x }", "float32"],
  ["def @main() { let %r = ref(Nil); ref_write(%r, Cons(1i64, Nil)); ref_read(%r) }", "List[int64]"],
  ["def @main() { @map(Some, Cons(1, Nil)) }", "List[Option[int32]]"],
  ["def @main(%n: int) { let %f = fn(%i) { if (%i < 1) { 1f } else { %f(%i - 1) } }; %f(%n) }", "float32"],
  ["def @main() { grad(fn(%x: float32, %n: int) { %x }) }", "fn(float32, int32) -> (float32, (float32, int32))"],
  ["def @main(%x: Tensor[(n, 2 * n + 1), float32]) { -%x }", "Tensor[(n, 2 * n + 1), float32]"],
  ["def @main(%a: Tensor[(2), int8], %b: Tensor[(?), int8]) { if (True) { %a } else { %b } }", "Tensor[(?), int8]"],
  ["type List[T] { Nil, Cons(T, List[T]) } def @main() { @rev(Cons(1, Nil)) }", "List[int32]"],
  ["type List { One } def @length(%x: List) { 1f } def @main() { @length(One) }", "float32"],
  [
    "def @main(%o: Option[int]) { match (%o, %o) { (Some(%x), _) => %x, (_, Some(%y)) => %y, (None, None) => 0 } }",
    "int32",
  ],
  ["def @main(%o: Option[int]) { match? (%o) { Some(%x) => %x } }", "int32"],
];

describe.each(GOOD)("%s", (text, type) => {
  test(`is ${type}`, () => {
    expect(resultType(text)).toBe(type);
  });

  test("passes the checker, and prints as a program that prints the same", () => {
    const module = typed(text);
    orRefuse(checkModule(module, RULES));
    expect(printModule(typed(printModule(module)))).toBe(printModule(module));
  });
});

test.each(Object.keys(PRELUDE_FUNCTIONS))("the prelude's @%s is well typed", (name) => {
  expect(refusal(`def @${name}${PRELUDE_FUNCTIONS[name]}`)).toBe("");
});

test.each([
  ["def @main() {\n  1 + 1f\n}", "2:5: add needs equal types"],
  ["def @main() { if (1) { 1 } else { 2 } }", "a condition must be a bool of rank 0, not int32"],
  ["def @main() { if (True) { 1 } else { 2f } }", "this branch gives float32, but an earlier one gives int32"],
  ["def @f[A](%x: A) -> int32 { %x }", "must return int32, but its body gives A"],
  ["def @f[A](%x: A) { %x + %x }", "add takes tensors, not a value of type A"],
  ["def @main() { let %f = fn(%x) { %x }; (%f(1), %f(1f)) }", "argument 1 of %f must be int32, not float32"],
  ["def @main() { let %f = fn(%x) { %x(%x) }; 1 }", "would have to contain itself"],
  ["def @main() { let %r = ref(1); ref_write(%r, 1f) }", "the cell holds int32, not float32"],
  ["def @main() { (1, 2).2 }", "has no field 2"],
  ["def @main() { ad(1, 2) }", "there is no operator ad"],
  ["def @main(%x) { %x + %x }", "add an annotation"],
  ["def @main(%l: List[int]) { match (%l) { Nil => 0, Cons(_, Nil) => 1 } }", "no clause covers Cons(_, Cons(_, _))"],
  ["def @main(%a: Tensor[(2), int8], %b: Tensor[(3), int8]) { if (True) { %a } else { %b } }", "this branch gives"],
])("refuses %j", (text, message) => {
  expect(refusal(text)).toContain(message);
});

test("the checker finds a local that is bound twice", () => {
  const module = typed("def @main(%x: int) { %x + 1 }");
  const main = module.functions.get("main")!;
  const body = { ...main.body, bindings: [...main.body.bindings, ...main.body.bindings] };
  expect(() => orRefuse(checkModule({ ...module, functions: new Map([["main", { ...main, body }]]) }, RULES))).toThrow(
    "bound twice",
  );
});

test("an editor gets the type at each place", () => {
  const text = "def @main(%x: float32) { let %y = %x < 1f; %y }";
  const types = orRefuse(typesInText(text, RULES));
  const at = (part: string) => printType(types.find(({ span }) => span.column === text.lastIndexOf(part) + 1)!.type);
  expect([at("%x"), at("<"), at("%y")]).toEqual(["float32", "bool", "bool"]);
});

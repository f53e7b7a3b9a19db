import { expect, test } from "vitest";
import { removeDeadCode } from "../src/index.js";
import { bool, checked, count, int, list, load, residualOf, run } from "./modules.js";

const cleaned = (source: string) => checked(removeDeadCode(load(source)));

test.each([
  ["directly", "ref_write(%cell, 2)"],
  ["in a function whose result is unused", "@set(%cell)"],
  ["in a branch", "if (%flag) { ref_write(%cell, 2) } else { () }"],
  ["through an alias", "ref_write(if (%flag) { %cell } else { ref(0) }, 2)"],
  ["through a tuple", "ref_write((0, %cell).1, 2)"],
  ["through a data type", "ref_write(@hd(Cons(%cell, Nil)), 2)"],
  ["through another cell", "ref_write(ref_read(ref(%cell)), 2)"],
  ["in a closure that is chosen at run time", "(if (%flag) { fn() { @set(%cell) } } else { fn() { () } })()"],
])("a write %s is kept and seen", (_, write) => {
  const source = `def @set(%c: ref(int32)) { ref_write(%c, 2) } def @main(%flag: bool) { let %cell = ref(1); ${write}; ref_read(%cell) }`;
  expect(run(cleaned(source), bool(true))).toEqual(int(2));
  residualOf(source, [[bool(true)], [bool(false)]]);
});

test("a cell that is never read goes, with its writes and the loop that makes them", () => {
  const module = cleaned(`
    def @log(%n: int32, %cell: ref(int32)) -> () { if (%n > 0) { ref_write(%cell, %n * %n); @log(%n - 1, %cell) } else { () } }
    def @main(%n: int32) { @log(%n, ref(0)); %n }`);
  expect([...module.functions.keys()]).toEqual(["main"]);
  expect(count(module)).toBe(0);
});

test("a write goes if the next one hides it", () => {
  const module = cleaned(
    "def @main(%n: int32) { let %c = ref(0); ref_write(%c, %n * %n); ref_write(%c, %n); ref_read(%c) }",
  );
  expect([count(module, "refWrite"), count(module, "op")]).toEqual([1, 0]);
});

test("a match that can fail stays, although its value is unused", () => {
  const source = "def @main(%items: List[int32]) { @hd(%items); 0 }";
  expect(() => run(residualOf(source, []), list([]))).toThrow("no clause");
});

test("a tail call whose result is unused stays a tail call", () => {
  const module = cleaned(`
    def @loop(%n: int32, %cell: ref(int32)) -> int32 { if (%n > 0) { ref_write(%cell, %n); @loop(%n - 1, %cell) } else { 5 } }
    def @main(%n: int32) { let %cell = ref(0); @loop(%n, %cell); ref_read(%cell) }`);
  expect(run(module, int(550_000))).toEqual(int(1));
});

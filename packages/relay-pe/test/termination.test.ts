import { orRefuse, printModule } from "@residua/ir-core";
import { expect, test } from "vitest";
import { type Budgets, bindConstants, printTrace, type Trace, type TraceNode } from "../src/index.js";
import { bool, count, evaluated, floats, int, list, load, residualOf, run } from "./modules.js";

const STAMPS_ALONE = { freeSteps: 0 };

function traceOf(source: string, budgets: Partial<Budgets> = {}): Trace {
  let trace!: Trace;
  evaluated(load(source), budgets, (found) => {
    trace = found;
  });
  return trace;
}

/** The calls of `callee` in `@main`, outermost first. */
function callsOf(trace: Trace, callee: string): TraceNode[] {
  const flat = (node: TraceNode): TraceNode[] => [node, ...node.children.flatMap(flat)];
  return trace.functions[0]!.calls.flatMap(flat).filter((node) => node.callee === callee);
}

test("stamps that go (1, 1), (0, 2), (2, 1), (1, 3) stop at the third call", () => {
  const trace = traceOf(
    `def @seesaw(%a: int32, %b: int32) -> int32 {
       if (%a == 0) { @seesaw(2, %b - 1) } else { @seesaw(%a - 1, %b + %a) }
     }
     def @main() { @seesaw(1, 1) }`,
    STAMPS_ALONE,
  );
  const calls = callsOf(trace, "@seesaw");
  expect(calls.map(({ stamps }) => stamps.slice(1))).toEqual([
    [1, 1],
    [0, 2],
    [2, 1],
  ]);
  expect(calls[2]).toMatchObject({ unfolded: false, reason: expect.stringContaining("no stamp fell") });
  expect(calls[2]!.minimum!.slice(1)).toEqual([0, 1]);
});

test("creation times that fall by turns stop at the third call too", () => {
  const trace = traceOf(
    `type Nat { Z, S(Nat) }
     def @seesaw(%left: bool, %a: Nat, %b: Nat) -> Nat {
       if (%left) { match %a { S(%less) => @seesaw(False, %less, S(S(%b))), Z => %b } }
       else { match %b { S(%less) => @seesaw(True, S(S(%a)), %less), Z => %a } }
     }
     def @main() { @seesaw(True, S(Z), S(Z)) }`,
    STAMPS_ALONE,
  );
  const calls = callsOf(trace, "@seesaw");
  expect(calls).toHaveLength(3);
  expect(calls[2]).toMatchObject({ unfolded: false, reason: expect.stringContaining("no stamp fell") });
});

test("structural recursion unfolds by its stamps alone", () => {
  const source =
    "def @main(%x: int32) { @foldr(fn(%a, %b) { %a - %b }, 0, @rev(Cons(%x, Cons(2, Cons(%x * 3, Nil))))) }";
  expect(count(residualOf(source, [[int(5)]], STAMPS_ALONE), "call", "match", "construct")).toBe(0);
});

test("a tape of closures from one lambda unfolds by the closures' own stamps", () => {
  const source = `
    def @record(%n: int32, %tape: ref(fn() -> ()), %total: ref(int32)) -> () {
      if (%n == 0) { () } else {
        let %earlier = ref_read(%tape);
        ref_write(%tape, fn() { ref_write(%total, ref_read(%total) * 3 + %n); %earlier() });
        @record(%n - 1, %tape, %total)
      }
    }
    def @main(%x: int32) {
      let %tape = ref(fn() { () });
      let %total = ref(%x);
      @record(8, %tape, %total);
      ref_read(%tape)();
      ref_read(%total)
    }`;
  const residual = residualOf(source, [[int(1)]], STAMPS_ALONE);
  expect(count(residual)).toBe(count(residual, "op"));
});

const COUNT_UP =
  "def @up(%i: int32, %n: int32, %x: int32) -> int32 { if (%i < %n) { @up(%i + 1, %n, %x * 3 + %i) } else { %x } }";

test("counting up runs at compile time while the budget lasts", () => {
  expect(count(residualOf(`${COUNT_UP} def @main() { @up(0, 1000, 1) }`, [[]]))).toBe(0);
  expect(count(residualOf(`${COUNT_UP} def @main(%x: int32) { @up(0, 1000, %x) }`, [[int(2)]]), "call")).toBe(0);
});

test.each([
  ["a long count", `${COUNT_UP} def @main(%x: int32) { @up(0, 1000000000, %x) }`],
  ["a static count", `${COUNT_UP} def @main() { @up(0, 1000000000, 1) }`],
  [
    "fib(40)",
    "def @fib(%n: int32) -> int32 { if (%n < 2) { %n } else { @fib(%n - 1) + @fib(%n - 2) } } def @main() { @fib(40) }",
  ],
  [
    "work on the way back",
    "def @f(%n: int32, %x: int32) -> int32 { if (%n == 0) { %x } else { @f(%n - 1, %x) * %x + 1 } } def @main(%x: int32) { @f(5000, %x) }",
  ],
  [
    "both arms of a run-time if",
    "def @f(%n: int32, %x: int32) -> int32 { if (%n == 0) { %x } else if (%x < 0) { @f(%n - 1, %x + 1) } else { @f(%n - 1, %x - 2) } } def @main(%x: int32) { @f(40, %x) }",
  ],
  [
    "a thousand products of matrices",
    "def @main(%x: Tensor[(64, 64), float32]) { @iterate(fn(%h) { tanh(nn.dense(%h, %x)) }, 1000)(%x) }",
  ],
  ["a growing list", "def @f(%l: List[int32]) -> int32 { @f(Cons(1, %l)) } def @main() { @f(Nil) }"],
  ["a growing function", "def @f(%g: fn(int32) -> int32) -> int32 { @f(@compose(%g, %g)) } def @main() { @f(@id) }"],
  [
    "closures that make closures",
    "type S { Next(int32, fn() -> S) } def @from(%n: int32) -> S { Next(%n, fn() { @from(%n + 1) }) } def @at(%s: S, %i: int32) -> int32 { match %s { Next(%n, %rest) => if (%i > 0) { @at(%rest(), %i - 1) } else { %n } } } def @main(%i: int32) { @at(@from(0), %i) }",
  ],
  ["a huge constant", 'def @main() { sum(zeros(shape=[100000, 100000], dtype="float32")) }'],
])("%s leaves a small program", (_, source) => {
  expect(count(evaluated(load(source)))).toBeLessThan(30);
});

test("calls that double at each level, with no recursion, stay calls", () => {
  const levels = Array.from({ length: 40 }, (_, i) => `def @f${i + 1}(%x: int32) { @f${i}(@f${i}(%x)) }`);
  const source = `def @f0(%x: int32) { %x * %x + 1 } ${levels.join("\n")} def @main(%x: int32) { @f40(%x) }`;
  expect(count(evaluated(load(source), { size: 64 }))).toBeLessThan(100);
});

test("a continuation that grows under run-time control becomes a closure", () => {
  const source = `
    def @fib(%n: int32, %k: fn(int32) -> int32) -> int32 {
      if (%n < 2) { %k(%n) } else { @fib(%n - 1, fn(%a) { @fib(%n - 2, fn(%b) { %k(%a + %b) }) }) }
    }
    def @main(%n: int32) { @fib(%n, @id) }`;
  expect(count(residualOf(source, [[int(9)]]))).toBeLessThan(30);
});

test("filtering a known list by a run-time test stays linear", () => {
  const items = (element: (i: number) => string) =>
    Array.from({ length: 60 }, (_, i) => i).reduce((rest, i) => `Cons(${element(i)}, ${rest})`, "Nil");
  for (const element of [(i: number) => `${i}`, (i: number) => `%x + ${i}`]) {
    const source = `def @main(%x: int32) { @filter(fn(%v) { mod(%v, %x) == 0 }, ${items(element)}) }`;
    expect(count(residualOf(source, [[int(7)]]))).toBeLessThan(60 * 20);
  }
});

test("a search of a long known list does not nest as deeply as the list is long", () => {
  const source = `
    def @has(%items: List[int32], %x: int32) -> bool {
      match %items { Cons(%item, %rest) => if (%item == %x) { True } else { @has(%rest, %x) }, Nil => False }
    }
    def @main(%items: List[int32], %x: int32) { @has(%items, %x) }`;
  const items = list(Array.from({ length: 5000 }, (_, i) => int(i)));
  const residual = evaluated(orRefuse(bindConstants(load(source), new Map([["items", items]]))));
  expect(count(residual, "match", "construct")).toBe(0);
  expect(run(load(printModule(residual)), int(4999))).toEqual(bool(true));
});

test("a failure in a branch that is not taken is no error", () => {
  const source = `def @main(%fails: bool, %v: Tensor[(?), float32]) {
    let %three: Tensor[(?), float32] = ones(shape=[3], dtype="float32");
    if (%fails) { let %none: List[int32] = Nil; (@hd(%none), %three + ones(shape=[2], dtype="float32")) } else { (1 / 0, %v + 1f) }
  }`;
  const residual = residualOf(source, [[bool(false), floats(1, 2)]]);
  expect(() => run(residual, bool(true), floats(1, 2))).toThrow("no clause");
});

test("long programs and lists need no call stack", () => {
  const length = 12_000;
  const cells = Array.from({ length }, (_, i) => `let %l${i + 1} = Cons(%x + ${i}, %l${i});`).join("\n");
  const source = `def @main(%x: int32, %rest: List[int32]) { let %l0 = Nil; ${cells} (@foldr(fn(%a, %b) { %a - %b }, 0, %l${length}), @length(%rest)) }`;
  const residual = residualOf(source, [[int(1), list(Array.from({ length }, () => int(0)))]]);
  expect(count(residual, "construct")).toBe(0);
});

test("the trace says why each call stays", () => {
  const text = printTrace(traceOf(`${COUNT_UP}\ndef @main(%n: int32) { @up(0, %n, 1) }`));
  expect(text).toMatch(
    /@up at 2:\d+ stamps \(\d+, 0, 0, 1\): calls @up\w*, because it recurses under run-time control/,
  );
  expect(text).toMatch(/stamps \(\d+, 1, 0, 3\) minimum \(\d+, 0, 0, 1\)/);
});

test("static data that a loop needs at run time is built once, outside it", () => {
  const table = Array.from({ length: 20 }, (_, i) => i).reduce((rest, i) => `Cons(${i}, ${rest})`, "Nil");
  const source = `
    def @loop(%n: int32, %table: List[int32], %use: fn(List[int32]) -> int32) -> int32 {
      if (%n == 0) { 0 } else { %use(%table) + @loop(%n - 1, %table, %use) }
    }
    def @main(%n: int32) { @loop(%n, ${table}, if (%n > 2) { @sum } else { @length }) }`;
  const residual = residualOf(source, [[int(3)]]);
  const main = new Map([["main", residual.functions.get("main")!]]);
  expect(count({ ...residual, functions: main }, "construct")).toBe(21);
  expect(count(residual, "construct")).toBe(21);
});

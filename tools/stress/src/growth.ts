// How the partial evaluator's time grows with programs of several shapes.
import { inferTypes, orRefuse, parseModule, tensorOfElements } from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import { bindConstants, partiallyEvaluate, removeDeadCode, type Value } from "@residua/relay-pe";

interface Shape {
  readonly source: string;
  readonly constant?: Value;
}

const SIZE = 100_000;

const lines = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");
const main = (body: string) => `def @main(%x0: int32) {\n${body}\n}`;
const integer = (value: number) => tensorOfElements("int32", [], [value]);

function knownList(length: number): Value {
  let list: Value = { ctor: "Nil", fields: [] };
  for (let i = 0; i < length; i++) list = { ctor: "Cons", fields: [integer(i), list] };
  return list;
}

const knownTree = (leaves: number, first = 0): Value =>
  leaves === 1
    ? { ctor: "Leaf", fields: [integer(first)] }
    : {
        ctor: "Fork",
        fields: [knownTree(leaves >> 1, first), knownTree(leaves - (leaves >> 1), first + (leaves >> 1))],
      };

/** Each has about `n` bindings or cells. */
const SHAPES: Readonly<Record<string, (n: number) => Shape>> = {
  operators: (n) => ({ source: main(`${lines(n, (i) => `let %x${i + 1} = %x${i} * %x0;`)} %x${n}`) }),
  branches: (n) => ({
    source: main(
      `${lines(n / 4, (i) => `let %x${i + 1} = if (%x${i} < %x0) { %x${i} + 1 } else { %x0 * %x${i} };`)} %x${n / 4}`,
    ),
  }),
  functions: (n) => ({
    source: `def @f0(%x: int32) { %x }\n${lines(n / 2, (i) => `def @f${i + 1}(%x: int32) { @f${i}(%x) * %x }`)}\n${main(`@f${n / 2}(%x0)`)}`,
  }),
  "writes under branches": (n) => ({
    source: main(
      `let %r = ref(%x0); ${lines(n / 5, (i) => `if (%x0 < ${i}) { ref_write(%r, ref_read(%r) * %x0) } else { () };`)} ref_read(%r)`,
    ),
  }),
  "a tape of closures": (n) => ({
    source: main(`let %r = ref(%x0); let %k0 = fn() { () };
      ${lines(n / 5, (i) => `let %k${i + 1} = fn() { ref_write(%r, ref_read(%r) * %x0); %k${i}() };`)} %k${n / 5}(); ref_read(%r)`),
  }),
  "a list of unknown items": (n) => ({
    source: main(
      `let %l0 = Nil; ${lines(n, (i) => `let %l${i + 1} = Cons(%x0, %l${i});`)} @foldr(fn(%a, %b) { %a * %b }, 1, @rev(%l${n}))`,
    ),
  }),
  "a constant list": (n) => ({
    source:
      "def @main(%data: List[int32], %x: int32) { @foldl(fn(%a, %b) { %a * %b }, 1, @map(fn(%k) { %k + %x }, %data)) }",
    constant: knownList(n),
  }),
  "a constant list, filtered": (n) => ({
    source: "def @main(%data: List[int32], %x: int32) { @filter(fn(%k) { %k < %x }, %data) }",
    constant: knownList(n),
  }),
  "a constant tree": (n) => ({
    source: `type T { Leaf(int32), Fork(T, T) }
      def @walk(%t: T, %x: int32) -> int32 { match %t { Leaf(%k) => %k * %x, Fork(%a, %b) => @walk(%a, %x) - @walk(%b, %x) } }
      def @main(%data: T, %x: int32) { @walk(%data, %x) }`,
    constant: knownTree(n / 2),
  }),
};

/** The processor time of evaluation and dead-code removal, as the least of `rounds`. */
function milliseconds({ source, constant }: Shape, rounds: number): number {
  const typed = orRefuse(inferTypes(orRefuse(parseModule(source)), typeRules(OPERATORS)));
  const module = orRefuse(bindConstants(typed, new Map(constant ? [["data", constant]] : [])));
  const times = Array.from({ length: rounds }, () => {
    const start = process.cpuUsage();
    removeDeadCode(orRefuse(partiallyEvaluate(module, { operators: OPERATORS })));
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  });
  return Math.min(...times);
}

export function printGrowth(): void {
  for (const [name, shape] of Object.entries(SHAPES)) {
    const [small, large] = [milliseconds(shape(SIZE / 10), 3), milliseconds(shape(SIZE), 2)];
    console.log(
      `${name.padEnd(28)} ${small.toFixed(0)} ms, then ${large.toFixed(0)} ms: ${(large / small).toFixed(1)} times`,
    );
  }
}

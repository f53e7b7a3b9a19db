import { type Module, parseModule } from "@residua/ir-core";
import { OPERATORS } from "@residua/ops";
import type { Value } from "@residua/relay-pe";
import * as E from "fp-ts/lib/Either.js";
import { describe, expect, test } from "vitest";
import { expandGradients } from "../src/index.js";
import { expectDerivatives } from "./finite-differences.js";
import { floatsOf, integer, list, load, real, runner, tensorOf, vector } from "./programs.js";

const V = "Tensor[(2), float64]";
const ANY = "Tensor[(?), float64]";
const [u, v, w] = [vector(0.3, -0.7), vector(0.9, 0.4), vector(-0.2, 0.6)];
const counts = (...args: Value[]) => [0, 1, 4].map((n) => [...args, integer(n)]);
const leaf = (value: Value): Value => ({ ctor: "Leaf", fields: [value] });
const node = (...fields: Value[]): Value => ({ ctor: "Node", fields });
const TREE = `type Tree { Leaf(${V}), Node(Tree, Tree) }`;
const TREES = [leaf(u), node(node(leaf(u), leaf(v)), leaf(w))];

const PROGRAMS: Record<string, readonly [source: string, runs: readonly Value[][]]> = {
  "nested tuples with integer leaves": [
    `def @f(%p: (${V}, (int32, float64)), %unused: ${V}) { (%p.0 * %p.1.1, (%p.1.0, sin(%p.1.1))) }`,
    [[[u, [integer(3), real(0.5)]], v]],
  ],
  "branches that change different adjoints": [
    `def @f(%a: ${V}, %b: ${V}, %n: int32) {
       let %c = if (%n < 1) { %a * %a } else if (%n < 2) { sin(%b) } else { zeros_like(%a) };
       %c * %b
     }`,
    counts(u, v),
  ],
  "a loop that swaps its arguments": [
    `def @f(%a: ${V}, %b: ${V}, %n: int32) { if (%n <= 0) { %a } else { @f(sin(%b) * %a, %a, %n - 1) } }`,
    counts(u, v),
  ],
  "a loop with two ways round": [
    `def @f(%a: ${V}, %w: ${V}, %n: int32) {
       if (%n <= 0) { %a * %w } else if (mod(%n, 2) == 0) { @f(%a * %w, %w, %n - 1) } else { @f(cos(%a), %w, %n - 1) }
     }`,
    counts(u, v),
  ],
  "nested loops over one weight": [
    `def @inner(%a: ${V}, %w: ${V}, %n: int32) { if (%n <= 0) { %a } else { @inner(sin(%a * %w), %w, %n - 1) } }
     def @f(%a: ${V}, %w: ${V}, %n: int32) { if (%n <= 0) { %a } else { @f(@inner(%a, %w, %n) + %w, %w, %n - 1) } }`,
    counts(u, v),
  ],
  "one value passed as two weights": [
    `def @loop(%a: ${V}, %p: ${V}, %q: ${V}, %n: int32) {
       if (%n <= 0) { %a } else { @loop(sin(%a * %p) + %q, %p, %q, %n - 1) }
     }
     def @f(%w: ${V}, %n: int32) { @loop(%w, %w, %w, %n) * %w }`,
    counts(u),
  ],
  "mutual recursion": [
    `def @g(%a: ${V}, %w: ${V}, %n: int32) -> ${V} { @f(%a * %w, %w, %n - 1) * %w }
     def @f(%a: ${V}, %w: ${V}, %n: int32) -> ${V} { if (%n <= 0) { %a } else { @g(sin(%a), %w, %n) } }`,
    counts(u, v),
  ],
  "a fold over a list": [
    `def @f(%w: ${V}, %xs: List[${V}]) { @foldl(fn (%h, %x) { tanh(%h * %w + %x) }, %w, %xs) }`,
    [list([]), list([u, v, w])].map((items) => [v, items]),
  ],
  "a list that is built, shared and partly read": [
    `def @f(%w: ${V}, %xs: List[${V}]) {
       let %ys = @map(fn (%x) { %x * %w }, %xs);
       (@hd(%ys) * @nth(%ys, 1), @rev(%ys))
     }`,
    [[v, list([u, v, w])]],
  ],
  "a recursion over a tree": [
    `${TREE}
     def @f(%t: Tree, %w: ${V}) -> ${V} {
       match (%t) { Leaf(%x) => %x * %w, Node(%l, %r) => sin(@f(%l, %w)) * @f(%r, %w) + %w }
     }`,
    TREES.map((tree) => [tree, v]),
  ],
  "nested patterns": [
    `${TREE}
     def @f(%t: Tree, %w: ${V}) { match (%t, %w) { (Node(Node(_, Leaf(%x)), _), %y) => %x * %x * %y, _ => sin(%w) } }`,
    TREES.map((tree) => [tree, v]),
  ],
  "a closure chosen at run time": [
    `def @f(%a: ${V}, %b: ${V}, %n: int32) {
       let %g = if (%n < 1) { fn (%x: ${V}) { %x * %a } } else { fn (%x: ${V}) { sin(%x * %b) } };
       @iterate(%g, %n)(%g(%a))
     }`,
    counts(u, v),
  ],
  "a cell that a loop updates": [
    `def @f(%a: ${V}, %n: int32) {
       let %r = ref(%a);
       let %loop = fn (%i: int32) { if (%i < %n) { ref_write(%r, sin(ref_read(%r)) * %a); %loop(%i + 1) } else { () } };
       %loop(0);
       ref_read(%r) * ref_read(%r)
     }`,
    counts(u),
  ],
  "a cell that a call returns": [
    `def @boxed(%a: ${V}) { ref(%a * %a) }
     def @f(%a: ${V}) { sin(ref_read(@boxed(%a))) }`,
    [[u]],
  ],
  "cells that may be the same": [
    `def @f(%a: ${V}, %b: ${V}, %n: int32) {
       let %r = ref(%a);
       let %s = if (%n < 1) { %r } else { ref(%b) };
       ref_write(%s, ref_read(%r) * %b);
       ref_read(%r) * ref_read(%s)
     }`,
    counts(u, v),
  ],
  "a tensor that grows in a loop": [
    `def @f(%a: ${ANY}, %w: ${V}, %n: int32) -> ${ANY} {
       if (%n <= 0) { sin(%a) } else { @f(concatenate((%a * sum(%w), %w)), %w, %n - 1) }
     }`,
    counts(u, v),
  ],
  "extents that broadcast only at run time": [
    `def @f(%a: ${ANY}, %b: ${ANY}) { sin(%a * %b) }`,
    [
      [u, v],
      [vector(0.4), v],
      [u, vector(0.4)],
    ],
  ],
  "named sizes": [
    `def @f(%x: Tensor[(n, 1, m), float64], %w: Tensor[(2, 1, 2), float64]) {
       sin(nn.batch_flatten(nn.max_pool(nn.conv(%x, %w, strides=[2], padding=[1]), pool_size=[2])))
     }`,
    [5, 6].map((length) => [tensorOf([2, 1, length], counter()), tensorOf([2, 1, 2], counter())]),
  ],
};

function counter(): () => number {
  let count = 0;
  return () => Math.sin(++count * 1.7);
}

test.each(Object.entries(PROGRAMS))("the derivatives through %s agree with finite differences", (_, [source, runs]) => {
  expectDerivatives(source, runs);
});

const results = (source: string, ...args: Value[]) => floatsOf(runner(source)("main", ...args));

describe("each grad has its own variables", () => {
  test("an inner one holds what it captures constant", () => {
    const source = `def @main(%a: float64) {
      grad(fn (%x: float64) { %x * grad(fn (%y: float64) { %x + %y })(%x).1.0 })(%a).1.0
    }`;
    expect(results(source, real(3))).toEqual([1]);
  });

  test("three of them give the third derivative", () => {
    const source = `
      def @d1(%x: float64) { grad(fn (%y: float64) { %y * %y * %y * %y })(%x).1.0 }
      def @d2(%x: float64) { grad(@d1)(%x).1.0 }
      def @main(%x: float64) { grad(@d2)(%x).1.0 }`;
    expect(results(source, real(2))).toEqual([48]);
  });

  test("what a cell holds on entry is a constant, and the function's write happens once", () => {
    const source = `def @main(%a: float64) {
      let %r = ref(%a);
      let %f = grad(fn (%x: float64) { ref_write(%r, ref_read(%r) * %x); ref_read(%r) });
      (%f(%a), %f(%a), ref_read(%r))
    }`;
    expect(results(source, real(3))).toEqual([9, 3, 27, 9, 27]);
  });
});

describe("what cannot be differentiated is refused at its line", () => {
  const refusal = (module: Module) => E.toUnion(expandGradients(module, OPERATORS));

  test("a derivative whose order is known only at run time", () => {
    const source = `def @main(%x: float64, %n: int32) -> float64 {
      if (%n <= 0) { sin(%x) } else {
        grad(@main)(%x, %n - 1).1.0
      }
    }`;
    expect(refusal(load(source))).toMatchObject({ message: /order of a derivative/, span: { line: 3 } });
  });

  test("a module that is still polymorphic", () => {
    const module = E.toUnion(parseModule("def @main(%x: float64) {\n grad(@id)(%x) }")) as Module;
    expect(refusal(module)).toMatchObject({ message: /monomorphise/, span: { line: 2 } });
  });
});

import { OPERATORS } from "@residua/ops";
import { expect, test } from "vitest";
import { expectDerivatives } from "./finite-differences.js";
import { CASES, programOf, WITHOUT_DERIVATIVE } from "./operator-cases.js";

test("every operator has a case, or no derivative", () => {
  const called = new Set(CASES.flatMap(([expression]) => expression.match(/[\w.]+(?=\()/g) ?? []));
  expect([...OPERATORS.names()].filter((name) => !called.has(name)).sort()).toEqual(WITHOUT_DERIVATIVE.toSorted());
});

test.each(CASES.map((each) => [each[0], each] as const))("%s agrees with finite differences", (_, each) => {
  const { source, args } = programOf(each);
  expectDerivatives(source, [args]);
  // The second derivative of a plain scatter is a gather, which needs no elimination.
  expectDerivatives(source, [args], { zeroElimination: false, order: 1 });
});

import { orRefuse, printExpr } from "@residua/ir-core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { answerLine, examine, parseExpr } from "../src/index.js";
import { conditions } from "./generate.js";

test("what is printed reads back", () => {
  const property = fc.property(conditions(3), (e) => {
    expect(orRefuse(parseExpr(printExpr(e))).hash).toBe(e.hash);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ["x + ", "expected an integer or a name, found the end", 5],
  ["x / 2", "write floordiv(a, b) or truncdiv(a, b)", 3],
  ["1.5 * x", 'found "1.5"', 1],
  ["x && y < 2", '"&&" needs a condition', 3],
  ["abs(x)", "unknown function abs", 1],
  ["min(x)", 'expected ",", found ")"', 6],
  [`${"(".repeat(300)}x`, "nests at most 200 deep", 201],
])("%s is refused at the right column", (text, message, column) => {
  expect(parseExpr(text)).toMatchObject({ left: { message: expect.stringContaining(message), span: { column } } });
});

test("a refusal names the assumption that it is about", () => {
  expect(examine({ expr: "x", assume: ["x < 1", "x +"] })).toMatchObject({ left: { source: "x +" } });
});

test.each([
  [{ op: "simplify", expr: "p || !p", bools: ["p"] }, '{"expr":"true"}'],
  [{ op: "simplify", expr: "floordiv(x * y, y)" }, '{"expr":"x"}'],
  [{ op: "prove", expr: "x < 3", assume: ["x * 2 < 6"] }, '{"proved":true}'],
  [{ op: "bounds", expr: "max(x, 9007199254740993)" }, '{"min":9007199254740993,"max":null}'],
  [{ op: "modulus", expr: "x * 12 + y * 18 + 7" }, '{"coeff":6,"base":1}'],
  [{ op: "modulus", expr: "(x * 2 + 1) * (x * 2 + 1)" }, '{"coeff":8,"base":1}'],
  [{ op: "modulus", expr: "x + 3 - floormod(x, 8)" }, '{"coeff":8,"base":3}'],
  [{ op: "prove", expr: "x" }, '{"error":"prove needs a condition"}'],
  [{ op: "bounds", expr: "x", assume: "x < 1" }, '{"error":"\\"assume\\" must be a list of strings"}'],
  [3, '{"error":"a request is one JSON object on one line"}'],
])("%j is answered with %s", (request, expected) => {
  expect(answerLine(JSON.stringify(request))).toBe(expected);
});

test("an answer divides by nothing that may be zero, unless the question did", () => {
  const found = orRefuse(examine({ expr: "select(0 < y, floordiv(x, max(y, 1)), z)" }));
  expect(found.simplified).not.toContain("floordiv(x, y)");
});

// Every answer is compared with the values of the expression at each point of a grid where the facts hold.
import { allOf, type Expr, forEachPart, le, nodeCount, not, or, printExpr, type Variable } from "@residua/ir-core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Analyser, type Interval } from "../src/index.js";
import { grid, holdAt, type Point, valueAt } from "./evaluate.js";
import { conditions, indices, linearConditions, NAMES } from "./generate.js";

const REACH = 4;
const everywhere = grid(NAMES, REACH);
const someFacts = fc.array(conditions(1), { maxLength: 2 });
const expressions = (depth: number) => fc.oneof(indices(depth), indices(depth), conditions(depth - 1));

function holdsUnderFacts(
  subjects: fc.Arbitrary<Expr>,
  numRuns: number,
  claim: (analyser: Analyser, e: Expr) => (point: Point) => boolean,
): void {
  const property = fc.property(someFacts, subjects, (facts, e) => {
    const analyser = new Analyser();
    for (const fact of facts) analyser.assume(fact);
    const isRight = claim(analyser, e);
    const wrong = everywhere.find((point) => holdAt(facts, point) && !isRight(point));
    expect(wrong, `${printExpr(e)} given ${printExpr(allOf(facts))}`).toBeUndefined();
  });
  fc.assert(property, { seed: 1, numRuns, endOnFailure: true });
}

test.each([
  ["simplify", 800],
  ["minimise", 40],
] as const)("%s keeps the value and never adds a node", (method, runs) => {
  holdsUnderFacts(expressions(3), runs, (analyser, e) => {
    const shorter = analyser[method](e);
    expect(nodeCount(shorter)).toBeLessThanOrEqual(nodeCount(e));
    return (point) => valueAt(shorter, point) === valueAt(e, point);
  });
});

test("what is proved holds", () => {
  holdsUnderFacts(conditions(2), 600, (analyser, e) => {
    const isProved = analyser.prove(e);
    return (point) => !isProved || holdAt([e], point);
  });
});

test.each([
  ["bounds", 600],
  ["tightBounds", 150],
] as const)("every value lies within %s", (method, runs) => {
  holdsUnderFacts(indices(3), runs, (analyser, e) => {
    const { min, max } = analyser[method](e);
    return (point) => min <= valueAt(e, point) && valueAt(e, point) <= max;
  });
});

test("every value has the congruence", () => {
  holdsUnderFacts(indices(3), 600, (analyser, e) => {
    const { modulus, residue } = analyser.congruence(e);
    const offsetAt = (point: Point) => valueAt(e, point) - BigInt(residue);
    return (point) => (modulus === 0 ? offsetAt(point) : offsetAt(point) % BigInt(modulus)) === 0n;
  });
});

test("every value lies within the interval, as one variable ranges", () => {
  holdsUnderFacts(indices(3), 400, (analyser, e) => {
    const ranges = new Map<Variable, Interval>();
    const found = new Map<string, Variable>();
    forEachPart(e, (part) => part.kind === "variable" && found.set(part.name, part));
    const [x, low, high] = NAMES.map((name) => found.get(name));
    if (x) ranges.set(x, { min: low, max: high });
    const { min, max } = analyser.interval(e, ranges);
    const inRange = x ? [low && le(low, x), high && le(x, high)].filter((c) => c !== undefined) : [];
    const inside = [min && le(min, e), max && le(e, max)].filter((c) => c !== undefined);
    return (point) => !holdAt(inRange, point) || holdAt(inside, point);
  });
});

test("a linear claim about a box is proved just where it holds throughout", () => {
  const property = fc.property(linearConditions(), (claim) => {
    const limits: Expr[] = [];
    forEachPart(claim, (part) => part.kind === "variable" && limits.push(le(-REACH, part), le(part, REACH)));
    const isTrue = everywhere.every((point) => holdAt([claim], point));
    expect(new Analyser().prove(or(not(allOf(limits)), claim)), printExpr(claim)).toBe(isTrue);
  });
  fc.assert(property, { seed: 1, numRuns: 400, endOnFailure: true });
});

import type { Expr } from "@residua/ir-core";
import { afterAll, expect, test } from "vitest";
import { init, killThreads } from "z3-solver";
import { parseRule } from "../src/minimise/rewrites.js";
import { type Rule, rules } from "../src/minimise/rules.js";

const z3 = await init();
const { Solver } = z3.Context("rules");
afterAll(() => killThreads(z3.em));

/** SMT-LIB's own division leaves a remainder that is never negative. */
const DEFINITIONS = `
  (define-fun op-min ((a Int) (b Int)) Int (ite (< a b) a b))
  (define-fun op-max ((a Int) (b Int)) Int (ite (< a b) b a))
  (define-fun op-floorDiv ((a Int) (b Int)) Int (ite (= b 0) 0 (ite (> b 0) (div a b) (div (- a) (- b)))))
  (define-fun op-div ((a Int) (b Int)) Int (ite (= b 0) 0 (ite (>= a 0) (div a b) (- (div (- a) b)))))
  (define-fun op-floorMod ((a Int) (b Int)) Int (ite (= b 0) 0 (- a (* b (op-floorDiv a b)))))
  (define-fun op-mod ((a Int) (b Int)) Int (ite (= b 0) 0 (- a (* b (op-div a b)))))
  ${[..."abckxyz"].map((name) => `(declare-const ${name} Int)`).join(" ")}
  ${[..."pqr"].map((name) => `(declare-const ${name} Bool)`).join(" ")}`;

const BUILT_IN: Record<string, string> = {
  add: "+",
  sub: "-",
  neg: "-",
  mul: "*",
  lt: "<",
  le: "<=",
  eq: "=",
  ne: "distinct",
  and: "and",
  or: "or",
  not: "not",
};

function term(e: Expr): string {
  if (e.kind === "variable") return e.name;
  if (e.kind === "literal" && e.type === "bool") return String(e.value === 1);
  if (e.kind === "literal") return e.value < 0 ? `(- ${-e.value})` : String(e.value);
  if (e.kind === "select") return `(ite ${term(e.condition)} ${term(e.ifTrue)} ${term(e.ifFalse)})`;
  if (e.kind === "unary") return `(${BUILT_IN[e.op]} ${term(e.a)})`;
  if (e.kind === "binary") return `(${BUILT_IN[e.op] ?? `op-${e.op}`} ${term(e.a)} ${term(e.b)})`;
  throw new Error(`no term for ${e.kind}`);
}

/**
 * Looks for integers at which the two sides differ. Where Z3 gives up, it gets each sign of the next name in turn.
 * The limit counts steps, so the verdict is the same on every machine.
 */
async function counterexample(rule: Rule, names = "xab"): Promise<string> {
  const { before, after, when } = parseRule(rule);
  const solver = new Solver();
  solver.set("rlimit", 300_000);
  solver.fromString(`${DEFINITIONS} (assert (and ${term(when)} (distinct ${term(before)} ${term(after)})))`);
  const verdict = await solver.check();
  if (verdict !== "unknown" || names === "") return verdict;
  for (const sign of [">= 0", "< 0"]) {
    const part = await counterexample({ ...rule, when: `(${rule.when}) && ${names[0]} ${sign}` }, names.slice(1));
    if (part !== "unsat") return part;
  }
  return "unsat";
}

test.each(rules())("Z3 proves $before = $after when $when", async (rule) => {
  expect(await counterexample(rule)).toBe("unsat");
});

test("Z3 refutes a rule that takes truncation for flooring", async () => {
  const wrong = { before: "truncdiv(x * 4 + y, 2)", after: "x * 2 + truncdiv(y, 2)", when: "true" };
  expect(await counterexample(wrong)).toBe("sat");
});

import type { Expr } from "@residua/ir-core";
import { afterAll, expect, test } from "vitest";
import { init, killThreads } from "z3-solver";
import { parseRule } from "../src/minimise/rewrites.js";
import { type Rule, rules } from "../src/minimise/rules.js";

const z3 = await init();
afterAll(() => killThreads(z3.em));

const SYMBOLS: Record<string, string> = { add: "+", sub: "-", neg: "-", mul: "*", lt: "<", le: "<=", eq: "=" };

/** Each division is named, and defined by its remainder's sign and size. A divisor of zero gives zero. */
function refutationOf(rule: Rule): string {
  const lines = new Set([
    "(define-fun least ((a Int) (b Int)) Int (ite (< a b) a b))",
    "(define-fun most ((a Int) (b Int)) Int (ite (< a b) b a))",
  ]);
  const divisions = new Map<string, number>();
  const term = (e: Expr): string => {
    if (e.kind === "literal")
      return e.type === "bool" ? String(e.value === 1) : `(- ${e.value > 0 ? `${e.value} 0` : `0 ${-e.value}`})`;
    if (e.kind === "variable") lines.add(`(declare-const ${e.name} ${e.type === "bool" ? "Bool" : "Int"})`);
    if (e.kind === "variable") return e.name;
    if (e.kind === "select") return `(ite ${term(e.condition)} ${term(e.ifTrue)} ${term(e.ifFalse)})`;
    if (e.kind === "unary") return `(${SYMBOLS[e.op] ?? e.op} ${term(e.a)})`;
    if (e.kind !== "binary") throw new Error(`no term for ${e.kind}`);
    const [a, b] = [term(e.a), term(e.b)];
    if (!/^(floor)?(div|mod)$/i.test(e.op))
      return `(${{ ...SYMBOLS, min: "least", max: "most", ne: "distinct" }[e.op as string] ?? e.op} ${a} ${b})`;
    const leader = e.op.startsWith("floor") ? b : a;
    const key = `${e.op.startsWith("floor")} ${a} ${b}`;
    if (!divisions.has(key)) divisions.set(key, divisions.size);
    const [whole, rest] = [`whole${divisions.get(key)}`, `rest${divisions.get(key)}`];
    lines.add(`(declare-const ${whole} Int) (declare-const ${rest} Int)
      (assert (ite (= ${b} 0) (= ${whole} ${rest} 0)
        (and (= ${a} (+ (* ${whole} ${b}) ${rest})) (< (- (abs ${b})) ${rest} (abs ${b}))
             (ite (< ${leader} 0) (<= ${rest} 0) (>= ${rest} 0)))))`);
    return /div/i.test(e.op) ? whole : rest;
  };
  const { before, after, when } = parseRule(rule);
  const goal = `(assert (and ${term(when)} (distinct ${term(before)} ${term(after)})))`;
  return ["(reset) (set-option :rlimit 5000000)", ...lines, goal, "(check-sat)"].join("\n");
}

const context = z3.Z3.mk_context(z3.Z3.mk_config());
const verdict = async (rule: Rule) => (await z3.Z3.eval_smtlib2_string(context, refutationOf(rule))).trim();

test.each(rules())("Z3 proves $before = $after when $when", async (rule) => {
  expect(await verdict(rule)).toBe("unsat");
});

test("Z3 refutes a rule that takes truncation for flooring", async () => {
  expect(await verdict({ before: "truncdiv(x * 4 + y, 2)", after: "x * 2 + truncdiv(y, 2)", when: "true" })).toBe(
    "sat",
  );
});

import type { Expr } from "@residua/ir-core";
import { afterAll, expect, test } from "vitest";
import { init, killThreads } from "z3-solver";
import { parseRule } from "../src/minimise/rewrites.js";
import { type Rule, rules } from "../src/minimise/rules.js";

const { Z3, em } = await init();
afterAll(() => killThreads(em));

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

function claim(rule: Rule): string {
  const { before, after, when } = parseRule(rule);
  return `(=> ${term(when)} (= ${term(before)} ${term(after)}))`;
}

/** A context of its own and a limit in steps make the verdict the same on every run. */
async function counterexample(rule: Rule, lemmas: readonly Rule[] = []): Promise<string> {
  const config = Z3.mk_config();
  Z3.set_param_value(config, "rlimit", "1000000");
  const context = Z3.mk_context(config);
  const solver = Z3.mk_simple_solver(context);
  Z3.solver_inc_ref(context, solver);
  Z3.solver_from_string(
    context,
    solver,
    `${DEFINITIONS} (assert (and ${lemmas.map(claim).join(" ")} (not ${claim(rule)})))`,
  );
  const verdict = await Z3.solver_check(context, solver);
  Z3.del_context(context);
  Z3.del_config(config);
  return ["unsat", "unknown", "sat"][verdict + 1]!;
}

/** A rule about a remainder may lean on the one about its quotient, which is proved on its own. */
const lemmasFor = ({ before }: Rule): Rule[] =>
  before.includes("mod") ? rules().filter((other) => other.before === before.replaceAll("mod", "div")) : [];

test.each(rules())("Z3 proves $before = $after when $when", async (rule) => {
  expect(await counterexample(rule, lemmasFor(rule))).toBe("unsat");
});

test("Z3 refutes a rule that takes truncation for flooring", async () => {
  const wrong = { before: "truncdiv(x * 4 + y, 2)", after: "x * 2 + truncdiv(y, 2)", when: "true" };
  expect(await counterexample(wrong)).toBe("sat");
});

import { and, type Expr, exprEquals, FALSE, not, or, TRUE } from "@residua/ir-core";

/** A condition on more tests than this is taken to hold always, since its cases double with each. */
const MOST_TESTS = 6;

const isConnective = (e: Expr): e is Extract<Expr, { kind: "binary" }> =>
  e.kind === "binary" && (e.op === "and" || e.op === "or");

function testsIn(e: Expr, found: Expr[]): Expr[] {
  if (isConnective(e)) return testsIn(e.b, testsIn(e.a, found));
  if (e.kind === "unary") return testsIn(e.a, found);
  return e.kind === "literal" || found.some((test) => exprEquals(test, e)) ? found : [...found, e];
}

function given(e: Expr, test: Expr, truth: Expr): Expr {
  if (isConnective(e)) return (e.op === "and" ? and : or)(given(e.a, test, truth), given(e.b, test, truth));
  if (e.kind === "unary") return not(given(e.a, test, truth));
  return exprEquals(e, test) ? truth : e;
}

/** Splits on each test in turn, and drops a test whose two cases come out alike. */
function byCases(e: Expr, [test, ...others]: readonly Expr[]): Expr {
  if (!test || e.kind === "literal") return e;
  const [ifTrue, ifFalse] = [byCases(given(e, test, TRUE), others), byCases(given(e, test, FALSE), others)];
  if (exprEquals(ifTrue, ifFalse)) return ifTrue;
  if (exprEquals(ifTrue, TRUE)) return or(test, ifFalse);
  if (exprEquals(ifFalse, TRUE)) return or(not(test), ifTrue);
  return or(and(test, ifTrue), and(not(test), ifFalse));
}

/** A condition that holds wherever `a` or `b` does, with no test left that makes no difference. */
export function eitherOf(a: Expr, b: Expr): Expr {
  const either = or(a, b);
  const tests = testsIn(either, []);
  const simple = tests.length <= MOST_TESTS ? byCases(either, tests) : TRUE;
  return exprEquals(simple, TRUE) ? TRUE : simple;
}

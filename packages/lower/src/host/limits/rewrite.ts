import { bodiesOf, descend, runWork, type Statement, StatementBuilder, type Work, withBodies } from "@residua/ir-core";

type Body = readonly Statement[];

const leaves = (s: Statement | undefined) => s?.kind === "continue" || s?.kind === "break" || s?.kind === "return";

/** Replaces each statement, inner ones first, with what `rewrite` emits. It drops what follows a jump, and uses no call stack. */
export function rewriteBody(root: Body, rewrite: (s: Statement, code: StatementBuilder) => void): Statement[] {
  function* visit(body: Body): Work<Statement[]> {
    const code = new StatementBuilder();
    for (const s of body) {
      const bodies: Body[] = [];
      for (const nested of bodiesOf(s)) bodies.push(yield* descend(visit(nested)));
      rewrite(bodies.length > 0 ? withBodies(s, bodies) : s, code);
      if (leaves(code.statements.at(-1))) break;
    }
    return code.statements;
  }
  return runWork(visit(root));
}

import {
  bodiesOf,
  declaredBy,
  type Expr,
  forEachPart,
  operandsOf,
  runWork,
  type Statement,
  type Variable,
  type Work,
} from "@residua/ir-core";

/**
 * For each variable, the position in its own list of the last statement that mentions it, at any depth. After that its
 * local can serve another: engines limit the number of locals, and take time for each at every branch.
 */
export function lastUses(body: readonly Statement[]): Map<Variable, number> {
  const last = new Map<Variable, number>();
  const cursors = new Map<Variable, { position: number }>();
  const mention = (e: Expr) => {
    const cursor = e.kind === "variable" && cursors.get(e);
    if (cursor) last.set(e as Variable, cursor.position);
  };

  function* visit(list: readonly Statement[]): Work<void> {
    const cursor = { position: 0 };
    for (const s of list) {
      for (const e of operandsOf(s)) forEachPart(e, mention);
      if (s.kind === "assign") mention(s.variable);
      for (const nested of bodiesOf(s)) yield visit(nested);
      for (const declared of declaredBy(s)) {
        cursors.set(declared, cursor);
        mention(declared);
      }
      cursor.position++;
    }
  }

  runWork(visit(body));
  return last;
}
